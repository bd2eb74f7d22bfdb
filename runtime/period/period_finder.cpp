#include "runtime/period/period_finder.hpp"

#include <utility>

#include "runtime/cpu/memory.hpp"

namespace gcac::run {
namespace {

constexpr std::size_t long_history = 1 << 20;
constexpr double bytes_a_generation = 80;

std::int64_t checked_cycle(const Program& program) {
  const StepClock& clock = program.step_clock;
  if (clock.draw_line != 0)
    throw call_error("this run has no period to find: the step draws random numbers, at {}",
                     program.place(std::int32_t(clock.draw_line)));
  if (clock.time_line != 0)
    throw call_error(
        "this run has no period to find: the step depends on the generation, at {}, other than through a "
        "remainder by a constant, as in `generation % 2`",
        program.place(std::int32_t(clock.time_line)));
  return clock.cycle;
}

}  // namespace

PeriodFinder::PeriodFinder(const Program& program)
    : program_(program),
      cycle_(checked_cycle(program)),
      rank_(state_fields(program).empty() ? 0 : program.grids[0].rank),
      recurrence_(program.plane ? plane_recurrence(program) : grid_recurrence()) {}

std::vector<Column> PeriodFinder::columns_after(std::vector<Column> observed) const {
  std::vector<Column> own = {{"period"}, {"settled"}};
  const auto add_by_axis = [&](const std::array<const char*, 3>& names) {
    for (int axis = 0; axis < rank_; ++axis) own.push_back({names[axis]});
  };
  add_by_axis({"dx", "dy", "dz"});
  own.push_back({"escaping"});
  add_by_axis({"box_x", "box_y", "box_z"});
  add_by_axis({"box_width", "box_height", "box_depth"});
  for (Column& column : observed)
    if (std::ranges::count(own, column.name, &Column::name) > 0) column.name.insert(0, "observe.");
  observed.insert(observed.end(), own.begin(), own.end());
  return observed;
}

std::vector<Row> PeriodFinder::completed(std::vector<Row> rows, Simulation& simulation) {
  for (Row& row : rows) {
    ensure(row.generation == simulation.state().generation, "the search for a period takes single steps");
    look(simulation);
    const plane::Box box = recurrence_->live_box(simulation);
    row.values.insert(row.values.end(), {period_, settled_});
    for (int axis = 0; axis < rank_; ++axis) row.values.push_back(motion_.displacement[axis]);
    row.values.push_back(motion_.escaping);
    for (int axis = 0; axis < rank_; ++axis) row.values.push_back(box.low[axis]);
    for (int axis = 0; axis < rank_; ++axis) row.values.push_back(box.length(axis));
  }
  return rows;
}

std::int64_t PeriodFinder::look(Simulation& simulation) {
  const std::int64_t generation = simulation.state().generation;
  if (history_.empty()) first_generation_ = generation;
  if (generation == first_generation_ + std::ssize(history_)) examine(simulation);
  return generation + 1;
}

// All but the cells that has a say in the future.
std::vector<Bits> PeriodFinder::other_state(const State& state) const {
  std::vector<Bits> values = {state.generation % cycle_, Bits(state.stopped)};
  for (VariableId id{0}; id.index < std::ssize(program_.variables); ++id.index)
    if (program_[id].kind == Variable::Kind::Central)
      values.insert(values.end(), state[id].begin(), state[id].end());
  return values;
}

void PeriodFinder::examine(Simulation& simulation) {
  const std::int64_t now = std::ssize(history_);
  if (history_.size() >= long_history && history_.size() == history_.capacity())
    cpu::require_memory(bytes_a_generation * double(now), "a longer search for the period");
  std::vector<Bits> others = other_state(simulation.state());
  Fingerprint print = recurrence_->read(simulation);
  for (const Bits value : others) print = {mixed(print.whole, value), mixed(print.parts, value)};
  history_.push_back(print);
  const std::int64_t since = now - std::exchange(last_seen_.try_emplace(print.parts, now).first->second, now);
  if (since == 0) {
    trial_.reset();
    return recurrence_->forget();
  }
  if (trial_ && print.parts == history_[trial_->first].parts && others == trial_->others)
    if (const std::optional<Motion> motion = recurrence_->compare(simulation)) {
      motion_ = *motion;
      period_ = now - trial_->first;
      settled_ = first_generation_ + start_of_cycle();
      return;
    }
  if (trial_ && now < trial_->last) return;
  // The true period may be a multiple of the fingerprints', so each trial that fails has a longer one after
  // it.
  const std::int64_t length = std::max(since, trial_ ? 2 * (trial_->last - trial_->first) : 0);
  trial_ = {now, now + length, std::move(others)};
  recurrence_->keep(simulation);
}

std::int64_t PeriodFinder::start_of_cycle() const {
  const auto hash = motion_.escaping == 0 ? &Fingerprint::whole : &Fingerprint::parts;
  std::int64_t start = std::ssize(history_) - 1 - period_;
  while (start > 0 && history_[start - 1].*hash == history_[start - 1 + period_].*hash) --start;
  return start;
}

}  // namespace gcac::run
