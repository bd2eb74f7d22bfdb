#pragma once

#include "runtime/io/picture.hpp"
#include "runtime/support/process.hpp"

namespace gcac::io {

// Refuses a machine whose ffmpeg is missing, or cannot make our videos. Returns its version.
std::string require_ffmpeg();

// H.264 video, which ffmpeg encodes. The file appears, whole, at commit().
class Mp4Writer {
 public:
  Mp4Writer(const std::string& path, std::int64_t frames_per_second);

  // Every frame has the size of the first. An odd side grows by a copy of its last pixels.
  void add(const Picture& frame);
  // There must have been a frame.
  void commit();

 private:
  [[noreturn]] void fail(const Finished& outcome) const;

  OutputFile file_;
  std::int64_t rate_;
  std::optional<FedProgram> ffmpeg_;
};

}  // namespace gcac::io
