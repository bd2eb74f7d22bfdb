#include "runtime/io/table_headings.hpp"

#include <algorithm>
#include <map>

#include "runtime/io/table_cells.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac::io {
namespace {

// Of the top of a table, which must show its form.
constexpr std::size_t sampled_rows = 100, sampled_bytes = 1 << 20;
// Divides nothing, so that each line is one cell.
constexpr char no_separator = '\n';

std::vector<Records> top_rows(std::string_view text, char separator) {
  std::vector<Records> rows;
  for (Records row(text, separator); rows.size() < sampled_rows && row.next_filled();) {
    rows.push_back(row);
    if (std::size_t(row.position() - text.data()) > sampled_bytes) break;
  }
  return rows;
}

std::size_t filled_cells(const Records& row) {
  return row.cells().size() - std::ranges::count(row.cells(), "");
}

bool has_any(const Records& row, const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    return std::ranges::count(row.cells(), lower_case(name), lower_case) > 0;
  });
}

// A number, a date or a time, or the mark of a missing one.
bool is_datum(std::string_view cell) {
  return !cell.empty() && (is_number(cell) || is_quantity(cell) || is_missing_value(cell));
}

// How many of the rows at the top speak for it.
std::ptrdiff_t support_for(std::string_view text, char separator) {
  const std::vector<Records> rows = top_rows(text.substr(0, sampled_bytes), separator);
  const auto speaks = [&](const Records& row) {
    if (separator == no_separator) return is_number(row.cell(0));
    if (row.cells().size() < 2) return false;
    if (separator != ',' || row.is_quoted(0)) return true;
    // In "1 0,5" the comma marks decimals.
    Records words(row.cell(0), ' ');
    return !words.next() || words.cells().size() < 2 || !std::ranges::all_of(words.cells(), is_number);
  };
  const std::ptrdiff_t count = std::ranges::count_if(rows, speaks);
  // One line that has it, above others that do not, is a title.
  return count == 1 && !speaks(rows.back()) ? 0 : count;
}

// Commas and blanks come late, since numbers, dates and titles hold them too.
char choose_separator(std::string_view text) {
  constexpr char separators[] = {';', '\t', '|', ',', ' ', no_separator};
  std::map<char, std::ptrdiff_t> support;
  std::ptrdiff_t most = 0;
  for (const char separator : separators)
    most = std::max(most, support[separator] = support_for(text, separator));
  for (const char separator : separators)
    if (2 * support[separator] > most) return separator;
  return no_separator;
}

// The one that most rows have. A title loses a tie.
std::size_t usual_width(const std::vector<Records>& rows) {
  std::map<std::size_t, int> counts;
  std::size_t usual = 0;
  for (const Records& row : rows)
    if (const int count = ++counts[filled_cells(row)]; count >= counts[usual]) usual = filled_cells(row);
  return usual;
}

// The rows from `first` on are the table's own.
struct Top {
  std::size_t first = 0;
  bool has_headings = false;
};

Top find_top(const std::vector<Records>& rows, const TableStyle& style,
             const std::vector<std::string>& expected) {
  const std::size_t width = usual_width(rows);
  // pandas and R leave the corner above their labels empty, or out.
  const auto is_wide = [&](std::size_t n) {
    const Records &row = rows[n], &below = rows[std::min(n + 1, rows.size() - 1)];
    const bool lacks_corner =
        (row.first_filled() > below.first_filled() && row.end_filled() == below.end_filled()) ||
        (row.is_quoted(0) && below.is_quoted(0));
    return filled_cells(row) + lacks_corner >= width;
  };
  const auto has_data = [&](std::size_t n) {
    return std::ranges::any_of(rows[n].cells(), is_datum) && (width == 1 || rows[n].cells().size() > 1);
  };
  std::size_t data = 0;
  while (data < rows.size() && !has_data(data)) ++data;
  if (style.header == false) return {data < rows.size() ? data : 0, false};
  for (std::size_t n = 0; n + 1 < rows.size(); ++n) {
    const bool has_words = std::ranges::none_of(rows[n].cells(), is_number);
    if ((n <= data || has_words) && (is_wide(n) || filled_cells(rows[n]) > 1) && has_any(rows[n], expected))
      return {n, true};
  }
  // Above a single column a title is as wide as the heading.
  if (width == 1 && data > 0 && data < rows.size()) {
    // Under another line of text, "about 5" is more likely a bad value, which must not go unseen.
    const std::string_view last = rows[data - 1].cell(rows[data - 1].first_filled());
    return {data > 1 && is_number(last.substr(last.rfind(' ') + 1)) ? data - 2 : data - 1, true};
  }
  for (std::size_t n = 0; n < data; ++n)
    if (is_wide(n)) return {n, true};
  // Some column has no heading.
  if (data > 0 && filled_cells(rows[data - 1]) > 1) return {data - 1, true};
  if (data == rows.size()) return {0, true};
  const bool is_from_pandas = data + 1 < rows.size() &&
                              rows[data].first_filled() > rows[data + 1].first_filled() &&
                              rows[data].cell(rows[data].first_filled()) == "0";
  return {data, style.header == true || is_from_pandas};
}

