#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "runtime/io/picture.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {
namespace {

struct Indexed {
  std::array<GifColorType, 256> colors = {};
  int color_count = 256;
  std::vector<GifByteType> pixels;
};

std::optional<Indexed> indexed_exactly(const Picture& frame) {
  Indexed result;
  std::unordered_map<Color, std::size_t> indices;
  for (const Color color : frame.pixels) {
    const auto [entry, is_new] = indices.try_emplace(color, indices.size());
    if (entry->second == result.colors.size()) return std::nullopt;
    if (is_new) result.colors[entry->second] = {channel(color, 0), channel(color, 1), channel(color, 2)};
    result.pixels.push_back(GifByteType(entry->second));
  }
  result.color_count = int(indices.size());
  return result;
}

// giflib looks at five bits a channel, so its own colours are too dark: white would be 248.
void use_mean_colors(const Picture& frame, Indexed& indexed) {
  std::array<std::array<std::int64_t, 3>, 256> sums = {};
  std::array<std::int64_t, 256> counts = {};
  for (std::size_t at = 0; at < frame.pixels.size(); ++at) {
    ++counts[indexed.pixels[at]];
    for (int n = 0; n < 3; ++n) sums[indexed.pixels[at]][n] += channel(frame.pixels[at], n);
  }
  for (int index = 0; index < indexed.color_count; ++index) {
    const auto mean = [&](int n) {
      return GifByteType(sums[index][n] / std::max<std::int64_t>(counts[index], 1));
    };
    indexed.colors[index] = {mean(0), mean(1), mean(2)};
  }
}

Indexed quantised(const Picture& frame) {
  std::array<std::vector<GifByteType>, 3> planes;
  for (int n = 0; n < 3; ++n)
    for (const Color color : frame.pixels) planes[n].push_back(channel(color, n));
  Indexed result;
  result.pixels.resize(frame.pixels.size());
  static std::mutex quantiser;  // giflib sorts by a global variable.
  const std::scoped_lock lock(quantiser);
  if (GifQuantizeBuffer(frame.width, frame.height, &result.color_count, planes[0].data(), planes[1].data(),
                        planes[2].data(), result.pixels.data(), result.colors.data()) != GIF_OK)
    throw std::bad_alloc();
  use_mean_colors(frame, result);
  return result;
}

std::string closing_comment(std::int64_t generation) { return formatted("gcac: generation {}", generation); }

// The comment as an extension block, and then the byte that ends a GIF.
std::string ending(std::int64_t generation) {
  const std::string comment = closing_comment(generation);
  return formatted("!\xFE{}{}{};", char(comment.size()), comment, '\0');
}

}  // namespace

// Browsers show a delay below two hundredths of a second as ten.
GifWriter::GifWriter(const std::string& path, double frames_per_second)
    : file_(path),
      hundredths_(int(std::clamp(std::round(100 / frames_per_second), 2.0, 65535.0))),
      gif_(nullptr, [](GifFileType* gif) { EGifCloseFile(gif, nullptr); }) {}

int GifWriter::write_bytes(GifFileType* gif, const unsigned char* bytes, int size) {
  const auto& self = *static_cast<GifWriter*>(gif->UserData);
  return self.is_muted_ ? size : int(std::fwrite(bytes, 1, size, self.file_.stream()));
}

bool GifWriter::can_continue(const std::string& path, std::int64_t generation, const Picture& frame) {
  const std::string start = formatted("GIF89a{}{}{}{}", char(frame.width), char(frame.width >> 8),
                                      char(frame.height), char(frame.height >> 8));
  const std::string end = ending(generation);
  std::string first(start.size(), '\0'), last(end.size(), '\0');
  std::ifstream film(path, std::ios::binary);
  film.read(first.data(), std::ssize(first))
      .seekg(-std::ssize(last), std::ios::end)
      .read(last.data(), std::ssize(last));
  return film && first == start && last == end;
}

void GifWriter::keep_earlier_frames(std::int64_t generation, const Picture& frame) {
  // giflib must go through the header, but the old film has it already.
  is_muted_ = true;
  start(frame);
  is_muted_ = false;
  std::ifstream film(file_.path(), std::ios::binary | std::ios::ate);
  std::int64_t left = std::int64_t(film.tellg()) - std::ssize(ending(generation));
  film.seekg(0);
  for (std::string piece; left > 0; left -= std::ssize(piece)) {
    piece.resize(std::min<std::int64_t>(left, 1 << 20));
    check(film.read(piece.data(), std::ssize(piece)) ? GIF_OK : GIF_ERROR);
    file_.write(piece);
  }
}

void GifWriter::check(int result) const {
  if (result != GIF_OK) throw machine_error("cannot write {}: {}", file_.path(), std::strerror(errno));
}

void GifWriter::start(const Picture& frame) {
  ensure(frame.width <= max_side && frame.height <= max_side, "a frame fits a GIF");
  gif_.reset(EGifOpen(this, write_bytes, nullptr));
  if (!gif_) throw std::bad_alloc();
  EGifSetGifVersion(gif_.get(), true);
  check(EGifPutScreenDesc(gif_.get(), int(frame.width), int(frame.height), 8, 0, nullptr));
  constexpr GifByteType loop_for_ever[] = {1, 0, 0};
  check(EGifPutExtensionLeader(gif_.get(), APPLICATION_EXT_FUNC_CODE));
  check(EGifPutExtensionBlock(gif_.get(), 11, "NETSCAPE2.0"));
  check(EGifPutExtensionBlock(gif_.get(), sizeof loop_for_ever, loop_for_ever));
  check(EGifPutExtensionTrailer(gif_.get()));
}

void GifWriter::add(const Picture& frame) {
  if (!gif_) start(frame);
  std::optional<Indexed> indexed = indexed_exactly(frame);
  if (!indexed) indexed = quantised(frame);
  const GraphicsControlBlock control = {DISPOSE_DO_NOT, false, hundredths_, NO_TRANSPARENT_COLOR};
  GifByteType extension[4];
  check(EGifPutExtension(gif_.get(), GRAPHICS_EXT_FUNC_CODE, int(EGifGCBToExtension(&control, extension)),
                         extension));
  const int bits = GifBitSize(indexed->color_count);
  const ColorMapObject colors = {1 << bits, bits, false, indexed->colors.data()};
  check(EGifPutImageDesc(gif_.get(), 0, 0, int(frame.width), int(frame.height), false, &colors));
  for (std::int64_t y = 0; y < frame.height; ++y)
    check(EGifPutLine(gif_.get(), &indexed->pixels[y * frame.width], int(frame.width)));
}

void GifWriter::commit(std::optional<std::int64_t> generation) {
  if (generation) check(EGifPutComment(gif_.get(), closing_comment(*generation).c_str()));
  gif_.reset();
  file_.commit();
}

}  // namespace gcac::io
