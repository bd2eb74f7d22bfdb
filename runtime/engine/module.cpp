#include "runtime/engine/module.hpp"

#include <algorithm>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cstring>

#include "runtime/support/serial.hpp"

#define GCAC_STORED(Type, ...)                                                             \
  template <class Archive>                                                                 \
  void serialize(Archive& archive, Type& value) { /* NOLINT(bugprone-macro-parentheses) */ \
    auto& [__VA_ARGS__] = value;                                                           \
    archive(__VA_ARGS__);                                                                  \
  }

namespace gcac {

template <class Archive, class Tag>
void serialize(Archive& archive, Id<Tag>& id) {
  archive(id.index);
}

// A structured binding names every member or does not compile, so none can be forgotten here.
GCAC_STORED(ScalarType, kind, width, states)
GCAC_STORED(Instruction, op, type, target, immediate, operands, line, name)
GCAC_STORED(Code, instructions, results)
GCAC_STORED(Variable, name, kind, type, shape, values, line, is_open)
GCAC_STORED(Grid, name, rank, extents, boundaries, hexagonal, is_view, fields, line, is_stepped, is_tally,
            endless)
GCAC_STORED(Field, name, grid, type, shape, initial, line, recomputed_line)
GCAC_STORED(Requirement, message, line, length, finder, grid)
GCAC_STORED(Message::Part, text, type)
GCAC_STORED(Message, parts, line)
GCAC_STORED(Trace, grid, code, finder, first)
GCAC_STORED(Tally, copies, combine, terms, total)
GCAC_STORED(Observable, name, type, array, length)
GCAC_STORED(View, name, rule, color, prepare, extents, corner, stride)
GCAC_STORED(PlaneRule, covers_plane, is_helper, reach, is_timed, is_placed, inputs, body, term_rule, terms,
            combine, line)
GCAC_STORED(PlaneSupport, window, extents, positions, rules, is_steady)
GCAC_STORED(StepClock, cycle, time_line, draw_line)
GCAC_STORED(Program, name, file, imported_files, source, summary, identity, golly_rule, golly_parameters,
            variables, grids, fields, requirements, views, observations, messages, traces, tallies, setup,
            init, step, observe, audit, has_step, step_reach, step_clock, plane)
GCAC_STORED(ParameterRange, parameter, low, high)
GCAC_STORED(Timer::Stage, number, low, high)
GCAC_STORED(Timer, counter, stage, stages)
GCAC_STORED(Storage, kind, bits, low, high, type, is_odd)
GCAC_STORED(Argument, kind, target)
GCAC_STORED(Kernel, name, arguments, step_words, steps, steps_inline)
GCAC_STORED(FieldWrite, field, in_place, copied, has_claims)
GCAC_STORED(Locality, domain, reach, cell_bytes)
GCAC_STORED(Link, field, writes, position, offset, line)
GCAC_STORED(Links, links, code, ranges)
GCAC_STORED(ComputedTable, target, type, length, entry)
GCAC_STORED(CellTile, cells, warps_across, warps_down)
GCAC_STORED(RulePlan, grid, uniforms, kernels, writes, locality, fold, fold_type, cells_per_thread,
            whole_warps, shares_rows, cost, chain, links, tile, is_tally)
GCAC_STORED(Observation, fold, field, element)
GCAC_STORED(Tile, rows, warps)
GCAC_STORED(StripPlan, grid, domain, unit, deep_tile, single_tile, side, margin, span, overrun,
            least_deep_width, clamps_shifts, slow_rows, has_slow_flanks, length_percent, ragged, resident,
            observations)
GCAC_STORED(ExchangePlan, thread_bits)
GCAC_STORED(Chain, rules, uniforms, written, passes, cost, form)
GCAC_STORED(BatchPlan, kernel, constants, rules, fields, variables, columns, most_threads, source)
GCAC_STORED(Plan, storage, parameters, timers, rules, chains, strategies, source, batch, fillers, tables,
            comparison, sampling)
GCAC_STORED(Module, program, target, plans, step_ahead)
GCAC_STORED(Images, march, sm, is_ptx, plans, batches)
GCAC_STORED(Bundle, modules, images)

constexpr std::string_view bundle_mark = "gcac bundle ends";

std::int64_t steps_a_pass(const Plan& plan) {
  std::int64_t steps = 1;
  for (const Chain& chain : plan.chains) steps = std::max<std::int64_t>(steps, chain.passes[0].steps);
  return steps;
}

bool has_same_guard(const Plan& a, const Plan& b) {
  const auto guard = [](const Plan& plan) {
    std::string bytes;
    put(bytes, plan.storage, plan.parameters, plan.timers);
    return bytes;
  };
  return guard(a) == guard(b);
}

std::size_t first_plan(const Module& module, const std::vector<std::vector<Bits>>& variables,
                       std::size_t from) {
  const auto holds = [&](const ParameterRange& range) {
    const Bits value = variables[range.parameter.index][0];
    return value >= range.low && value <= range.high;
  };
  std::size_t plan = from;
  while (!std::ranges::all_of(module.plans.at(plan).parameters, holds)) ++plan;
  return plan;
}

std::string to_bytes(const Module& module) {
  std::string bytes;
  put(bytes, module);
  return bytes;
}

Module module_from(std::string_view bytes) { return Unpacker(std::string(bytes)).take<Module>(); }

std::string with_bundle(std::string program, const Bundle& bundle) {
  const std::uint64_t start = program.size();
  put(program, bundle);
  return program.append(reinterpret_cast<const char*>(&start), sizeof start).append(bundle_mark);
}

std::optional<Bundle> bundle_in(std::string_view program) {
  if (!program.ends_with(bundle_mark)) return std::nullopt;
  std::uint64_t start = 0;
  program.remove_suffix(bundle_mark.size() + sizeof start);
  std::memcpy(&start, program.data() + program.size(), sizeof start);
  return Unpacker(std::string(program.substr(start))).take<Bundle>();
}

}  // namespace gcac
