// A table of numbers as spreadsheets, pandas, R and numpy.savetxt write it. One pass finds the shape and
// every fault; a second yields the rows.

#include <algorithm>
#include <optional>

#include "runtime/io/formats.hpp"
#include "runtime/io/table_records.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::io {
namespace {

using Cells = std::span<const std::string_view>;

struct Number {
  double real = 0;
  std::optional<std::int64_t> integer;  // Only where it is written as one, since a real can be -0.
};

std::optional<Number> number_in(std::string_view cell) {
  if (const std::optional<double> real = parse_real(cell)) {
    const bool digits = cell.find_first_not_of("+-0123456789") == cell.npos && cell != "-0";
    return Number{*real, digits ? parse_integer(cell) : std::nullopt};
  }
  std::string text = lower_case(cell);
  if (text == "true" || text == "false") return Number{double(text == "true"), text == "true"};
  if (text.starts_with("\u2212")) return number_in(text.replace(0, 3, "-"));
  if (std::ranges::count(text, ',') != 1 || text.starts_with(',') || text.ends_with(',')) return std::nullopt;
  std::ranges::replace(text, ',', '.');
  return number_in(text);
}

bool is_number(std::string_view cell) { return number_in(cell).has_value(); }

// What spreadsheets, R and databases write where a number should be. It is not a heading.
bool is_missing_value(std::string_view cell) {
  const std::string word = lower_case(cell);
  return word.empty() || word[0] == '#' || word == "na" || word == "n/a" || word == "null" || word == "none";
}

// "1,234" and "12,500" read differently in London and in Berlin; "0,125" and "1,5" do not.
bool could_be_thousands(std::string_view cell) {
  cell.remove_prefix(cell.starts_with('-'));
  const std::size_t mark = cell.find_first_of(",.");
  return mark >= 1 && mark <= 3 && cell[0] != '0' && cell.size() == mark + 4;
}

// The one that finds most numbers in some line near the top. Commas lose a tie, as they may be
// decimal marks.
char separator_of(std::string_view text) {
  char best = ',';
  std::ptrdiff_t most = 0;
  for (const char separator : {';', '\t', '|', ',', ' '}) {
    Records records(text.substr(0, 1 << 20), separator);
    for (int n = 0; n < 100 && records.next(); ++n) {
      const std::ptrdiff_t numbers = std::ranges::count_if(records.cells(), is_number);
      // A title such as "Run 3 of 10" is no sign that blanks divide the table.
      const bool is_prose = separator == ' ' && numbers + 1 < std::ssize(records.cells());
      if (numbers > most && !is_prose) std::tie(best, most) = std::pair(separator, numbers);
    }
  }
  return best;
}

class TableReader : public RowReader {
 public:
  TableReader(InputBytes bytes, const std::string& file)
      : RowReader(file), bytes_(std::move(bytes)), rows_("", ',') {
    std::string_view text = bytes_.view();
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    separator_ = separator_of(text);
    rows_ = Records(text, separator_);
    skip_headings();
    measure();
  }

 private:
  std::string place(const Records& records) const { return formatted("{}:{}", name(), records.line()); }

  // Leaves `rows_` on the first row of numbers, and finds the column in which they start.
  void skip_headings() {
    std::vector<std::string_view> heading;
    while (true) {
      if (!rows_.next()) throw input_error(name(), "the table has no numbers");
      if (std::ranges::any_of(rows_.cells(), is_number) && !is_numbered_heading()) break;
      if (std::ranges::all_of(rows_.cells(), is_missing_value))
        check_cell(rows_, first_filled(rows_.cells()));
      heading = rows_.cells();
    }
    margin_ = first_filled(rows_.cells());
    const bool has_labels = !is_number(rows_.cells()[margin_]);
    // pandas and R leave the corner above the row numbers empty.
    const bool has_index = heading.size() == rows_.cells().size() && first_filled(heading) == margin_ + 1;
    if (has_labels) label_column_ = margin_;
    first_column_ = margin_ + (has_labels || has_index ? 1 : 0);

    std::vector<std::string> skipped;
    if (!heading.empty()) skipped.push_back(formatted("the heading above line {}", rows_.line()));
    if (first_column_ > margin_) skipped.push_back(formatted("the labels in column {}", margin_ + 1));
    left_out_ = joined(skipped, " and ");
  }

