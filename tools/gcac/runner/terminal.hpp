#pragma once

#include <termios.h>

#include <optional>
#include <string>

#include "runtime/render/painter.hpp"

namespace gcac::run {

// The terminal on standard error, taken over while the object lives: a screen of its own, and keys as they
// are pressed.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  // Waits for `seconds` at most. The arrows come as h, j, k and l.
  std::optional<char> key(double seconds) const;
  void show(const io::Picture& picture, std::string_view status) const;

 private:
  int keyboard_;
  termios saved_ = {};
};

// The pixels that fit above a status line.
PixelSize terminal_size();
// Two pixels to a character, in 24-bit colour. Every line ends in a newline.
std::string terminal_text(const io::Picture& picture);

}  // namespace gcac::run
