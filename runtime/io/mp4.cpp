#include "runtime/io/mp4.hpp"

#include <algorithm>

#include "runtime/support/error.hpp"
#include "runtime/support/words.hpp"

namespace gcac::io {
namespace {

// Players take only 4:2:0, and guess the colours' matrix from the size unless it is stated.
std::vector<std::string> ffmpeg_command(std::int64_t width, std::int64_t height, std::int64_t rate,
                                        const std::vector<std::string>& output) {
  std::vector<std::string> words = split(
      formatted(
          "ffmpeg -nostdin -loglevel error -xerror -f rawvideo -pixel_format rgb24 -video_size {}x{} "
          "-framerate {} -i pipe:0 -vf scale=out_color_matrix=bt709:flags=area+accurate_rnd -pix_fmt yuv420p "
          "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -c:v libx264 -preset veryfast "
          "-crf 18",
          width, height, rate),
      ' ');
  words.insert(words.end(), output.begin(), output.end());
  return words;
}

std::string complaint_of(const Finished& outcome) {
  const std::vector<std::string> lines = nonempty_parts(outcome.err, '\n');
  return formatted("ffmpeg ended with status {}{}", outcome.status, lines.empty() ? "" : ": " + lines[0]);
}

std::string try_ffmpeg() {
  Finished version;
  if (failure_of([&] { version = run_program({"ffmpeg", "-version"}); }))
    throw machine_error(".mp4 needs ffmpeg, which is not on the path; install it, or save a .gif");
  constexpr int side = 16;
  FedProgram trial(ffmpeg_command(side, side, 1, {"-f", "null", "-"}));
  trial.feed(std::string(3 * side * side, '\0'));
  if (const Finished outcome = trial.finish(); outcome.status != 0)
    throw machine_error(".mp4 needs an ffmpeg that works and has libx264, but {}", complaint_of(outcome));
  return version.out.substr(0, std::min(version.out.find(" Copyright"), version.out.find('\n')));
}

}  // namespace

std::string require_ffmpeg() {
  // A sweep asks for each of its runs. After a failure the next call tries again.
  static const std::string version = try_ffmpeg();
  return version;
}

Mp4Writer::Mp4Writer(const std::string& path, std::int64_t frames_per_second)
    : file_(path), rate_(frames_per_second) {
  file_.lend();
}

void Mp4Writer::fail(const Finished& outcome) const {
  throw machine_error("cannot write {}: {}", file_.path(), complaint_of(outcome));
}

void Mp4Writer::add(const Picture& frame) {
  const std::int64_t width = frame.width + frame.width % 2, height = frame.height + frame.height % 2;
  // After "file:", no name is an option or another protocol.
  if (!ffmpeg_)
    ffmpeg_.emplace(ffmpeg_command(width, height, rate_,
                                   {"-movflags", "+faststart", "-f", "mp4", "-y", "file:" + file_.lend()}));
  std::string rows;
  for (std::int64_t y = 0; y < height; ++y) {
    const Color* const row = &frame.pixels[std::min(y, frame.height - 1) * frame.width];
    for (std::int64_t x = 0; x < width; ++x)
      for (int n = 0; n < 3; ++n) rows += char(channel(row[std::min(x, frame.width - 1)], n));
    if (rows.size() < 1 << 18 && y + 1 < height) continue;
    if (!ffmpeg_->feed(rows)) fail(ffmpeg_->finish());
    rows.clear();
  }
}

void Mp4Writer::commit() {
  ensure(ffmpeg_.has_value(), "a video has a frame");
  if (const Finished outcome = ffmpeg_->finish(); outcome.status != 0) fail(outcome);
  file_.commit();
}

}  // namespace gcac::io
