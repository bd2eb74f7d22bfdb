#pragma once

// What one cell of a table says.

#include <optional>
#include <string>
#include <string_view>

#include "runtime/io/table_options.hpp"

namespace gcac::io {

// The number in a cell, as parse_real takes it, if there is one. Where the style is silent, a lone comma or
// point marks decimals and 50% is 0.5.
std::optional<std::string> number_text(std::string_view cell, const TableStyle& style = {});
std::optional<double> number_in(std::string_view cell);
inline bool is_number(std::string_view cell) { return number_in(cell).has_value(); }

// What spreadsheets, R and databases write where a number should be.
bool is_missing_value(std::string_view cell);
// A number with something about it, like "$5", "1 200" or "12kg". That is no heading.
bool is_quantity(std::string_view cell);
// "1,234" and "12.500" read differently in London and in Berlin; "0,125" and "1,5" do not.
bool could_be_thousands(std::string_view cell);

}  // namespace gcac::io
