#include "runtime/io/array.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using namespace gcac::io;
using namespace gcac::testing;

namespace {

constexpr const char* raster_header = "ncols 3\nnrows 2\nxllcorner 378923\nyllcorner -40.5\ncellsize 30\n";

}  // namespace

TEST_CASE("An ESRI raster is read from its north-west corner") {
  const std::string text =
      GENERATE(as<std::string>(), formatted("{}NODATA_value -1\n1 2.5 3\n4 5 -9999\n", raster_header),
               "\xEF\xBB\xBFNROWS\t2\r\nNCOLS  3\r\nXLLCENTER 0,5\r\nYLLCENTER 1\r\ndx 1\r\ndy "
               "2\r\nnodata_value nan\r\n 1 2,5\r\n3 4 5 -9999\x1A");
  const auto reader = parse_array(text, "a.asc");
  CHECK(reader->layout().shape == Shape{2, 3});
  CHECK(reader->read_all<double>() == std::vector<double>{1, 2.5, 3, 4, 5, -9999});
}

TEST_CASE("A raster's cells with no data need a value") {
  const std::string text =
      GENERATE(as<std::string>(), "\n1 2 3\n4 -9999 6\n", "NODATA_value 0\n1 2 3\n4 0.0 6\n",
               "NODATA_value -3.4028234663852886e+38\n1 2 3\n4 -3.402823e+38 6\n",
               "NODATA_value nan\n1 2 3\n4 nan 6\n");
  const std::string refusal = error_of([&] { parse_array(raster_header + text, "a.asc"); });
  CHECK(refusal.starts_with("a.asc:8: error:"));
  CHECK(contains(refusal, "in column 2 marks a cell with no data"));
  CHECK(parse_array(raster_header + text, "a.asc", {.table = {.empty = "-7"}})->read_all<int>() ==
        std::vector{1, 2, 3, 4, -7, 6});
}

TEST_CASE("A bad raster is refused with the place") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {formatted("{}1 2 3\n4 x 6\n", raster_header), "a.asc:7: error: \"x\" in column 2 is not a number"},
      {formatted("{}1 2\n4 5 6\n", raster_header),
       "a.asc:6: error: the header gives 2 rows of 3 cells, but the file has 5"},
      {formatted("{}1 2 3\n4 5 6\n7 8 9\n", raster_header), "a.asc:8: error: the header gives"},
      {"ncols 2\nnrows 1.5\n1 2\n", "a.asc:2: error: nrows is 1.5"},
      {"ncols 2\n1 2\n", "a.asc:2: error: an ESRI raster has nrows"},
      {"ncols 1e10\nnrows 1\n1\n", "limit of 2^30"},
      {"ncols 1000000000\nnrows 1000000000\n1\n", "cut short"},
  }));
  const std::string refusal = error_of([text = text] { parse_array(text, "a.asc"); });
  CAPTURE(refusal);
  CHECK(contains(refusal, message));
}
