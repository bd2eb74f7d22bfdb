#include <png.h>

#include <algorithm>

#include "runtime/io/formats.hpp"
#include "runtime/io/picture.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {
namespace {

constexpr std::int64_t max_png_side = 1 << 24;
// An interlaced image cannot be read by rows, so it is held.
constexpr std::int64_t max_interlaced_pixels = 1 << 26;

struct PngDecoder {
  PngDecoder() = default;
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png = nullptr;
  png_infop info = nullptr;
};

class PngReader : public RowReader {
 public:
  PngReader(InputBytes bytes, const std::string& file, const Purpose& purpose)
      : RowReader(file, purpose), bytes_(std::move(bytes)), rest_(bytes_.view()) {
    if (!rest_.starts_with("\x89PNG")) throw input_error(file, "this is not a PNG image");
    // libpng asks only that the handler does not return.
    const auto fail = [](png_structp png, const char* message) {
      throw input_error(static_cast<PngReader*>(png_get_error_ptr(png))->name(), "the image is damaged: {}",
                        message);
    };
    decoder_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, const char*) {});
    decoder_.info = png_create_info_struct(decoder_.png);
    if (decoder_.info == nullptr) throw std::bad_alloc();
    png_set_read_fn(decoder_.png, this, supply);
    png_set_user_limits(decoder_.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(decoder_.png, decoder_.info);
    read_header(decoder_.png, decoder_.info);
  }

 private:
  struct Pixel {
    std::uint16_t red, green, blue, alpha;
  };

  static void supply(png_structp png, png_bytep destination, std::size_t size) {
    auto& self = *static_cast<PngReader*>(png_get_io_ptr(png));
    if (size > self.rest_.size()) png_error(png, "it is cut short");
    std::memcpy(destination, self.rest_.data(), size);
    self.rest_.remove_prefix(size);
    self.bytes_.release_before(std::to_address(self.rest_.begin()));
  }

  void read_header(png_structp png, png_infop info) {
    const std::int64_t width = png_get_image_width(png, info);
    const std::int64_t height = png_get_image_height(png, info);
    if (width > max_png_side || height > max_png_side)
      throw input_error(name(), "the image is {}x{}; the limit is {} a side", width, height, max_png_side);
    if (double(png_get_rowbytes(png, info)) * double(height) > double(best_deflate_ratio * rest_.size()))
      png_error(png, "it is too short for the size that it claims");
    layout_ = {Element::U16, {height, width}};
    white_ = png_get_bit_depth(png, info) == 16 ? 65535 : 255;
    passes_ = png_set_interlace_handling(png);
    if (passes_ > 1 && layout_.count() > max_interlaced_pixels)
      throw input_error(name(), "an interlaced image may have {} pixels at most; save it without interlacing",
                        max_interlaced_pixels);
    gives_indices_ = wants_levels_ && png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    if (gives_indices_) {
      png_set_packing(png);
    } else {
      png_set_expand_16(png);
      png_set_gray_to_rgb(png);
      png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
      png_set_swap(png);
    }
    png_read_update_info(png, info);
  }

  const Pixel* next_pixels() {
    const std::int64_t width = layout_.shape[1];
    const std::int64_t rows_held = passes_ > 1 ? layout_.shape[0] : 1;
    pixels_.resize(rows_held * width);
    if (y_ % rows_held == 0)
      for (std::int64_t n = 0; n < passes_ * rows_held; ++n)
        png_read_row(decoder_.png, reinterpret_cast<png_bytep>(&pixels_[n % rows_held * width]), nullptr);
    // The checksum of the last rows comes after them.
    if (y_ + 1 == layout_.shape[0]) png_read_end(decoder_.png, nullptr);
    return &pixels_[y_ % rows_held * width];
  }

  void decode_row(std::span<std::byte> row) override {
    const Pixel* const pixels = next_pixels();
    for (std::int64_t x = 0; x < layout_.shape[1]; ++x) {
      store(row.data(), x,
            gives_indices_ ? std::uint16_t(load<std::uint8_t>(pixels, x)) : level_of(pixels[x], x));
    }
  }

  // What is transparent shows white paper.
  std::uint16_t level_of(const Pixel& pixel, std::int64_t x) const {
    const std::uint32_t ink = pixel.alpha == 0 ? 0 : 65535 - grey(pixel.red, pixel.green, pixel.blue, x);
    const std::uint32_t level = 65535 - ink * pixel.alpha / 65535;
    return std::uint16_t(white_ == 255 ? (level + 128) / 257 : level);
  }

  InputBytes bytes_;
  std::string_view rest_;
  PngDecoder decoder_;
  int passes_ = 1;
  bool gives_indices_ = false;  // Then a row of `pixels_` begins with a byte for each.
  std::vector<Pixel> pixels_;
};

}  // namespace

std::unique_ptr<ArrayReader> png_reader(InputBytes bytes, const std::string& name, const Purpose& purpose) {
  return std::make_unique<PngReader>(std::move(bytes), name, purpose);
}

}  // namespace gcac::io
