#pragma once

#include "runtime/io/mp4.hpp"
#include "runtime/io/picture.hpp"

namespace gcac::run {

// An animation, as .gif or .mp4. It is opened with its first frame, when a signal no longer leaves the file
// half made.
class Film {
 public:
  // `resumed_at` is the first generation of a resumed run. That adds to a GIF which ends there, and leaves
  // any other file alone.
  Film(std::string path, std::int64_t frames_per_second, std::optional<std::int64_t> resumed_at);

  void add(const io::Picture& frame, std::int64_t generation);
  void close();

 private:
  void open(const io::Picture& frame);

  std::string path_;
  std::int64_t rate_;
  std::optional<std::int64_t> resumed_at_;
  std::optional<io::GifWriter> gif_;
  std::optional<io::Mp4Writer> mp4_;
  std::int64_t shown_ = -1;  // The generation of the last frame.
};

}  // namespace gcac::run
