#pragma once

// Where the headings and the rows lie, in a table whose columns have names and may hold text.

#include "runtime/io/table_options.hpp"
#include "runtime/io/table_records.hpp"

namespace gcac::io {

struct HeadedTable {
  std::string name;
  Records rows;  // Before the first row.
  char separator = ',';
  std::size_t first_column = 0, end_column = 0;
  std::vector<std::string> headings;  // From the first column to the last; or none at all.
  std::int64_t heading_line = 0;

  std::size_t width() const { return end_column - first_column; }
  bool has_semicolons() const { return separator == ';' && width() > 1; }
  // A row with cells outside the columns, or with a quote that is never closed, is an input error.
  void check(const Records& row) const;
};

// A row that holds one of the `expected` headings, in any letter case, is preferred to a guess.
HeadedTable find_headings(std::string_view text, const std::string& name, const TableStyle& style,
                          const std::vector<std::string>& expected);

// With its doubled quotes made single.
std::string cell_text(const Records& row, std::size_t column);

}  // namespace gcac::io
