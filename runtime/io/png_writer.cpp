#include <png.h>
#include <zlib.h>

#include <array>
#include <functional>

#include "runtime/io/picture.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {
namespace {

// Numbers up to 256 colours, in the order in which they come.
class ColorIndex {
 public:
  ColorIndex() { slots_.fill(-1); }

  const std::vector<Color>& colors() const { return colors_; }

  // Or -1, if it is new and the index has `most` already.
  int number_of(Color color, std::size_t most) {
    std::size_t slot = color * 0x9E3779B1U >> (32 - slot_bits);
    for (; slots_[slot] >= 0; slot = (slot + 1) % slots_.size())
      if (colors_[slots_[slot]] == color) return slots_[slot];
    if (colors_.size() >= most) return -1;
    colors_.push_back(color);
    return slots_[slot] = std::int16_t(colors_.size() - 1);
  }

 private:
  static constexpr int slot_bits = 12;

  std::array<std::int16_t, 1 << slot_bits> slots_;
  std::vector<Color> colors_;
};

struct PalettePixels {
  std::vector<png_color> palette;
  std::vector<std::uint8_t> pixels;
};

// The picture's own palette comes first.
std::optional<PalettePixels> indexed(const Picture& picture, std::size_t most_colors) {
  ColorIndex index;
  for (const Color color : picture.palette) index.number_of(color, most_colors);
  PalettePixels result = {{}, std::vector<std::uint8_t>(picture.pixels.size())};
  for (std::uint8_t* place = result.pixels.data(); const Color pixel : picture.pixels) {
    const int number = index.number_of(pixel, most_colors);
    if (number < 0) return std::nullopt;
    *place++ = std::uint8_t(number);
  }
  for (const Color color : index.colors())
    result.palette.push_back({channel(color, 0), channel(color, 1), channel(color, 2)});
  return result;
}

class PngEncoder {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit PngEncoder(Sink sink) : sink_(std::move(sink)) {
    // libpng asks only that the handler does not return.
    const auto fail = [](png_structp, const char* message) {
      throw machine_error("cannot make a PNG: {}", message);
    };
    png_ = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, [](png_structp, const char*) {});
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    const auto write = [](png_structp png, png_bytep bytes, std::size_t size) {
      (*static_cast<Sink*>(png_get_io_ptr(png)))({reinterpret_cast<const char*>(bytes), size});
    };
    png_set_write_fn(png_, &sink_, write, [](png_structp) {});
  }
  PngEncoder(const PngEncoder&) = delete;
  PngEncoder& operator=(const PngEncoder&) = delete;
  ~PngEncoder() { png_destroy_write_struct(&png_, &info_); }

  void hurry(bool compresses, bool has_palette) {
    png_set_compression_level(png_, compresses ? Z_BEST_SPEED : Z_NO_COMPRESSION);
    png_set_compression_buffer_size(png_, 1 << 18);
    png_set_filter(png_, 0, compresses && !has_palette ? PNG_FILTER_SUB : PNG_FILTER_NONE);
  }

  void write(const Picture& picture, const std::optional<PalettePixels>& indices, int bits) {
    png_set_IHDR(png_, info_, picture.width, picture.height, bits,
                 indices ? PNG_COLOR_TYPE_PALETTE : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (indices) png_set_PLTE(png_, info_, indices->palette.data(), int(indices->palette.size()));
    png_set_sRGB(png_, info_, PNG_sRGB_INTENT_PERCEPTUAL);
    png_write_info(png_, info_);
    png_set_packing(png_);
    std::vector<std::uint8_t> row(3 * picture.width);
    for (std::size_t first = 0; first < picture.pixels.size(); first += picture.width) {
      if (!indices)
        for (std::uint8_t* place = row.data();
             const Color color : std::span(picture.pixels).subspan(first, picture.width))
          for (const int n : {0, 1, 2}) *place++ = channel(color, n);
      png_write_row(png_, indices ? &indices->pixels[first] : row.data());
    }
    png_write_end(png_, info_);
  }

 private:
  Sink sink_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

void write_png(const std::string& path, const Picture& picture) {
  const std::optional<PalettePixels> indices = indexed(picture, picture.palette.size());
  OutputFile file(path);
  PngEncoder([&](std::string_view bytes) {
    file.write(bytes);
  }).write(picture, indices, indices && indices->palette.size() <= 16 ? 4 : 8);
  file.commit();
}

void append_quick_png(std::string& bytes, const Picture& picture, bool compresses) {
  const std::optional<PalettePixels> indices = indexed(picture, 256);
  PngEncoder encoder([&](std::string_view more) { bytes += more; });
  encoder.hurry(compresses, indices.has_value());
  encoder.write(picture, indices, 8);
}

}  // namespace gcac::io
