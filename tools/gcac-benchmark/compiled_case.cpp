#include "tools/gcac-benchmark/compiled_case.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "compiler/codegen/compile.hpp"
#include "compiler/driver/shipped_rules.hpp"
#include "compiler/interp/interpreter.hpp"
#include "compiler/notation/notation.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/engine/field_store.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::benchmark {
namespace {

std::string text_of(const RuleCase& task) {
  if (!task.text.empty()) return std::string(task.text);
  const EmbeddedFile* const shipped = shipped_file(task.rule);
  return shipped != nullptr ? std::string(shipped->text) : notation::translate_rule(task.rule, {}).text;
}

}  // namespace

State state_at(const Program& program, const Size& size, std::vector<run::Assignment> parameters) {
  for (std::size_t axis = 0; axis < size.size(); ++axis)
    parameters.emplace_back(extent_names[axis], std::to_string(size[axis]));
  return configure(program, run::parse_settings(program, parameters), 0);
}

CompiledCase::CompiledCase(RuleCase task, const Device& device) : task_(std::move(task)) {
  unit_ = sema::analyze({task_.rule, text_of(task_)}, {.boundaries = task_.boundaries});
  image_ = std::async(std::launch::async, [this, target = device.target(), sm = device.sm()] {
    const Stopwatch watch;
    module_ = codegen::compile(unit_, target, task_.only_general);
    std::string image = image_of(module_.plans[0].source, target, sm);
    compile_seconds_ = watch.seconds();
    const strategy::Schedule schedule = codegen::schedule(unit_, target, task_.only_general).schedules[0];
    for (RuleId rule{0}; rule.index < std::ssize(schedule.rules); ++rule.index)
      if (schedule.rules[rule.index].in_step) in_step_.push_back(rule);
    for (const strategy::StripChain* chain : schedule.chains<strategy::StripChain>()) {
      gates_ += chain->inner.count(strategy::Node::Kind::Gate);
      operations_ += chain->inner.count(strategy::Node::Kind::Operation);
    }
    Simulation reference(unit_.program, state_at(unit_.program, checked_size()),
                         [&](const State& state) { return interp::make_interpreter(unit_, state); });
    expected_ = checked_cells(reference);
    return image;
  });
}

// Small, but it takes the same kernels.
Size CompiledCase::checked_size() const {
  if (!task_.checked_size.empty()) return task_.checked_size;
  const Size& size = task_.size;
  if (size.size() == 1) return {4096};
  if (size.size() == 3) return {20, 18, 16};
  return size[0] <= 256 ? Size{size[0], 24} : Size{size[0] % 128 == 0 ? 128 : 130, 140};
}

std::vector<std::byte> CompiledCase::checked_cells(Simulation& simulation) const {
  simulation.initialise();
  simulation.advance(9);
  std::vector<std::byte> cells;
  for (const Grid& grid : unit_.program.grids) {
    if (grid.is_view) continue;
    const auto [width, height, depth] = simulation.state().extents(grid);
    for (const FieldId id : grid.fields) {
      const Field& field = unit_.program[id];
      const std::size_t start = cells.size();
      cells.resize(start + width * height * depth * field.cell_bytes());
      simulation.read(id, 0, std::span(cells).subspan(start));
    }
  }
  return cells;
}

void CompiledCase::check(const std::shared_ptr<Device>& device) const {
  Simulation compiled = simulation_at(checked_size(), device);
  verify(checked_cells(compiled) == expected_, task_.title);
}

double CompiledCase::seconds(const std::shared_ptr<Device>& device) const {
  if (device->target() == Target::Cpu) return median_seconds_on(*device, steps_on(device));
  return median_of(3, [&] {
    Simulation simulation = simulation_at(task_.size, device);
    simulation.initialise();
    simulation.engine().finish();
    const Stopwatch watch;
    simulation.advance(task_.measure == Measure::MillisecondsToStop ? max_generation : task_.steps);
    simulation.engine().finish();
    return watch.seconds();
  });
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

std::string CompiledCase::title() const {
  std::vector<std::string> extents;
  extents.reserve(task_.size.size());
  for (const std::int64_t extent : task_.size) extents.push_back(std::to_string(extent));
  return formatted("{} {}", task_.title, joined(extents, "x"));
}

Row CompiledCase::row(double seconds, const Ceilings& ceilings, Textbook* textbook) const {
  constexpr const char* units[] = {"cells/s", "us", "ms"};
  const double of_textbook = textbook != nullptr ? textbook->seconds(task_.rule, task_.size) : 0;
  return {title(),
          joined(module_.plans[0].strategies, ", "),
          figure(seconds),
          units[int(task_.measure)],
          of_textbook > 0 ? figure(of_textbook * double(std::max<std::int64_t>(task_.steps, 1))) : 0,
          ceiling(ceilings),
          {{"target", task_.target}}};
}

Row CompiledCase::row_by_time(const std::shared_ptr<Device>& device) const {
  constexpr double least_seconds = 0.1;
  Simulation simulation = simulation_at(task_.size, device);
  simulation.initialise();
  std::int64_t steps = 8;
  const auto seconds_of_steps = [&] {
    const Stopwatch watch;
    simulation.advance(simulation.state().generation + steps);
    simulation.engine().finish();
    if (simulation.state().stopped) throw Error(Status::Bug, formatted("error: {} stopped early", title()));
    return watch.seconds();
  };
  // The first steps touch the memory and load the kernels.
  seconds_of_steps();
  std::array<double, 3> times;
  while ((times[0] = seconds_of_steps()) < least_seconds)
    steps *= std::int64_t(std::min(std::ceil(1.1 * least_seconds / times[0]), 64.0));
  std::generate(times.begin() + 1, times.end(), seconds_of_steps);
  std::ranges::sort(times);
  return {.work = title(),
          .implementation = joined(module_.plans[0].strategies, ", "),
          .value = double(element_count(task_.size)) * double(steps) / times[1],
          .unit = "cells/s",
          .others = {{"target", task_.target}},
          .remark = formatted("compiled in {:.1f} s", compile_seconds_)};
}

Simulation CompiledCase::simulation_at(const Size& size, const std::shared_ptr<Device>& device) const {
  const auto images = [this, sm = device->sm()](std::size_t plan) {
    return plan == 0 ? image_.get() : image_of(module_.plans[plan].source, module_.target, sm);
  };
  // The figures are of the kernels, so no tile is left out.
  return {module_.program, state_at(module_.program, size), [&](const State& state) {
            return make_engine(module_, device, images, state, nullptr, IdlePolicy::never());
          }};
}

// What one launch reads and writes.
double CompiledCase::bytes_of(const Kernel& kernel) const {
  Coordinates extents = {1, 1, 1};
  std::ranges::copy(task_.size, extents.begin());
  double bytes = 0;
  for (const auto [kind, target] : kernel.arguments) {
    if (kind != Argument::Kind::Input && kind != Argument::Kind::Output) continue;
    const Footprint footprint(module_.program.fields[target], module_.plans[0].storage[target],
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
  // No more at once than there are CPUs, so that each one's compile time is its own.
  const auto most_at_once = std::size_t(open_cpu(0)->processors());
  const auto is_busy = [](const auto& one) { return one->is_compiling(); };
  for (const RuleCase& task : cases) {
    while (std::size_t(std::ranges::count_if(compiled, is_busy)) >= most_at_once)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    compiled.push_back(std::make_unique<CompiledCase>(task, *device));
  }
  for (const auto& one : compiled) {
    one->wait();
    one->check(device);
  }
  return compiled;
}

}  // namespace gcac::benchmark
