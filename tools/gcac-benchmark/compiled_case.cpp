#include "tools/gcac-benchmark/compiled_case.hpp"

#include <algorithm>

#include "compiler/codegen/compile.hpp"
#include "compiler/interp/interpreter.hpp"
#include "compiler/notation/notation.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/engine/field_store.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/run/parameters.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac/shipped_rules.hpp"

namespace gcac::benchmark {

CompiledCase::CompiledCase(RuleCase task, const Device& device) : task_(std::move(task)) {
  const auto shipped = std::ranges::find(shipped_rule_files(), task_.rule, shipped_name);
  const std::string text = shipped != shipped_rule_files().end()
                               ? std::string(shipped->text)
                               : notation::translate_rule(task_.rule, {}).text;
  unit_ = sema::analyze({task_.rule, text}, {.boundaries = task_.boundaries});
  image_ = std::async(std::launch::async, [this, target = device.target(), sm = device.sm()] {
    module_ = codegen::compile(unit_, target, task_.only_general);
    const strategy::Schedule schedule = strategy::choose(unit_, target, task_.only_general)[0];
    for (RuleId rule{0}; rule.index < std::ssize(schedule.rules); ++rule.index)
      if (schedule.rules[rule.index].in_step) in_step_.push_back(rule);
    for (const strategy::StripChain* chain : schedule.chains<strategy::StripChain>()) {
      gates_ += chain->inner.count(strategy::Node::Kind::Gate);
      operations_ += chain->inner.count(strategy::Node::Kind::Operation);
    }
    Simulation reference(unit_.program, state_at(checked_size()),
                         [&](const State& state) { return interp::make_interpreter(unit_, state); });
    expected_ = checked_cells(reference);
    const std::string& source = module_.plans[0].source;
    return target == Target::Cuda ? jit::compile_cuda(source, sm).image : jit::compile_cpp(source);
  });
}

// Small, but it takes the same kernels.
Size CompiledCase::checked_size() const {
  const Size& size = task_.size;
  if (size.size() == 1) return {4096};
  if (size.size() == 3) return {20, 18, 16};
  return size[0] <= 256 ? Size{size[0], 24} : Size{size[0] % 128 == 0 ? 128 : 130, 140};
}

std::vector<std::byte> CompiledCase::checked_cells(Simulation& simulation) const {
  simulation.initialise();
  simulation.advance(9);
  std::vector<std::byte> cells;
  for (const FieldId id : unit_.program.grids[0].fields) {
    const Field& field = unit_.program[id];
    const std::size_t start = cells.size();
    cells.resize(start + element_count(checked_size()) * field.length() * field.type.bytes());
    simulation.read(id, 0, std::span(cells).subspan(start));
  }
  return cells;
}

void CompiledCase::check(const std::shared_ptr<Device>& device) const {
  Simulation compiled = simulation_at(checked_size(), device);
  verify(checked_cells(compiled) == expected_, task_.title);
}

double CompiledCase::seconds(const std::shared_ptr<Device>& device) const {
  if (device->target() == Target::Cpu) return median_seconds_on(*device, steps_on(device));
  std::vector<double> times;
  // The first round warms up.
  for (int round = 0; round < 4; ++round) {
    Simulation simulation = simulation_at(task_.size, device);
    simulation.initialise();
    simulation.engine().finish();
    const Stopwatch watch;
    simulation.advance(task_.measure == Measure::MillisecondsToStop ? max_generation : task_.steps);
    simulation.engine().finish();
    if (round > 0) times.push_back(watch.seconds());
  }
  std::ranges::sort(times);
  return times[1];
}

std::function<void()> CompiledCase::steps_on(const std::shared_ptr<Device>& device) const {
  const std::shared_ptr<Simulation> simulation(new Simulation(simulation_at(task_.size, device)));
  const auto advance = [simulation](std::int64_t steps) {
    simulation->advance(simulation->state().generation + steps);
    simulation->engine().finish();
  };
  simulation->initialise();
  advance(2);
  return [advance, steps = task_.steps] { advance(steps); };
}

double CompiledCase::figure(double seconds) const {
  if (task_.measure == Measure::MillisecondsToStop) return 1e3 * seconds;
  if (task_.measure == Measure::MicrosecondsAStep) return 1e6 * seconds / double(task_.steps);
  return double(element_count(task_.size)) * double(task_.steps) / seconds;
}

Row CompiledCase::row(double seconds, const Ceilings& ceilings, Textbook* textbook) const {
  std::vector<std::string> extents;
  extents.reserve(task_.size.size());
  for (const std::int64_t extent : task_.size) extents.push_back(std::to_string(extent));
  constexpr const char* units[] = {"cells/s", "us", "ms"};
  const double of_textbook = textbook != nullptr ? textbook->seconds(task_.rule, task_.size) : 0;
  return {formatted("{} {}", task_.title, joined(extents, "x")),
          joined(module_.plans[0].strategies, ", "),
          figure(seconds),
          units[int(task_.measure)],
          of_textbook > 0 ? figure(of_textbook * double(std::max<std::int64_t>(task_.steps, 1))) : 0,
          ceiling(ceilings),
          {{"target", task_.target}}};
}

State CompiledCase::state_at(const Size& size) const {
  constexpr const char* names[] = {"width", "height", "depth"};
  std::vector<run::Assignment> extents;
  extents.reserve(size.size());
  for (std::size_t axis = 0; axis < size.size(); ++axis)
    extents.emplace_back(names[axis], std::to_string(size[axis]));
  return configure(unit_.program, run::parse_settings(unit_.program, extents), 0);
}

Simulation CompiledCase::simulation_at(const Size& size, const std::shared_ptr<Device>& device) const {
  return {unit_.program, state_at(size), [&](const State& state) {
            return make_engine(
                module_, device, [this](std::size_t) { return image_.get(); }, state);
          }};
}

// What one launch reads and writes.
double CompiledCase::bytes_of(const Kernel& kernel) const {
  Coordinates extents = {1, 1, 1};
  std::ranges::copy(task_.size, extents.begin());
  double bytes = 0;
  for (const auto [kind, target] : kernel.arguments) {
    if (kind != Argument::Kind::Input && kind != Argument::Kind::Output) continue;
    const Footprint footprint(unit_.program.fields[target], module_.plans[0].storage[target],
                              shape_of(extents));
    bytes += double(footprint.layers * footprint.layer_bytes);
  }
  return bytes;
}

// The lower of what memory allows, at the steps that a pass takes, and what the step's own gates or
// operations do. Draws, shifts and halos count as free. A job that stops by itself is held against a single
// pass.
Figure CompiledCase::ceiling(const Ceilings& ceilings) const {
  const Plan& plan = module_.plans[0];
  const auto steps = double(task_.steps), cells = double(element_count(task_.size));
  if (task_.measure == Measure::MillisecondsToStop)
    return {"one copy", figure(bytes_of(plan.chains.at(0).passes[0]) / ceilings.bytes)};
  double bytes = 0;
  for (const Chain& chain : plan.chains) bytes += bytes_of(chain.passes[0]) / chain.passes[0].steps;
  for (const RuleId id : in_step_)
    if (const RulePlan& rule = plan.rules[id.index]; rule.chain < 0) {
      const bool is_blocked = module_.target == Target::Cpu && rule.locality;
      bytes += bytes_of(rule.kernels.at(0)) / (is_blocked ? cpu::Wavefront::deepest : 1);
    }
  // Such a small grid stays in the cache.
  if (task_.measure == Measure::MicrosecondsAStep) bytes = 0;
  const std::pair<double, std::string_view> limits[] = {
      {bytes / ceilings.bytes, "copy"},
      {cells / 32 * gates_ / ceilings.gates, "logic"},
      {cells * operations_ / ceilings.multiply_adds, "arithmetic"}};
  const auto& [seconds, name] = *std::ranges::max_element(limits);
  return {name, figure(steps * seconds)};
}

std::vector<std::unique_ptr<CompiledCase>> prepare_cases(const std::vector<RuleCase>& cases,
                                                         const std::shared_ptr<Device>& device) {
  std::vector<std::unique_ptr<CompiledCase>> compiled;
  compiled.reserve(cases.size());
  for (const RuleCase& task : cases) compiled.push_back(std::make_unique<CompiledCase>(task, *device));
  for (const auto& one : compiled) {
    one->wait();
    one->check(device);
  }
  return compiled;
}

}  // namespace gcac::benchmark
