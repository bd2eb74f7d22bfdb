#pragma once

// A small table with named columns, as text.

#include <cstdint>

#include "runtime/io/table_options.hpp"

namespace gcac::io {

struct TextTable {
  struct Record {
    std::int64_t line = 0;
    // One for each heading, perhaps empty. A number is spelt as parse_real takes it, and a truth as `true` or
    // `false`, however the file has them.
    std::vector<std::string> cells;
  };

  std::vector<std::string> headings;  // One may be empty, as above the labels that pandas and R add.
  std::int64_t heading_line = 0;
  std::vector<Record> records;  // At least one. Empty rows are left out.
};

constexpr std::size_t max_text_table_bytes = 16 << 20, max_text_table_cells = 1 << 23;

// `expected` has the headings that the table may have, which help to tell them from a title.
TextTable read_text_table(const std::string& path, const TableStyle& style = {},
                          const std::vector<std::string>& expected = {});

}  // namespace gcac::io
