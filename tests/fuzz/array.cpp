#include "runtime/io/array.hpp"

#include "tests/fuzz/feeds.hpp"

// .npy, Netpbm, PNG and ESRI's rasters by their start, and else a table: a series, after a blank.
void gcac::fuzz::feed_array(const std::string& bytes) {
  const char* const name = bytes.starts_with('\x93')    ? "fuzzed.npy"
                           : bytes.starts_with('P')     ? "fuzzed.pgm"
                           : bytes.starts_with('\x89')  ? "fuzzed.png"
                           : bytes.starts_with("ncols") ? "fuzzed.asc"
                                                        : "fuzzed.csv";
  const std::unique_ptr<io::ArrayReader> reader =
      io::parse_array(bytes, name, {.names = {"rain"}, .is_series = bytes.starts_with(' ')});
  const std::int64_t count = reader->layout().count();
  ensure(count <= 10'000 * std::ssize(bytes), "a header cannot claim more than the file could hold");
  // In two pieces, as a large file is.
  std::vector<double> reals(count / 3);
  reader->read(std::span(reals));
  std::vector<std::int16_t> integers(count - count / 3);
  reader->read(std::span(integers));
}
