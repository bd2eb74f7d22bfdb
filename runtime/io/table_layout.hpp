#pragma once

// Where the numbers of a table lie, among its headings, labels and padding.

#include "runtime/io/array.hpp"
#include "runtime/io/input_bytes.hpp"
#include "runtime/io/table_records.hpp"

namespace gcac::io {

struct TableLayout {
  Records rows;  // On the first row of numbers.
  char separator = ',';
  std::size_t margin = 0;  // Empty columns on the left.
  std::size_t first_column = 0, end_column = 0;
  bool has_text_labels = false;
  bool keeps_empty_rows = false;
  bool splits_digits = false;
  std::string left_out;

  bool next(Records& records) const { return keeps_empty_rows ? records.next() : records.next_filled(); }
};

// `text` lies in `bytes`. Where it can be read in two ways, and the purpose does not say which, that is an
// input error.
TableLayout find_layout(std::string_view text, InputBytes& bytes, const std::string& name,
                        const Purpose& purpose);

}  // namespace gcac::io
