// A table of numbers as spreadsheets, pandas, R and numpy.savetxt write it. One pass finds its layout, a
// second every fault, and a third yields the rows.

#include "runtime/io/formats.hpp"
#include "runtime/io/table_cells.hpp"
#include "runtime/io/table_layout.hpp"
#include "runtime/io/table_numbers.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::io {
namespace {

class TableReader : public RowReader {
 public:
  TableReader(InputBytes bytes, const std::string& file, const Purpose& purpose)
      : RowReader(file, purpose),
        bytes_(std::move(bytes)),
        style_(purpose.table),
        numbers_(file, purpose),
        table_(find_layout(bytes_.text(file), bytes_, file, purpose)) {
    left_out_ = table_.left_out;
    layout_ = {Element::I64, {0, 0}};
    Records row = table_.rows;
    do {
      check_row(row);
      ++layout_.shape[0];
      bytes_.release_before(row.position());
    } while (table_.next(row));
    numbers_.finish(table_.separator == ';' && table_.rows.cells().size() > 1);
    layout_.element = numbers_.element();
  }

 private:
  std::string place(const Records& row) const { return formatted("{}:{}", name(), row.line()); }

  // Calls `visit` with the text of each cell, and the column that it stands in.
  void for_each_cell(const Records& row, const auto& visit) const {
    const bool fills = !style_.empty.empty() && style_.empty != "skip";
    for (std::size_t column = table_.first_column; column < table_.end_column; ++column) {
      const std::string_view cell = row.cell(column);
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
                        "{} is not a number, though line {} has one in its column; if that column holds "
                        "labels, add --table index=yes",
                        in_quotes(first.cells()[table_.margin].substr(0, 40)), row.line());
    std::int64_t count = 0;
    for_each_cell(row, [&](std::string_view cell, std::size_t column) {
      numbers_.check(cell, row.line(), column,
                     layout_.shape[0] == 0 ? "; if this row is a heading, add --table header=yes" : "");
      ++count;
    });
    if (layout_.shape[0] == 0) layout_.shape[1] = count;
    if (count != layout_.shape[1] || count == 0)
      throw input_error(place(row), "this row has {} digits, but line {} has {}", count, first.line(),
                        layout_.shape[1]);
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
  TableNumbers numbers_;
  TableLayout table_;
};

}  // namespace

std::unique_ptr<ArrayReader> table_reader(InputBytes bytes, const std::string& name, const Purpose& purpose) {
  if (purpose.is_series || !purpose.part.empty()) return column_reader(std::move(bytes), name, purpose);
  return std::make_unique<TableReader>(std::move(bytes), name, purpose);
}

}  // namespace gcac::io
