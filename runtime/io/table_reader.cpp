// A table of numbers as spreadsheets, pandas, R and numpy.savetxt write it. One pass finds its layout, a
// second every fault, and a third yields the rows.

#include <cmath>

#include "runtime/io/formats.hpp"
#include "runtime/io/table_cells.hpp"
#include "runtime/io/table_layout.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::io {
namespace {

// What the cells that have one of the two marks show about it.
struct DecimalMark {
  std::optional<Error> doubt;  // About the first.
  bool is_certain = false;
};

class TableReader : public RowReader {
 public:
  TableReader(InputBytes bytes, const std::string& file, const Purpose& purpose)
      : RowReader(file, purpose),
        bytes_(std::move(bytes)),
        style_(purpose.table),
        wants_integers_(purpose.values != Purpose::Values::Any),
        table_(find_layout(bytes_.text(file), bytes_, file, purpose)) {
    left_out_ = table_.left_out;
    layout_ = {Element::I64, {0, 0}};
    Records row = table_.rows;
    do {
      check_row(row);
      ++layout_.shape[0];
      bytes_.release_before(row.position());
    } while (table_.next(row));
    // Spreadsheets divide by semicolons exactly where the comma marks decimals, and a point thousands.
    const bool has_semicolons = table_.separator == ';' && table_.rows.cells().size() > 1;
    if (const DecimalMark& mark = has_semicolons ? point_ : comma_; mark.doubt && !mark.is_certain)
      throw Error(*mark.doubt);
  }

 private:
  std::string place(const Records& row) const { return formatted("{}:{}", name(), row.line()); }

  // Calls `visit` with the text of each cell, and the column that it stands in.
  void for_each_cell(const Records& row, const auto& visit) const {
    const bool fills = !style_.empty.empty() && style_.empty != "skip";
    for (std::size_t column = table_.first_column; column < table_.end_column; ++column) {
      const std::string_view cell = column < row.cells().size() ? row.cells()[column] : "";
      if (fills && is_missing_value(cell))
        visit(std::string_view(style_.empty), column);
      else if (!table_.splits_digits)
        visit(cell, column);
      else
        for (std::size_t at = 0; at < cell.size(); ++at) visit(cell.substr(at, 1), column);
    }
  }

  void check_row(const Records& row) {
    const Records& first = table_.rows;
    if (row.cells().size() < table_.end_column && row.end_filled() > 0)
      throw input_error(place(row),
                        "this row has cells in columns {} to {}, but others have them in {} to {}",
                        row.first_filled() + 1, row.end_filled(), table_.margin + 1, table_.end_column);
    if (table_.has_text_labels && row.end_filled() > 0 && is_number(row.cells()[table_.margin]))
      throw input_error(place(first),
                        "{:?} is not a number, though line {} has one in its column; if that column holds "
                        "labels, add --table index=yes",
                        first.cells()[table_.margin].substr(0, 40), row.line());
    std::int64_t count = 0;
    for_each_cell(row, [&](std::string_view cell, std::size_t column) {
      check_cell(row, cell, column + 1);
      ++count;
    });
    if (layout_.shape[0] == 0) layout_.shape[1] = count;
    if (count != layout_.shape[1] || count == 0)
      throw input_error(place(row), "this row has {} digits, but line {} has {}", count, first.line(),
                        layout_.shape[1]);
  }

  void check_cell(const Records& row, std::string_view cell, std::size_t column) {
    constexpr std::string_view about_missing =
        "; say what a missing value is, with --table empty=nan or --table empty=0";
    if (cell.empty()) throw input_error(place(row), "column {} is empty{}", column, about_missing);
    const std::optional<std::string> number = number_text(cell, style_);
    if (!number)
      throw input_error(place(row), "{:?} in column {} is not a number{}", cell.substr(0, 40), column,
                        is_missing_value(cell) ? about_missing
                        : number_text(cell, {.comma = true}) || number_text(cell, {.comma = false})
                            ? "; say what marks decimals, with --table decimal=point or --table decimal=comma"
                        : layout_.shape[0] == 0 ? "; if this row is a heading, add --table header=yes"
                                                : "");
    if (cell.ends_with('%') && !style_.percent)
      throw input_error(place(row),
                        "{:?} is a percentage; say whether to divide it by 100, with --table "
                        "percent=fraction or --table percent=number",
                        cell);
    if (!style_.comma) weigh_marks(row, cell);
    if (const std::optional<std::int64_t> integer = parse_integer(*number);
        integer && (wants_integers_ || *integer != 0 || !number->starts_with('-')))
      return;
    layout_.element = Element::F64;
    // A fraction that is lost in an f64 would pass for an integer.
    if (const double real = parse_real(*number).value_or(0); wants_integers_ && real == std::floor(real))
      throw input_error(place(row), "{:?} in column {} is not a whole number of 64 bits", cell.substr(0, 40),
                        column);
  }

  void weigh_marks(const Records& row, std::string_view cell) {
    const std::size_t at = cell.find_first_of(",.");
    if (at == cell.npos) return;
    DecimalMark& mark = cell[at] == ',' ? comma_ : point_;
    mark.is_certain |= !could_be_thousands(cell);
    if (!mark.doubt)
      mark.doubt = input_error(place(row),
                               "the {} in {:?} may mark decimals or thousands; say what marks decimals, with "
                               "--table decimal=point or --table decimal=comma",
                               cell[at] == ',' ? "comma" : "point", cell);
    if (comma_.doubt && point_.doubt)
      throw input_error(place(row),
                        "some numbers have a comma and some a point; say what marks decimals, with --table "
                        "decimal=point or --table decimal=comma");
  }

  void decode_row(std::span<std::byte> cells) override {
    std::size_t at = 0;
    for_each_cell(table_.rows, [&](std::string_view cell, std::size_t /*column*/) {
      const std::string number = number_text(cell, style_).value_or("");
      if (layout_.element == Element::F64)
        store(cells.data(), at++, parse_real(number).value_or(0));
      else
        store(cells.data(), at++, parse_integer(number).value_or(0));
    });
    table_.next(table_.rows);
    bytes_.release_before(table_.rows.position());
  }

  InputBytes bytes_;
  TableStyle style_;
  bool wants_integers_;
  TableLayout table_;
  DecimalMark comma_, point_;
};

}  // namespace

std::unique_ptr<ArrayReader> table_reader(InputBytes bytes, const std::string& name, const Purpose& purpose) {
  return std::make_unique<TableReader>(std::move(bytes), name, purpose);
}

}  // namespace gcac::io
