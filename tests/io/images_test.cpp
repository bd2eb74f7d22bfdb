#include <gif_lib.h>
#include <png.h>

#include "runtime/io/array.hpp"
#include "runtime/io/picture.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using namespace gcac::io;
using namespace gcac::testing;
using namespace std::string_literals;

namespace {

using Levels = std::vector<int>;

// Of two by two pixels. A palette has white, red, and a black that is transparent.
std::string png_of(int color_type, int depth, std::string samples, int interlace) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(reinterpret_cast<char*>(data), size);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, 2, 2, depth, color_type, interlace, 0, 0);
  const png_color colors[] = {{255, 255, 255}, {255, 0, 0}, {0, 0, 0}};
  const png_byte opacities[] = {255, 255, 0};
  if (color_type == PNG_COLOR_TYPE_PALETTE) {
    png_set_PLTE(png, info, colors, 3);
    png_set_tRNS(png, info, opacities, 3, nullptr);
  }
  png_bytep rows[] = {reinterpret_cast<png_bytep>(samples.data()),
                      reinterpret_cast<png_bytep>(&samples[samples.size() / 2])};
  png_set_rows(png, info, rows);
  png_write_png(png, info, 0, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

std::string image_refusal(const std::string& bytes, const std::string& name) {
  return error_of([&] { parse_array(bytes, name)->read_all<int>(); });
}

// The largest difference in any channel.
int distance(const SavedImage& image, const Picture& picture) {
  int largest = 0;
  for (std::size_t n = 0; n < picture.pixels.size(); ++n) {
    const GifColorType got = image.ImageDesc.ColorMap->Colors[image.RasterBits[n]];
    const Color want = picture.pixels[n];
    largest = std::max({largest, std::abs(got.Red - channel(want, 0)), std::abs(got.Green - channel(want, 1)),
                        std::abs(got.Blue - channel(want, 2))});
  }
  return largest;
}

}  // namespace

TEST_CASE("Every kind of PNG gives grey levels, over white") {
  const auto [color_type, depth, samples, want] = GENERATE(table<int, int, std::string, Levels>({
      {PNG_COLOR_TYPE_GRAY, 1, "\x80\x40", {255, 0, 0, 255}},
      {PNG_COLOR_TYPE_GRAY, 8, "\0\1\x80\xFF"s, {0, 1, 128, 255}},
      {PNG_COLOR_TYPE_GRAY, 16, "\0\1\1\0\xFF\xFE\0\0"s, {1, 256, 65534, 0}},
      {PNG_COLOR_TYPE_GA, 8, "\0\xFF\0\0\0\x80\x10\xFF"s, {0, 255, 127, 16}},
      {PNG_COLOR_TYPE_RGB, 8, "\xFF\0\0\0\xFF\0\0\0\xFF\7\7\7"s, {76, 150, 29, 7}},
      {PNG_COLOR_TYPE_PALETTE, 8, "\0\1\2\1"s, {255, 76, 255, 76}},
  }));
  const int interlace = GENERATE(PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7);
  CAPTURE(color_type, depth, interlace);
  const auto reader = parse_array(png_of(color_type, depth, samples, interlace), "a.png");
  CHECK(reader->white() == (depth == 16 ? 65535 : 255));
  CHECK(reader->read_all<int>() == want);
}

TEST_CASE("Integers get a palette's indices, and no other colours") {
  const Purpose integers = {.values = Purpose::Values::Integers};
  const auto integers_in = [&](const std::string& bytes, const std::string& name) {
    return parse_array(bytes, name, integers)->read_all<int>();
  };
  CHECK(integers_in(png_of(PNG_COLOR_TYPE_PALETTE, 8, "\0\1\2\1"s, 0), "a.png") == Levels{0, 1, 2, 1});
  CHECK(integers_in(png_of(PNG_COLOR_TYPE_PALETTE, 2, "\x10\x90", 0), "a.png") == Levels{0, 1, 2, 1});
  CHECK(integers_in(png_of(PNG_COLOR_TYPE_RGB, 8, "aaabbbcccddd", 0), "a.png") == Levels{97, 98, 99, 100});
  CHECK(contains(error_of([&] { integers_in(png_of(PNG_COLOR_TYPE_RGB, 8, "aaabbbcccddx", 0), "a.png"); }),
                 "colour"));
  CHECK(contains(error_of([&] { integers_in("P3 1 1 255 255 0 0", "a.ppm"); }), "colour"));
}

TEST_CASE("A PNG that is cut short or altered is refused") {
  const std::string whole = png_of(PNG_COLOR_TYPE_GRAY, 8, "abcd", PNG_INTERLACE_NONE);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    CHECK(contains(image_refusal(whole.substr(0, at), "a.png"), "a.png: error"));
    std::string damaged = whole;
    damaged[at] ^= 1;
    CHECK(contains(image_refusal(damaged, "a.png"), "a.png: error"));
  }
}

TEST_CASE("Netpbm images are read in their plain and raw forms") {
  const auto [bytes, want] = GENERATE(table<std::string, Levels>({
      {"P1\r\n# wall\r\n2 2\r\n10\r\n0 1", {0, 255, 255, 0}},
      {"P4 2 2\n\x80\x40", {0, 255, 255, 0}},
      {"P2 2 2 3 0 1 2 3", {0, 1, 2, 3}},
      {"P5 2 2 255\n\n #\xFF", {10, 32, 35, 255}},
      {"P5 2 2 255\r\n\n #\xFF", {10, 32, 35, 255}},
      {"P5 2 1 65535\n\1\2\xFF\xFF", {258, 65535}},
      {"P3 1 1 255 255 0 0", {76}},
      {"P6 1 1 255\n\0\xFF\0"s, {150}},
  }));
  CAPTURE(bytes);
  CHECK(parse_array(bytes, "a.pgm")->read_all<int>() == want);
}

TEST_CASE("A bad Netpbm image is refused with the cause") {
  CHECK(contains(image_refusal("P5 1000000000 1000000000 255\nabc", "a.pgm"), "cut short"));
  CHECK(contains(image_refusal("P2 2 1 3 0 4", "a.pgm"), "a pixel, from 0 to 3"));
  CHECK(contains(image_refusal("P5 1 1 3\n\4", "a.pgm"), "above the largest level"));
  CHECK(contains(image_refusal("P1 0 1", "a.pbm"), "the width"));
}

TEST_CASE("A GIF keeps few colours exactly, and many closely") {
  const Scratch scratch;
  const Picture plain = {32, 32, std::vector<Color>(1024, 0x123457)};
  Picture few = plain;
  Picture many = plain;
  for (Color n = 0; n < 1024; ++n) {
    few.pixels[n] = n % 256 * 0x010101;
    many.pixels[n] = 0xFF0000 + n / 32 * 0x400 + n % 32 * 4;
  }
  GifWriter writer(scratch.path("a.gif"), 20);
  for (const Picture& frame : {plain, few, many}) writer.add(frame);
  writer.commit();

  GifFileType* const gif = DGifOpenFileName(scratch.path("a.gif").c_str(), nullptr);
  REQUIRE(DGifSlurp(gif) == GIF_OK);
  REQUIRE(gif->ImageCount == 3);
  CHECK(distance(gif->SavedImages[0], plain) == 0);
  CHECK(distance(gif->SavedImages[1], few) == 0);
  CHECK(distance(gif->SavedImages[2], many) <= 6);
  GraphicsControlBlock control;
  DGifSavedExtensionToGCB(gif, 2, &control);
  CHECK(control.DelayTime == 5);
  DGifCloseFile(gif, nullptr);
}
