#include "runtime/io/text_table.hpp"

#include "runtime/io/table_cells.hpp"
#include "runtime/io/table_headings.hpp"
#include "runtime/io/table_numbers.hpp"
#include "runtime/support/files.hpp"

namespace gcac::io {

TextTable read_text_table(const std::string& path, const TableStyle& style,
                          const std::vector<std::string>& expected) {
  const std::string text = read_text(path, max_text_table_bytes);
  const HeadedTable table = find_headings(text, path, style, expected);
  TextTable result = {table.headings, table.heading_line};
  TableNumbers numbers(path, {.table = style});
  for (Records row = table.rows; row.next_filled();) {
    if (table.headings.empty())
      throw input_error(formatted("{}:{}", path, row.line()),
                        "the table needs a row of headings above this one");
    if ((result.records.size() + 1) * table.width() > max_text_table_cells)
      throw input_error(formatted("{}:{}", path, row.line()), "the limit for this table is {} cells",
                        max_text_table_cells);
    table.check(row);
    TextTable::Record& record = result.records.emplace_back(TextTable::Record{row.line()});
    for (std::size_t column = table.first_column; column < table.end_column; ++column) {
      std::string cell = cell_text(row, column);
      if (const std::string word = lower_case(cell); word == "true" || word == "false")
        cell = word;
      else if (is_number(cell) || number_text(cell, style))
        cell = numbers.check(cell, row.line(), column);
      record.cells.push_back(std::move(cell));
    }
  }
  if (result.records.empty()) throw input_error(path, "the table has no rows under its heading");
  numbers.finish(table.has_semicolons());
  return result;
}

}  // namespace gcac::io
