// ESRI's ASCII raster: keywords with their values, and then the cells, from the north-west corner. Where
// the lines end has no meaning. One pass finds every fault, and a second yields the cells.

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/io/formats.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::io {
namespace {

class EsriWords {
 public:
  explicit EsriWords(std::string_view text) : rest_(text) {}

  // Empty at the end.
  std::string_view next() {
    for (; !rest_.empty() && is_space(rest_[0]); rest_.remove_prefix(1))
      line_ += rest_[0] == '\n' || (rest_[0] == '\r' && !rest_.starts_with("\r\n"));
    const std::string_view word = rest_.substr(0, std::ranges::find_if(rest_, is_space) - rest_.begin());
    rest_.remove_prefix(word.size());
    return word;
  }

  std::int64_t line() const { return line_; }
  const char* position() const { return rest_.data(); }
  std::int64_t bytes_left() const { return std::ssize(rest_); }

 private:
  // The last is the mark with which DOS ends a file.
  static bool is_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r') || letter == '\x1A';
  }

  std::string_view rest_;
  std::int64_t line_ = 1;
};

// ArcGIS writes the decimal mark of its locale.
std::optional<double> esri_number(std::string_view word) {
  const std::size_t comma = word.find(',');
  if (comma == word.npos || comma == 0 || comma + 1 == word.size()) return parse_real(word);
  return parse_real(std::string(word).replace(comma, 1, "."));
}

class EsriReader : public ArrayReader {
 public:
  EsriReader(InputBytes bytes, const std::string& file, const Purpose& purpose)
      : ArrayReader(file),
        bytes_(std::move(bytes)),
        words_(bytes_.text(file)),
        filler_(purpose.table.filler()) {
    read_header();
    check_cells();
  }

 private:
  std::string place(std::int64_t line) const { return formatted("{}:{}", name(), line); }

  void read_header() {
    constexpr std::string_view keywords[] = {"ncols",     "nrows",       "xllcorner", "yllcorner",
                                             "xllcenter", "yllcenter",   "cellsize",  "dx",
                                             "dy",        "nodata_value"};
    std::map<std::string, double> values;
    for (EsriWords ahead = words_;; words_ = ahead) {
      const std::string keyword = lower_case(ahead.next().substr(0, 40));
      if (std::ranges::count(keywords, keyword) == 0) break;
      const std::string_view word = ahead.next();
      const std::optional<double> value = esri_number(word);
      if (!value)
        throw input_error(place(ahead.line()), "{} is {}, which is not a number", keyword,
                          in_quotes(word.substr(0, 40)));
      if ((keyword == "ncols" || keyword == "nrows") &&
          !(*value >= 1 && *value <= 0x1p30 && *value == std::floor(*value)))
        throw input_error(place(ahead.line()),
                          "{} is {}, and must be a whole number from 1 to the limit of 2^30", keyword,
                          word.substr(0, 40));
      if (!values.emplace(keyword, *value).second)
        throw input_error(place(ahead.line()), "{} is given twice", keyword);
    }
    for (const char* needed : {"ncols", "nrows"})
      if (EsriWords ahead = words_; !values.contains(needed)) {
        const std::string_view word = ahead.next();
        throw input_error(place(ahead.line()), "an ESRI raster has {} in its header, but this has {}", needed,
                          in_quotes(word.substr(0, 40)));
      }
    layout_ = {Element::F64, {std::int64_t(values["nrows"]), std::int64_t(values["ncols"])}};
    if (values.contains("nodata_value")) no_data_ = values["nodata_value"];
    if (layout_.count() > words_.bytes_left())
      throw input_error(name(), "the file is cut short: {} bytes cannot hold {} rows of {} cells",
                        words_.bytes_left(), layout_.shape[0], layout_.shape[1]);
  }

  // The least float is a usual mark, which the header and the cells may round differently.
  bool is_missing(double value) const {
    return value == no_data_ || (std::isnan(value) && std::isnan(no_data_)) ||
           (std::abs(no_data_) > 1e38 && std::abs(value / no_data_ - 1) < 1e-5);
  }

  void check_cells() {
    const std::int64_t width = layout_.shape[1];
    EsriWords words = words_;
    std::int64_t count = 0, line = 0, on_line = 0;
    std::optional<std::int64_t> odd_line;  // The first that is not a row, to blame if the count is wrong.
    for (std::string_view word = words.next(); !word.empty(); word = words.next(), ++count, ++on_line) {
      if (words.line() != line) {
        if (on_line > 0 && on_line != width && !odd_line) odd_line = line;
        line = words.line();
        on_line = 0;
        bytes_.release_before(words.position());
      }
      const std::optional<double> value = esri_number(word);
      if (!value)
        throw input_error(place(line), "{} in column {} is not a number", in_quotes(word.substr(0, 40)),
                          on_line + 1);
      if (is_missing(*value) && !filler_)
        throw input_error(place(line), "{} in column {} marks a cell with no data{}", word.substr(0, 40),
                          on_line + 1, about_missing);
    }
    if (count != layout_.count())
      throw input_error(place(odd_line.value_or(std::max(line, words_.line()))),
                        "the header gives {} rows of {} cells, but the file has {} cells", layout_.shape[0],
                        width, count);
  }

  void decode(std::span<std::byte> elements) override {
    for (std::size_t n = 0; n < elements.size() / sizeof(double); ++n) {
      const double value = esri_number(words_.next()).value_or(0);
      store(elements.data(), n, is_missing(value) ? filler_.value_or(0) : value);
    }
    bytes_.release_before(words_.position());
  }

  InputBytes bytes_;
  EsriWords words_;
  std::optional<double> filler_;
  double no_data_ = -9999;
};

}  // namespace

std::unique_ptr<ArrayReader> esri_reader(InputBytes bytes, const std::string& name, const Purpose& purpose) {
  return std::make_unique<EsriReader>(std::move(bytes), name, purpose);
}

}  // namespace gcac::io
