#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "runtime/support/format.hpp"

namespace gcac {

// The exit statuses, which are a contract with scripts.
enum class Status {
  Done = 0,
  BadInput = 1,
  BadCall = 2,
  Machine = 3,
  BadState = 10,  // Of a circuit. Model checkers use the same number.
  Bug = 70,
  Interrupted = 130
};

// Something that the user can mend. Any other exception is a bug of ours.
class Error : public std::runtime_error {
 public:
  // `report` is printed as it is. Prefer the functions below, which give it the usual form.
  Error(Status status, const std::string& report) : std::runtime_error(report), status_(status) {}
  Status status() const { return status_; }
  // The report without its "error: ", and without any place before that.
  std::string reason() const;

 private:
  Status status_;
};

// A fault in a file. `place` is "name" or "name:line".
template <class... Arguments>
Error input_error(std::string_view place, fmt::format_string<Arguments...> pattern, Arguments&&... values) {
  return {Status::BadInput,
          formatted("{}: error: {}", place, formatted_with(pattern, fmt::make_format_args(values...)))};
}

// A fault on the command line.
template <class... Arguments>
Error call_error(fmt::format_string<Arguments...> pattern, Arguments&&... values) {
  return {Status::BadCall, "error: " + formatted_with(pattern, fmt::make_format_args(values...))};
}

// The machine cannot do it: no GPU, too little memory, a full disk.
template <class... Arguments>
Error machine_error(fmt::format_string<Arguments...> pattern, Arguments&&... values) {
  return {Status::Machine, "error: " + formatted_with(pattern, fmt::make_format_args(values...))};
}

// Any exception as the Error to report.
std::optional<Error> failure_of(const std::function<void()>& work);

// Checks an invariant of our own, in every build.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(invariant);
}

}  // namespace gcac
