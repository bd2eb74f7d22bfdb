#pragma once

#include <cstdint>
#include <deque>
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
  std::int32_t line = 1;  // It tells the file too; see support/lines.hpp.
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

// Holds a program's files, and collects their mistakes.
class Report {
 public:
  Report(std::string file, std::string text) { add_file(std::move(file), std::move(text)); }

  // Returns its number.
  std::int32_t add_file(std::string name, std::string text);
  const std::string& name_of(std::int32_t file) const { return files_[file].name; }
  std::string_view text_of(std::int32_t file) const { return files_[file].text; }
  std::string_view text_at(Span span) const;
  // "line 3", and its file if that is not the span's.
  std::string line_from(Span span, std::int32_t line) const;

  // A place gets only its first mistake. Past the limit on their number, this raises.
  template <class... Arguments>
  void add(Mistake mistake, Span span, const Arguments&... arguments) {
    record(span, render(mistake, span, fmt::make_format_args(arguments...)));
  }

  // Adds a mistake after which there is no going on, and raises.
  template <class... Arguments>
  [[noreturn]] void abort(Mistake mistake, Span span, const Arguments&... arguments) {
    found_.push_back({position_of(span), render(mistake, span, fmt::make_format_args(arguments...))});
    raise();
  }

  // Takes over the mistakes of a file that this one brings in at `span`.
  void include(const Report& other, Span span);

  // Adds to the messages of the mistakes that came after the first `count`.
  void remark(std::size_t count, std::string_view text);

  std::size_t size() const { return found_.size(); }
  bool empty() const { return found_.empty(); }
  // Throws one CompileError that holds every mistake, in source order.
  [[noreturn]] void raise() const;

 private:
  using Position = std::pair<std::int32_t, std::int32_t>;  // A file and an offset.
  struct Found {
    Position position;
    Diagnostic diagnostic;
  };
  struct File {
    std::string name, text;
  };

  static Position position_of(Span span);

  Diagnostic render(Mistake mistake, Span span, fmt::format_args arguments) const;
  void record(Span span, Diagnostic diagnostic);
  std::vector<Diagnostic> in_order() const;

  std::deque<File> files_;
  std::vector<Found> found_;
};

// "; did you mean 'alive'?" for the candidate that is nearest to a misspelt word, or "" if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace gcac::diagnostics
