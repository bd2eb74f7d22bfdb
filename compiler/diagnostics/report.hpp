#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/diagnostics/table.hpp"
#include "runtime/support/error.hpp"

namespace gcac::diagnostics {

// Some bytes of a file.
struct Span {
  std::int32_t offset = 0;
  std::int32_t length = 0;
  std::int32_t line = 1;
};

struct Diagnostic {
  std::string file;
  int line = 0, column = 0;
  std::string code, message;
  std::string excerpt;  // The line of source, and under it the caret.
};

// Its text is all of them, as the command line prints them.
class CompileError : public Error {
 public:
  explicit CompileError(std::vector<Diagnostic> found);
  std::vector<Diagnostic> diagnostics;
};

// Collects the mistakes in one file.
class Report {
 public:
  // The text must outlive the report.
  Report(std::string file, std::string_view text) : file_(std::move(file)), text_(text) {}

  // A place gets only its first mistake. Past the limit on their number, this raises.
  template <class... Arguments>
  void add(Mistake mistake, Span span, const Arguments&... arguments) {
    record(span, render(mistake, span, fmt::make_format_args(arguments...)));
  }

  // Adds a mistake after which there is no going on, and raises.
  template <class... Arguments>
  [[noreturn]] void abort(Mistake mistake, Span span, const Arguments&... arguments) {
    found_.push_back({span.offset, render(mistake, span, fmt::make_format_args(arguments...))});
    raise();
  }

  // Takes over the mistakes of a file that this one brings in at `span`.
  void include(const Report& other, Span span);

  bool empty() const { return found_.empty(); }
  // Throws one CompileError that holds every mistake, in source order.
  [[noreturn]] void raise() const;

 private:
  struct Found {
    std::int32_t offset = 0;
    Diagnostic diagnostic;
  };

  Diagnostic render(Mistake mistake, Span span, fmt::format_args arguments) const;
  void record(Span span, Diagnostic diagnostic);
  std::vector<Diagnostic> in_order() const;

  std::string file_;
  std::string_view text_;
  std::vector<Found> found_;
};

// "; did you mean 'alive'?" for the candidate that is nearest to a misspelt word, or "" if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace gcac::diagnostics
