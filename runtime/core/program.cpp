#include "runtime/core/program.hpp"

#include "runtime/support/format.hpp"
#include "runtime/support/lines.hpp"

namespace gcac {

void Program::require_step() const {
  if (!has_step) throw input_error(file, "the program has no `step`, so there is nothing to run");
}

std::string Program::place(std::int32_t line) const {
  const std::int32_t number = file_of_line(line);
  return formatted("{}:{}", number == 0 ? file : imported_files.at(number - 1), line_in_file(line));
}

std::string Program::line_text(std::int32_t line) const {
  const std::int32_t number = file_of_line(line);
  return formatted("line {}{}", line_in_file(line),
                   number == 0 ? "" : " of " + imported_files.at(number - 1));
}

}  // namespace gcac
