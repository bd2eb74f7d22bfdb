#include "runtime/engine/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/engine/workspace.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac {
namespace {

constexpr double cycles_a_second = 1.7e9, operations_a_second = 1.5e13, bytes_a_second = 2.5e12;
constexpr double launch_seconds = 4e-6, round_trip_seconds = 10e-6, cached_bytes = 32e6;
constexpr double barrier_cycles = 100, near_load_cycles = 50, far_load_cycles = 300;
// To send a batch off and have it back, and the host's work for each of its runs.
constexpr double batch_seconds = 30e-6, member_seconds = 1e-6;
// The batch kernel's estimate is less sure than that of launches, so it is raised by these, most for a single
// run.
constexpr double doubt_of_many = 1.25, doubt_of_one = 1.75;

}  // namespace

double shared_bytes_needed(const Program& program, const Plan& plan, const State& state) {
  const BatchPlan& batch = plan.batch.value();
  double bytes = 0;
  for (const FieldId id : batch.fields) {
    const Footprint footprint(program[id], plan.storage[id.index],
                              shape_of(state.extents(program[program[id].grid])));
    const auto copies =
        1 + std::ranges::count(batch.kernel.arguments, Argument{Argument::Kind::Output, id.index});
    bytes += double(copies) * 16 * std::ceil(double(footprint.layers) * double(footprint.layer_bytes) / 16);
  }
  return bytes;
}

StepModel::StepModel(const Module& module, const Plan& plan, const State& state, std::int64_t every,
                     int shared_bytes)
    : module_(module),
      plan_(plan),
      state_(state),
      shared_bytes_(shared_bytes),
      shared_bytes_needed_(shared_bytes_needed(module.program, plan, state)),
      steps_unbroken_(every > 0 ? double(every) : 1e9) {
  const auto add_calls = [&](const Code& code, double share) {
    for (const Instruction& instruction : code.instructions) {
      if (instruction.op == Op::Load) reads_ += share;
      if (instruction.op == Op::Load) steps_unbroken_ = std::min(steps_unbroken_, 1 / share);
      if (instruction.op != Op::Foreach && instruction.op != Op::Fold) continue;
      const RulePlan& rule = plan.rules[instruction.target];
      const Chain* chain = rule.chain >= 0 ? &plan.chains[rule.chain] : nullptr;
      if (chain != nullptr ? chain->rules.back() != instruction.rule() : rule.kernels.empty()) continue;
      if (instruction.op == Op::Fold) steps_unbroken_ = std::min(steps_unbroken_, 1 / share);
      calls_.push_back({&rule, chain, share});
    }
  };
  add_calls(module.program.step, 1);
  if (every > 0) add_calls(module.program.observe, 1 / double(every));
}

StepModel::Turns StepModel::turns_of(const Call& call, int warps) const {
  const RulePlan& rule = *call.rule;
  const Grid& grid = module_.program[rule.grid];
  const prelude::Job job = block_job(module_.program, plan_, rule, shape_of(state_.extents(grid)), warps);
  const auto rounds = double(divide_up(job.warps, warps));
  if (const Chain* chain = chain_in_block(plan_, rule))
    return {rounds * (job.strip_rows + chain->strips()->span),
            20 + chain->cost * chain->strips()->unit * chain->strips()->single_tile.rows};
  // Most warps of a small grid have a cell at its edge, and so diverge into both forms of the rule.
  return {rounds * double(rule.kernels.size()), 50 + 2 * rule.cost * rule.cells_per_thread};
}

// What is left for fields, beside the head of the record, in each of the blocks that run at once.
double StepModel::shared_bytes(int warps, double blocks) const {
  const BatchPlan& batch = plan_.batch.value();
  const std::size_t head =
      sizeof(prelude::Job) * (batch.kernel.arguments.size() + batch.rules.size()) +
      sizeof(Bits) * (batch.kernel.step_words + batch.fields.size() + batch.variables.size());
  return shared_bytes_ / std::min(blocks, batch.most_threads / 32.0 / warps) - double(head) - 2048;
}

