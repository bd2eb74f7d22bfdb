#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/support/files.hpp"

struct GifFileType;

namespace gcac::io {

using Color = std::uint32_t;  // 0xRRGGBB

// Channel 0 is red, 1 green and 2 blue.
inline std::uint8_t channel(Color color, int n) { return color >> (16 - 8 * n) & 255; }

struct Picture {
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::vector<Color> pixels;  // By rows, from the top.
  // The colours of the states, if the picture is of such.
  std::span<const Color> palette;
};

// If the picture's palette has all its colours, the file has that palette, and so loads as the same states.
void write_png(const std::string& path, const Picture& picture);

// For a live picture, where time counts for more than size.
void append_quick_png(std::string& bytes, const Picture& picture, bool compresses);

// An animation that loops. The file appears, whole, at commit().
class GifWriter {
 public:
  static constexpr std::int64_t max_side = 65535;

  GifWriter(const std::string& path, double frames_per_second);

  // Whether a file is a film of ours that ends at this generation, with frames of this size.
  static bool can_continue(const std::string& path, std::int64_t generation, const Picture& frame);
  // Begins with the frames of the file that is to be replaced, which must be such a film.
  void keep_earlier_frames(std::int64_t generation, const Picture& frame);

  // Every frame has the size of the first. One of up to 256 colours is kept exactly.
  void add(const Picture& frame);
  // `generation` is that of the last frame.
  void commit(std::optional<std::int64_t> generation = {});

 private:
  static int write_bytes(GifFileType* gif, const unsigned char* bytes, int size);
  void start(const Picture& frame);
  void check(int result) const;

  OutputFile file_;
  int hundredths_;
  bool is_muted_ = false;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_;
};

}  // namespace gcac::io
