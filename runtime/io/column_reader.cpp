// One column of a table, or its only row, as a vector. The other columns may hold anything.

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/io/formats.hpp"
#include "runtime/io/parts.hpp"
#include "runtime/io/table_cells.hpp"
#include "runtime/io/table_headings.hpp"
#include "runtime/io/table_numbers.hpp"
#include "runtime/support/limits.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::io {
namespace {

bool is_label_heading(std::string_view heading) {
  constexpr std::string_view words[] = {"",         "t",    "time",  "timestamp", "date",
                                        "datetime", "hour", "day",   "doy",       "week",
                                        "month",    "year", "index", "step",      "generation"};
  const std::string text = lower_case(heading);
  return std::ranges::count(words, text.substr(0, text.find_first_of(" ([", 1))) > 0;
}

bool is_text(std::string_view cell) { return !is_number(cell) && !is_missing_value(cell); }
bool has_digit(std::string_view cell) { return cell.find_first_of("0123456789") != cell.npos; }

// Whether the column rises by equal steps, as an index or a time does, or through dates such as 20240131.
bool counts_on(Records row, std::size_t column) {
  std::vector<double> values;
  while (values.size() < 1000 && row.next_filled())
    values.push_back(number_in(row.cell(column)).value_or(NAN));
  if (values.size() < 2) return false;
  const double step = values[1] - values[0];
  bool is_even = values.size() > 2 || (step == 1 && (values[0] == 0 || values[0] == 1)), is_dated = true;
  for (std::size_t n = 1; n < values.size(); ++n) {
    is_even &= std::abs(values[n] - values[n - 1] - step) < 1e-6 * step;
    is_dated &= values[n] > values[n - 1] && values[0] > 1800'00'00 && values[n] < 2200'00'00;
  }
  return is_even || is_dated;
}

class ColumnReader : public ArrayReader {
 public:
  ColumnReader(std::string_view text, const std::string& file, const Purpose& purpose)
      : ArrayReader(purpose.part.empty() ? file : formatted("{}:{}", file, purpose.part)),
        style_(purpose.table),
        table_(find_headings(text, file, style_,
                             purpose.part.empty() ? purpose.names : std::vector{purpose.part})),
        numbers_(file, purpose) {
    Records first = table_.rows;
    if (!first.next_filled()) throw input_error(file, "the table has no rows under its heading");
    table_.check(first);
    if (const std::optional<std::size_t> column = choose(first, purpose))
      read_column(table_.first_column + *column);
    else
      read_row(first);
    numbers_.finish(table_.has_semicolons());
    layout_ = {numbers_.element(), {std::ssize(reals_)}};
  }

 private:
  // Nothing stands for the only row.
  std::optional<std::size_t> choose(const Records& first, const Purpose& purpose) {
    const Parts parts = {"column", "columns", table_.headings};
    const bool has_headings = !parts.names.empty();
    if (!has_headings && !purpose.part.empty())
      throw input_error(table_.name, "the table has no headings, so no column is {}",
                        in_quotes(purpose.part));
    if (const std::optional<std::size_t> named = parts.find(table_.name, purpose)) return named;
    if (has_headings)
      left_out_ = formatted("the heading {} in line {}", in_quotes(parts.names.back().substr(0, 40)),
                            table_.heading_line);
    if (table_.width() == 1) return 0;
    const bool has_labels = style_.index.value_or(is_text(first.cell(table_.first_column)) ||
                                                  (has_headings && is_label_heading(parts.names[0])) ||
                                                  counts_on(table_.rows, table_.first_column));
    if (table_.width() == 2 && has_labels) {
      left_out_ +=
          formatted("{}the labels in column {}", has_headings ? " and " : "", table_.first_column + 1);
      return 1;
    }
    if (Records below = first; !below.next_filled() && !(has_headings && has_labels)) return std::nullopt;
    if (has_headings) throw parts.no_choice(table_.name, purpose);
    throw input_error(formatted("{}:{}", table_.name, first.line()),
                      "the table has {} columns, and a series is one; give them headings and choose one, as "
                      "{}:COLUMN{}",
                      table_.width(), table_.name,
                      table_.width() > 2 ? ""
                                         : ", or add --table index=yes if the first holds labels, or --table "
                                           "decimal=comma if commas mark decimals");
  }