  // An empty corner, then 0, 1, 2... or 1, 2, 3..., over a row that fills the corner's column.
  bool is_numbered_heading() const {
    const Cells cells = rows_.cells();
    const std::size_t start = first_filled(cells);
    Records below = rows_;
    if (start == 0 || !below.next() || first_filled(below.cells()) != start - 1) return false;
    for (std::size_t n = start; n < cells.size(); ++n)
      if (cells[n] != std::to_string(n - start + (cells[start] == "1"))) return false;
    return true;
  }

  static std::size_t first_filled(Cells cells) {
    return std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
  }

  void measure() {
    layout_ = {Element::I64, {0, std::int64_t(rows_.cells().size() - first_column_)}};
    Records records = rows_;
    do {
      check_row(records);
      ++layout_.shape[0];
      bytes_.release_before(records.position());
    } while (records.next());
    // Spreadsheets divide by semicolons exactly where the comma marks decimals.
    const bool has_semicolons = separator_ == ';' && rows_.cells().size() > 1;
    if (doubtful_comma_ && !certain_comma_ && !has_semicolons) throw Error(*doubtful_comma_);
  }

  void check_row(const Records& records) {
    const Cells cells = records.cells();
    for (std::size_t column = first_column_; column < cells.size(); ++column) check_cell(records, column);
    if (cells.size() != first_column_ + layout_.shape[1] || first_filled(cells) < margin_)
      throw input_error(
          place(records), "this row has cells in columns {} to {}, but line {} has them in {} to {}",
          first_filled(cells) + 1, cells.size(), rows_.line(), margin_ + 1, rows_.cells().size());
    if (label_column_ && is_number(cells[*label_column_]))
      throw input_error(place(rows_), "{:?} is not a number, though line {} has one in its column",
                        rows_.cells()[*label_column_].substr(0, 40), records.line());
  }

  void check_cell(const Records& records, std::size_t column) {
    const std::string_view cell = records.cells()[column];
    if (cell.empty()) throw input_error(place(records), "column {} is empty; write 0 for a zero", column + 1);
    const std::optional<Number> number = number_in(cell);
    if (!number)
      throw input_error(place(records), "{:?} in column {} is not a number", cell.substr(0, 40), column + 1);
    if (number->integer) return;
    layout_.element = Element::F64;
    const bool has_comma = cell.find(',') != cell.npos;
    any_point_ |= cell.find('.') != cell.npos;
    certain_comma_ |= has_comma && !could_be_thousands(cell);
    if (has_comma && !doubtful_comma_)
      doubtful_comma_ = input_error(
          place(records), "the comma in {:?} may mark decimals or thousands; write numbers as 1234.5", cell);
    if (any_point_ && doubtful_comma_)
      throw input_error(place(records),
                        "some numbers have a comma and some a point; write them all as 1234.5");
  }

  void decode_row(std::span<std::byte> row) override {
    for (std::int64_t column = 0; column < layout_.shape[1]; ++column) {
      const Number number = number_in(rows_.cells()[first_column_ + column]).value_or(Number());
      if (layout_.element == Element::F64)
        store(row.data(), column, number.real);
      else
        store(row.data(), column, number.integer.value_or(0));
    }
    rows_.next();
    bytes_.release_before(rows_.position());
  }

  InputBytes bytes_;
  char separator_ = ',';
  Records rows_;
  std::size_t margin_ = 0;  // Empty columns on the left.
  std::size_t first_column_ = 0;
  std::optional<std::size_t> label_column_;
  bool any_point_ = false;
  bool certain_comma_ = false;
  std::optional<Error> doubtful_comma_;
};

}  // namespace

std::unique_ptr<ArrayReader> table_reader(InputBytes bytes, const std::string& name) {
  // UTF-8 is read where it lies, so that a large table is never held.
  const std::string_view text = bytes.view();
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    bytes = InputBytes(decode_text(std::string(text), name));
  return std::make_unique<TableReader>(std::move(bytes), name);
}

}  // namespace gcac::io
