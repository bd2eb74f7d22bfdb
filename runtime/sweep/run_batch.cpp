#include "runtime/sweep/run_batch.hpp"

#include <algorithm>

#include "runtime/simulation/slicer.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::run {
namespace {

constexpr std::int64_t most_rows_in_slice = 1 << 18;

}  // namespace

void RunBatch::attempt(std::size_t run, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    failures_.emplace(run, std::current_exception());
  }
}

void RunBatch::add(const std::function<std::unique_ptr<SingleRun>()>& make_run,
                   const EngineFactory& make_engine, const Listener& listener,
                   std::function<void(const RunSummary&)> on_end) {
  if (!failures_.empty()) return;
  attempt(entries_.size(), [&] {
    std::unique_ptr<SingleRun> run = make_run();
    run->begin(make_engine, listener);
    BatchKernel::Member member = kernel_.admit(run->simulation(), every_, run->last_generation());
    entries_.push_back({entries_.size(), std::move(run), std::move(member), std::move(on_end)});
  });
}

// A forecast knows nothing of loops in control code, so it is trusted only so far.
double RunBatch::steps_of_first_slice() const {
  constexpr double steps = 256;
  std::vector<Forecast> forecasts;
  for (const Entry& entry : entries_) forecasts.push_back(entry.member.step.times(steps));
  const double seconds = share_out(forecasts, kernel_.device().processors()).seconds;
  // A card that drives a display may have a 32nd of the forecast's speed in f64.
  const double caution = kernel_.device().has_watchdog() ? 64 : 2;
  return steps * Slicer::slice_seconds / std::max(caution * seconds, Slicer::slice_seconds);
}

// Ends the runs that have no steps left.
std::vector<BatchKernel::Member*> RunBatch::members_due(std::int64_t most_steps) {
  if (every_ > 0 && most_steps / every_ * std::ssize(entries_) > most_rows_in_slice)
    most_steps = every_ * std::max<std::int64_t>(most_rows_in_slice / std::ssize(entries_), 1);
  std::vector<BatchKernel::Member*> due;
  entries_.remove_if([&](Entry& entry) {
    entry.member.steps = 0;
    attempt(entry.number, [&] {
      entry.member.steps = entry.run->recording().steps_due(most_steps);
      if (entry.member.steps == 0) entry.on_end(entry.run->end());
    });
    if (entry.member.steps > 0) due.push_back(&entry.member);
    return entry.member.steps == 0;
  });
  return due;
}

// Returns its seconds.
double RunBatch::advance(std::span<BatchKernel::Member* const> members) {
  const Supervisor::Activity stepping = supervisor_.stepping([this] {
    std::string advice;
    for (const Entry& entry : entries_) advice = std::max(advice, entry.run->recording().abandon());
    return advice;
  });
  const Stopwatch watch;
  most_at_once_ = std::max(most_at_once_, kernel_.advance(members));
  return watch.seconds();
}

void RunBatch::perform() {
  Slicer slicer(1);
  slicer.expect(steps_of_first_slice());
  for (auto members = members_due(slicer.steps()); !members.empty(); members = members_due(slicer.steps())) {
    const double seconds = advance(members);
    run_seconds_ += seconds;
    slicer.learn(std::ranges::max(members, {}, &BatchKernel::Member::steps)->steps, seconds);
    for (Entry& entry : entries_) entry.run->recording().report(entry.member.rows);
  }
  if (!failures_.empty()) std::rethrow_exception(failures_.begin()->second);
}

}  // namespace gcac::run
