#include "runtime/io/table_numbers.hpp"

#include <cmath>

#include "runtime/io/table_cells.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::io {

TableNumbers::TableNumbers(std::string name, const Purpose& purpose)
    : name_(std::move(name)),
      style_(purpose.table),
      wants_integers_(purpose.values != Purpose::Values::Any) {}

std::string TableNumbers::check(std::string_view cell, std::int64_t line, std::size_t column,
                                std::string_view advice) {
  if (cell.empty()) throw input_error(place(line), "column {} is empty{}", column + 1, about_missing);
  std::optional<std::string> number = number_text(cell, style_);
  if (!number)
    throw input_error(place(line), "{} in column {} is not a number{}", in_quotes(cell.substr(0, 40)),
                      column + 1,
                      is_missing_value(cell) ? about_missing
                      : number_text(cell, {.comma = true}) || number_text(cell, {.comma = false})
                          ? "; say what marks decimals, with --table decimal=point or --table decimal=comma"
                          : advice);
  if (cell.ends_with('%') && !style_.percent)
    throw input_error(place(line),
                      "{} is a percentage; say whether to divide it by 100, with --table "
                      "percent=fraction or --table percent=number",
                      in_quotes(cell));
  if (!style_.comma) weigh_marks(cell, line);
  if (const std::optional<std::int64_t> integer = parse_integer(*number);
      integer && (wants_integers_ || *integer != 0 || !number->starts_with('-')))
    return std::move(*number);
  element_ = Element::F64;
  // A fraction that is lost in an f64 would pass for an integer.
  if (const double real = parse_real(*number).value_or(0); wants_integers_ && real == std::floor(real))
    throw input_error(place(line), "{} in column {} is not a whole number of 64 bits",
                      in_quotes(cell.substr(0, 40)), column + 1);
  return std::move(*number);
}

void TableNumbers::weigh_marks(std::string_view cell, std::int64_t line) {
  const std::size_t at = cell.find_first_of(",.");
  if (at == cell.npos) return;
  DecimalMark& mark = cell[at] == ',' ? comma_ : point_;
  mark.is_certain |= !could_be_thousands(cell);
  if (!mark.doubt)
    mark.doubt = input_error(place(line),
                             "the {} in {} may mark decimals or thousands; say what marks decimals, with "
                             "--table decimal=point or --table decimal=comma",
                             cell[at] == ',' ? "comma" : "point", in_quotes(cell));
  if (comma_.doubt && point_.doubt)
    throw input_error(place(line),
                      "some numbers have a comma and some a point; say what marks decimals, with --table "
                      "decimal=point or --table decimal=comma");
}

// Spreadsheets divide by semicolons exactly where the comma marks decimals, and a point thousands.
void TableNumbers::finish(bool has_semicolons) const {
  if (const DecimalMark& mark = has_semicolons ? point_ : comma_; mark.doubt && !mark.is_certain)
    throw Error(*mark.doubt);
}

}  // namespace gcac::io