// A spreadsheet that marks decimals with commas saves a single column so.
bool is_one_column(const std::vector<Records>& rows, const Top& top, const TableStyle& style,
                   const std::vector<std::string>& expected) {
  const auto is_one_number = [](const Records& row) {
    return row.cells().size() <= 2 && !row.is_quoted(0) &&
           (is_number(joined(row.cells(), ",")) || is_missing_value(joined(row.cells(), ",")));
  };
  return !top.has_headings && std::all_of(rows.begin() + top.first, rows.end(), is_one_number) &&
         style.comma.value_or(top.first > 0 && has_any(rows[top.first - 1], expected));
}

}  // namespace

void HeadedTable::check(const Records& row) const {
  for (std::size_t n = 0; n < row.cells().size(); ++n)
    if (row.cell(n).starts_with('"') && !row.is_quoted(n) &&
        row.cell(n).find_first_of("\r\n") != std::string::npos)
      throw input_error(formatted("{}:{}", name, row.line()), "the quote in column {} is not closed", n + 1);
  if (row.end_filled() > 0 && (row.first_filled() < first_column || row.end_filled() > end_column))
    throw input_error(
        formatted("{}:{}", name, row.line()),
        "this row has cells in columns {} to {}, but the table lies in {} to {}{}", row.first_filled() + 1,
        row.end_filled(), first_column + 1, end_column,
        separator == ',' && headings.empty() ? "; if commas mark decimals, add --table decimal=comma" : "");
}

HeadedTable find_headings(std::string_view text, const std::string& name, const TableStyle& style,
                          const std::vector<std::string>& expected) {
  char separator = choose_separator(text);
  std::vector<Records> rows = top_rows(text, separator);
  if (rows.empty()) throw input_error(name, "the table is empty");
  Top top = find_top(rows, style, expected);
  if (separator == ',' && is_one_column(rows, top, style, expected)) {
    rows = top_rows(text, separator = no_separator);
    top = find_top(rows, style, expected);
  }
  const Records &first = rows[top.first], &below = rows[std::min(top.first + 1, rows.size() - 1)];
  const std::size_t above = top.first + top.has_headings;
  HeadedTable table = {name, above > 0 ? rows[above - 1] : Records(text, separator), separator,
                       std::min(first.first_filled(), below.first_filled()), first.end_filled()};
  // An empty cell at the end of the first row hides no column.
  table.end_column = std::max(table.end_column, std::min(below.end_filled(), first.cells().size()));
  if (!top.has_headings) return table;
  table.heading_line = first.line();
  // R names every column but that of its labels.
  if (first.is_quoted(0) && below.is_quoted(0) && below.cells().size() == first.cells().size() + 1)
    table.headings.emplace_back();
  const std::size_t unnamed = table.headings.size();
  for (std::size_t n = table.first_column; n < table.end_column; ++n)
    table.headings.push_back(cell_text(first, n));
  table.end_column += unnamed;
  return table;
}

std::string cell_text(const Records& row, std::size_t column) {
  std::string text;
  for (std::string_view rest = row.cell(column); !rest.empty();) {
    text += rest[0];
    rest.remove_prefix(row.is_quoted(column) && rest.starts_with("\"\"") ? 2 : 1);
  }
  return text;
}

}  // namespace gcac::io