  void read_row(const Records& row) {
    const bool has_label = style_.index.value_or(is_text(row.cell(table_.first_column)) &&
                                                 !is_quantity(row.cell(table_.first_column)));
    if (has_label) left_out_ = formatted("the label in column {}", table_.first_column + 1);
    for (std::size_t column = table_.first_column + has_label; column < table_.end_column; ++column)
      add(row.cell(column), row.line(), column);
  }

  void read_column(std::size_t column) {
    std::vector<std::int64_t> gaps;
    std::int64_t numbered_rows = 0;
    for (Records row = table_.rows; row.next_line();) {
      // In a single column, that is how an empty cell is saved. To skip it would shift all that follow.
      if (row.end_filled() == 0) {
        const bool is_cell = table_.width() == 1 && (!reals_.empty() || row.cells().size() == 1);
        if (is_cell && style_.empty != "skip" && std::ssize(gaps) <= limits::array_elements)
          gaps.push_back(row.line());
        continue;
      }
      for (const std::int64_t line : std::exchange(gaps, {})) add_gap(line, column);
      table_.check(row);
      const std::string_view label = row.cell(table_.first_column);
      if (!has_digit(label) && column > table_.first_column && numbered_rows > 1 &&
          numbered_rows == std::ssize(reals_))
        refuse_footer(row);
      numbered_rows += has_digit(label);
      add(row.cell(column), row.line(), column);
    }
  }

  // Such as "Total", under rows that all have a number or a date.
  void refuse_footer(const Records& row) const {
    if (Records below = row; !below.next_filled() && style_.index != true)
      throw input_error(
          formatted("{}:{}", table_.name, row.line()),
          "the last row is labelled {}, unlike those above; remove it if it is a total, or else "
          "add --table index=yes",
          in_quotes(row.cell(table_.first_column).substr(0, 40)));
  }

  void add_gap(std::int64_t line, std::size_t column) {
    if (!style_.filler())
      throw input_error(formatted("{}:{}", table_.name, line),
                        "this line is empty{}, or add --table empty=skip", about_missing);
    add("", line, column);
  }

  void add(std::string_view cell, std::int64_t line, std::size_t column) {
    if (std::ssize(reals_) == limits::array_elements)
      throw input_error(formatted("{}:{}", table_.name, line), "the limit for a series is {} values",
                        limits::array_elements);
    // A series has no holes, though NumPy and MATLAB write them so.
    const bool is_nan = lower_case(cell) == "nan";
    if (is_nan && !style_.filler())
      throw input_error(formatted("{}:{}", table_.name, line), "column {} holds {}{}", column + 1, cell,
                        about_missing);
    if (style_.filler() && (is_nan || is_missing_value(cell))) cell = style_.empty;
    const std::string number = numbers_.check(cell, line, column);
    reals_.push_back(parse_real(number).value_or(0));
    if (numbers_.element() == Element::I64) integers_.push_back(parse_integer(number).value_or(0));
  }

  void decode(std::span<std::byte> elements) override {
    const auto all = layout_.element == Element::I64 ? std::as_bytes(std::span(integers_))
                                                     : std::as_bytes(std::span(reals_));
    std::ranges::copy(all.subspan(decoded_bytes_, elements.size()), elements.begin());
    decoded_bytes_ += elements.size();
  }

  TableStyle style_;
  HeadedTable table_;  // Of use only while the text lasts.
  TableNumbers numbers_;
  std::vector<double> reals_;
  std::vector<std::int64_t> integers_;
  std::size_t decoded_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ArrayReader> column_reader(InputBytes bytes, const std::string& name,
                                           const Purpose& purpose) {
  return std::make_unique<ColumnReader>(bytes.text(name), name, purpose);
}

}  // namespace gcac::io
