#include "compiler/diagnostics/report.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/diagnostics/limits.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/lines.hpp"

namespace gcac::diagnostics {
namespace {

// How much of a long line is shown on each side of the caret.
constexpr std::size_t excerpt_reach = 100;
constexpr std::size_t longest_message = 400;

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

std::size_t character_count(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

// A file's control characters must not reach the terminal.
std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return result;
}

std::string clipped_end(std::string_view text, std::size_t size) {
  if (text.size() <= size) return printable(text);
  while (size > 0 && continues_character(text[size])) --size;
  return printable(text.substr(0, size)) + "...";
}

std::string clipped_start(std::string_view text, std::size_t size) {
  if (text.size() <= size) return printable(text);
  while (size > 0 && continues_character(text[text.size() - size])) --size;
  return "..." + printable(text.substr(text.size() - size));
}

// Insertions, deletions, changes and swaps of neighbours each count 1.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

std::string printed(const std::vector<Diagnostic>& diagnostics) {
  std::vector<std::string> texts;
  texts.reserve(diagnostics.size());
  for (const auto& [file, line, column, code, message, excerpt] : diagnostics)
    texts.push_back(formatted("{}:{}:{}: error: {} [{}]\n{}", file, line, column, message, code, excerpt));
  return joined(texts, "\n");
}

}  // namespace

CompileError::CompileError(std::vector<Diagnostic> found)
    : Error(Status::BadInput, printed(found)), diagnostics(std::move(found)) {}

std::int32_t Report::add_file(std::string name, std::string text) {
  files_.push_back({std::move(name), std::move(text)});
  return std::int32_t(files_.size() - 1);
}

Report::Position Report::position_of(Span span) { return {file_of_line(span.line), span.offset}; }

std::string_view Report::text_at(Span span) const {
  return text_of(file_of_line(span.line)).substr(span.offset, span.length);
}

std::string Report::line_from(Span span, std::int32_t line) const {
  const std::int32_t file = file_of_line(line);
  return formatted("line {}{}", line_in_file(line),
                   file == file_of_line(span.line) ? "" : " of " + name_of(file));
}

Diagnostic Report::render(Mistake mistake, Span span, fmt::format_args arguments) const {
  const Entry& entry = table[int(mistake)];
  const auto& [name, text] = files_[file_of_line(span.line)];
  std::string_view before = std::string_view(text).substr(0, span.offset),
                   rest = std::string_view(text).substr(before.size());
  before.remove_prefix(before.rfind('\n') + 1);
  rest = rest.substr(0, rest.find('\n'));

  const std::string lead = clipped_start(before, excerpt_reach);
  const std::size_t marked =
      character_count(rest.substr(0, std::min<std::size_t>(span.length, excerpt_reach)));
  return {name,
          line_in_file(span.line),
          int(character_count(before)) + 1,
          std::string(entry.code),
          clipped_end(formatted_with(entry.message, arguments), longest_message),
          formatted("  {}{}\n  {}^{}", lead, clipped_end(rest, excerpt_reach),
                    std::string(character_count(lead), ' '),
                    std::string(std::max<std::size_t>(marked, 1) - 1, '~'))};
}

void Report::record(Span span, Diagnostic diagnostic) {
  if (std::ranges::count(found_, position_of(span), &Found::position) > 0) return;
  if (std::ssize(found_) >= limits::errors) {
    found_.push_back(
        {{most_source_files, 0}, render(Mistake::ErrorLimit, span, fmt::make_format_args(limits::errors))});
    raise();
  }
  found_.push_back({position_of(span), std::move(diagnostic)});
}

void Report::include(const Report& other, Span span) {
  for (Diagnostic& diagnostic : other.in_order())
    found_.push_back({position_of(span), std::move(diagnostic)});
}

void Report::remark(std::size_t count, std::string_view text) {
  for (std::size_t n = count; n < found_.size(); ++n) found_[n].diagnostic.message += text;
}

std::vector<Diagnostic> Report::in_order() const {
  std::vector<Found> sorted = found_;
  std::ranges::stable_sort(sorted, {}, &Found::position);
  std::vector<Diagnostic> diagnostics(sorted.size());
  std::ranges::transform(sorted, diagnostics.begin(), &Found::diagnostic);
  return diagnostics;
}

void Report::raise() const { throw CompileError(in_order()); }

std::string suggestion(std::string_view word, const std::vector<std::string_view>& candidates) {
  constexpr std::size_t longest_word = 64;
  if (word.size() > longest_word) return "";
  const std::string lowered = lower_case(word);
  std::string_view best;
  std::size_t least = word.size() / 3 + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > word.size() + least || candidate == word) continue;
    const std::size_t distance = edit_distance(lowered, lower_case(candidate));
    if (distance < least || (distance == least && candidate < best)) {
      least = distance;
      best = candidate;
    }
  }
  return best.empty() ? "" : formatted("; did you mean '{}'?", best);
}

}  // namespace gcac::diagnostics
