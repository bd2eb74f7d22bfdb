#include "tools/gcac/runner/report.hpp"

#include <utility>

#include "runtime/support/format.hpp"
#include "runtime/support/words.hpp"
#include "tools/gcac/options/console.hpp"

namespace gcac::run {

Report::Report(std::vector<Column> observed, const std::vector<std::string>& header, double total_steps,
               Style style)
    : observed_(std::move(observed)),
      style_(style),
      header_(joined(header, ",") + "\n"),
      progress_("steps", total_steps) {}

void Report::add_rows(std::int64_t run, const std::vector<std::string>& leading_values,
                      const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) {
    for (const std::string& value : leading_values) text.append(csv_cell(value)).push_back(',');
    text.append(csv_line(observed_, row)).push_back('\n');
  }
  const std::scoped_lock lock(mutex_);
  pending_[run].text += text;
  print_ready();
}

void Report::add_steps(std::int64_t steps) {
  const std::scoped_lock lock(mutex_);
  steps_done_ += double(steps);
  if (style_.shows_progress) progress_.show(steps_done_);
}

void Report::end_run(std::int64_t run) {
  const std::scoped_lock lock(mutex_);
  pending_[run].ended = true;
  print_ready();
}

void Report::close() {
  progress_.clear();
  for (auto& [run, pending] : pending_) print_rows(pending.text);
}

void Report::print_ready() {
  while (!style_.holds_rows) {
    Pending& pending = pending_[current_run_];
    print_rows(pending.text);
    if (!pending.ended) return;
    pending_.erase(current_run_++);
  }
}

void Report::print_rows(std::string& text) {
  if (text.empty() || failure_) return;
  progress_.clear();
  failure_ = failure_of([&] { print(std::exchange(header_, "") + std::exchange(text, "")); });
  if (failure_) console().interrupt();
}

}  // namespace gcac::run
