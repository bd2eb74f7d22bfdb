#include "tools/viewer/session.hpp"

#include <algorithm>
#include <bit>

#include "runtime/render/painter.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/handover.hpp"
#include "runtime/simulation/parameters.hpp"

namespace gcac::viewer {
namespace {

// Short enough that a control answers at once, and long enough that waiting for a GPU costs nothing.
constexpr double slice_seconds = 0.008;
// Observations take at most one part in so many of the time.
constexpr double observation_share = 16;
constexpr std::size_t most_messages = 8;
// No screen shows one generation of so many cells, so they run at full speed.
constexpr std::int64_t least_unpaced_cells = 1 << 24;
constexpr double most_diagram_rows_a_frame = 32;

// Copies of the fields that were loaded, but from no file.
std::vector<run::NamedFile> arrays_of(api::Started& started) {
  const Program& program = started.simulation.program();
  std::vector<bool> is_loaded = started.simulation.state().loaded;
  if (program.plane || !started.setup.resume.empty()) return {};
  for (const run::NamedFile& input : started.setup.inputs)
    if (!run::find_array_parameter(program, input.name))
      is_loaded[run::find_field(program, input.name).index] = false;
  std::vector<run::NamedFile> arrays;
  for (const FieldId field : state_fields(program)) {
    if (!is_loaded[field.index]) continue;
    const std::string title = "the array for " + program[field].name;
    arrays.push_back(
        {run::full_name(program, field), title, nullptr,
         [title, array = started.arrays.copy_to_host(field)] { return run::reader_of(array, title); }});
  }
  return arrays;
}

}  // namespace

Session::Session(Options given) : options(std::move(given)), pace(options.frames_per_second) {}

api::Started& Session::started() const {
  if (handle() == nullptr) throw call_error("no rule is open");
  return *handle()->started;
}

api::Context Session::backend() const {
  if (handle() == nullptr) return options.backend;
  return {simulation().engine().report().backend, handle()->context.device, handle()->context.threads};
}

void Session::catch_up() {
  if (is_held_by_stop_ && !simulation().state().stopped) set_paused(false);
  if (handle() == nullptr || std::exchange(known_calls_, handle()->calls) == handle()->calls) return;
  if (programs == 0) {
    begin_program(true);
    begin_run();
    arrays_ = arrays_of(started());
    if (!options.recorders.empty())
      recording_.emplace(simulation(), std::move(options.recorders), 0, options.last_generation,
                         run::Listener());
  }
  is_observed_ = false;
  ++edition;
  ++revision;
}

void Session::begin_program(bool is_new) {
  const Program& program = simulation().program();
  controls = controls_of(started().program.impl().unit);
  // A guess is made once, or a slider's ends would move with it.
  for (const VariableId id : run::settable_parameters(program))
    if (std::optional<run::Interval>& range = controls[program[id].name].range; !range)
      range = guessed_range(program[id].type, simulation().state()[id][0]);
  const auto is_huge = [&](const Grid& grid) {
    return !grid.is_view && !program.plane &&
           run::cell_count(simulation().state(), grid) >= least_unpaced_cells;
  };
  if (is_new)
    pace.set_speed(options.steps_a_frame.value_or(
        std::ranges::any_of(program.grids, is_huge) ? Pace::unlimited : stated_speed(program).value_or(1)));
  ++programs;
}

void Session::begin_run() {
  slicer_.emplace(simulation().engine().report().pass_steps, slice_seconds);
  pending.clear();
  problem_.clear();
  is_observed_ = false;
  next_observation_ = 0;
  ++edition;
  ++revision;
}

void Session::welcome() {
  if (handle() != nullptr && !std::exchange(is_welcomed_, true) && !options.paused) set_paused(false);
}

void Session::set_paused(bool is_paused) {
  is_welcomed_ = true;
  is_held_by_stop_ = false;
  pace.set_paused(is_paused, now());
  ++revision;
  if (is_paused) return;
  problem_.clear();
  // A change that was made in the pause has its row.
  observe(true);
}

void Session::step_once() {
  is_welcomed_ = true;
  observe(true);
  pace.step_once();
}

void Session::set_parameter(const std::string& name, const std::string& value) {
  const Settings change = run::parse_settings(simulation().program(), {{name, value}});
  const auto [id, bits] = change[0];
  const Control::Effect effect = controls.at(name).effect;
  if (effect != Control::Effect::Resizes) {
    simulation().reconfigure(change);
    is_touched |= simulation().state().generation > 0 || effect == Control::Effect::AtStart;
    is_observed_ = false;
  } else if (bits == simulation().state()[id][0]) {
    pending.erase(name);
  } else {
    pending[name] = typed_text(simulation().program()[id].type, bits);
  }
  ++edition;
  ++revision;
}

Successor Session::reset(std::optional<std::int64_t> seed) const {
  std::vector<run::NamedFile> arrays = arrays_;
  // An edit may have removed their fields.
  std::erase_if(arrays, [&](const run::NamedFile& array) {
    return failure_of([&] { run::find_field(simulation().program(), array.name); }).has_value();
  });
  return reset_of(started(), {pending.begin(), pending.end()}, arrays, seed);
}

void Session::adopt(Successor::Kind kind, std::unique_ptr<api::Started> next) {
  using enum Successor::Kind;
  bool goes_on = false;
  if (kind == Edit) {
    const Program& edited = next->simulation.program();
    std::vector<std::string> fresh;
    for (const FieldId field : run::hand_over_cells(simulation(), next->simulation))
      fresh.push_back(run::short_name(edited, field));
    goes_on = fresh.size() < state_fields(edited).size();
    if (!fresh.empty())
      tell(goes_on ? "These start from `init`: " + joined(fresh, ", ")
                   : "No field fits the old cells, so the run starts again.");
  }
  if (recording_) {
    const std::optional<Error> failure = failure_of([&] { end_recording(); });
    tell(failure ? failure->what() : "The first run's files are complete. Later runs are not recorded.");
  }
  diagram_.reset();
  options.last_generation = run::never;
  if (handle() == nullptr)
    options.simulation = std::make_shared<api::Simulation::Impl>(std::move(next), options.backend);
  else
    api::discard(std::exchange(handle()->started, std::move(next)));
  if (!goes_on) series = {};
  is_touched = goes_on;
  if (kind != Reset) {
    is_edited = kind == Edit;
    begin_program(kind == Shipped);
  }
  begin_run();
  if (kind == Shipped) {
    arrays_.clear();
    set_paused(true);
    is_welcomed_ = false;
  }
  observe(true);
}

void Session::note_painting() {
  simulation().state().stopped = false;
  is_touched = true;
  is_observed_ = false;
  ++revision;
}

void Session::take_slice() {
  Simulation& run = simulation();
  const State& state = run.state();
  std::int64_t steps = std::min({pace.steps_due(now()), slicer_->steps(),
                                 std::min(options.last_generation, max_generation) - state.generation});
  if (pace.is_ahead(now())) return;
  if (diagram_ && pace.speed() != Pace::unlimited)
    steps = std::min(steps, std::int64_t(std::ceil(pace.speed() / most_diagram_rows_a_frame)));
  // HashLife remembers leaps of a power of two.
  if (run.program().plane)
    steps = std::int64_t(std::bit_floor(std::uint64_t(std::max<std::int64_t>(steps, 0))));
  const std::int64_t wanted = steps, first = state.generation;
  if (recording_) steps = recording_->steps_due(steps);
  const Stopwatch watch;
  try {
    run.advance(first + steps);
    run.engine().finish();
  } catch (const std::exception&) {
    // The grids are of no generation, and must not replace a checkpoint.
    if (recording_) recording_->abandon();
    recording_.reset();
    throw;
  }
  const std::int64_t taken = state.generation - first;
  // A leap's time says little of a longer one's.
  if (taken > 0)
    slicer_->learn(taken,
                   run.program().plane ? std::max(watch.seconds(), slice_seconds / 2) : watch.seconds());
  if (recording_) recording_->report({});
  is_observed_ &= taken == 0;
  if (run.failure()) fail(run.failure()->error.what());
  if (diagram_) diagram_->record(run);
  if (pace.took(taken, now())) {
    ++revision;
    observe(pace.is_ahead(now()));
  }
  const bool is_at_last = state.generation >= std::min(options.last_generation, max_generation);
  if (is_at_last) options.last_generation = run::never;
  if (is_at_last || state.stopped) {
    const bool was_playing = !pace.is_paused();
    set_paused(true);
    is_held_by_stop_ = was_playing && !is_at_last;
  }
  if (is_at_last || state.stopped || run.failure() || (wanted > 0 && steps == 0)) end_recording();
}

void Session::observe(bool needed) {
  if (is_observed_ || (!needed && now() < next_observation_)) return;
  is_observed_ = true;
  const Stopwatch watch;
  series.add(columns_of(simulation().program(), simulation().state()), simulation().observe());
  next_observation_ = now() + observation_share * watch.seconds();
  // While it runs, the next frame tells the page.
  if (pace.is_paused()) ++revision;
}

void Session::end_recording() {
  if (!recording_) return;
  const std::optional<Error> failure = failure_of([&] { recording_->end(); });
  recording_.reset();
  if (failure) throw Error(*failure);
}

void Session::fail(const std::string& reason) {
  set_paused(true);
  if (std::exchange(problem_, reason) != reason) options.tell(reason);
}

void Session::tell(const std::string& line) {
  options.tell(line);
  messages_.emplace_back(++revision, line);
  if (messages_.size() > most_messages) messages_.pop_front();
}

Json Session::status() const {
  const State& state = simulation().state();
  return {{"revision", revision},       {"edition", edition},    {"generation", state.generation},
          {"paused", pace.is_paused()}, {"speed", pace.speed()}, {"rate", pace.steps_a_second()},
          {"stopped", state.stopped},   {"problem", problem_},   {"messages", messages_}};
}

Answer Session::frame(const FrameQuery& query) {
  const Stopwatch watch;
  Json all = status();
  const auto samples = std::make_shared<Samples>();
  run::Coloring coloring = run::Coloring::Direct;
  // The page must hear of an edit that has taken its subject away.
  const std::optional<Error> failure = failure_of([&] {
    const Program& program = simulation().program();
    const run::Subject subject = run::find_subject(program, query.subject);
    coloring = coloring_for(program, subject, query);
    if (!Diagram::suits(program, subject)) {
      diagram_.reset();
      *samples = live_samples(simulation(), subject, coloring, query.cells, query.shrink);
      return;
    }
    if (!diagram_ || !diagram_->is_of(subject, coloring)) diagram_.emplace(subject, coloring);
    *samples = diagram_->samples(simulation(), query);
  });
  pace.drew_frame(watch.seconds(), now());
  if (failure) all["pictureProblem"] = failure->what();
  return [all, samples, coloring, query] { return frame_response(all, *samples, coloring, query); };
}

}  // namespace gcac::viewer