// A multiprocessor's time for so many blocks. It has four schedulers, and one warp cannot keep one busy.
double StepModel::block_seconds(int warps, double blocks) const {
  const double waves = std::ceil(blocks * warps * 32 / plan_.batch->most_threads);
  const double load_cycles =
      shared_bytes_needed_ <= shared_bytes(warps, blocks) ? near_load_cycles : far_load_cycles;
  double cycles = 0;
  for (const Call& call : calls_) {
    const auto [count, instructions] = turns_of(call, warps);
    const double waiting = barrier_cycles + count * (load_cycles + 2 * instructions);
    cycles += call.share * (waves * waiting + count * instructions * blocks * warps / 4);
  }
  return cycles / cycles_a_second;
}

double StepModel::launched_seconds(const Call& call) const {
  const Grid& grid = module_.program[call.rule->grid];
  const prelude::Shape shape = shape_of(state_.extents(grid));
  const double cells = double(shape.width) * double(shape.rows);
  const Turns spread = turns_of(call, 1 << 16);
  const double latency = 3 * spread.count * spread.instructions / cycles_a_second;
  if (call.chain == nullptr) {
    const bool waits = call.rule->fold != RulePlan::Fold::None && !module_.step_ahead;
    return std::max(launch_seconds * double(call.rule->kernels.size()),
                    latency + cells * call.rule->cost / operations_a_second) +
           (waits ? round_trip_seconds : 0);
  }
  const Chain& chain = *call.chain;
  // A launch takes several steps only of a chain that is the whole step.
  const bool is_alone = std::ranges::count(calls_, 1.0, &Call::share) == 1;
  const double together = is_alone ? steps_unbroken_ : 1;
  if (const StripPlan* strips = chain.strips();
      strips != nullptr && resident_dispatch(*strips, module_.program[strips->grid], shape))
    return std::max(launch_seconds / together, block_seconds(plan_.batch->most_threads / 32, 1) / 2);
  return std::max(launch_seconds / std::min<double>(together, chain.passes[0].steps),
                  latency + cells * chain.cost / operations_a_second);
}

Forecast StepModel::forecast() const {
  constexpr double crowd = 16;
  Forecast result{HUGE_VAL, HUGE_VAL, reads_ * (module_.step_ahead ? launch_seconds : round_trip_seconds)};
  for (int warps = 1; warps * 32 <= plan_.batch->most_threads; warps *= 2) {
    result.alone = std::min(result.alone, block_seconds(warps, 1));
    result.crowded = std::min(result.crowded, block_seconds(warps, crowd) / crowd);
  }
  for (const Call& call : calls_) result.launched += call.share * launched_seconds(call);
  return result;
}

Blocks StepModel::blocks_for(std::int64_t runs, int multiprocessors) const {
  const int most = plan_.batch->most_threads;
  const double bytes = memory_needed(module_.program, plan_, state_),
               blocks = double(divide_up(runs, multiprocessors));
  Blocks best;
  double least = HUGE_VAL;
  for (int threads = most; threads >= 32; threads /= 2) {
    double seconds = block_seconds(threads / 32, blocks);
    // A block takes all its steps before another starts, so large blocks keep fewer grids in the cache.
    if (bytes * double(std::min<std::int64_t>(runs, multiprocessors * (most / threads))) > cached_bytes)
      seconds += bytes * double(runs) / bytes_a_second;
    if (seconds < least)
      std::tie(least, best) = std::pair(seconds, Blocks{threads, shared_bytes(threads / 32, blocks)});
  }
  return best;
}

Sharing share_out(std::span<const Forecast> runs, int multiprocessors) {
  std::vector<Forecast> sorted(runs.begin(), runs.end());
  std::ranges::sort(sorted, {}, &Forecast::alone);
  double all_launched = 0;
  for (const Forecast& run : runs) all_launched += run.launched + 2 * round_trip_seconds;
  Sharing best{.seconds = all_launched};
  const double doubt = runs.size() == 1 ? doubt_of_one : doubt_of_many;
  double crowded = 0, host = batch_seconds, launched = all_launched;
  for (const Forecast& run : sorted) {
    crowded += run.crowded / multiprocessors;
    host += member_seconds;
    launched -= run.launched + 2 * round_trip_seconds;
    const double seconds = host + doubt * std::max(run.alone, crowded) + launched;
    if (seconds < best.seconds) best = {run.alone, seconds, all_launched - seconds};
  }
  return best;
}

}  // namespace gcac
