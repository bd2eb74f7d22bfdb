#include "compiler/sums/constant_shapes.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/core/machine.hpp"
#include "runtime/prelude/scalar.hpp"

namespace gcac::sums {
namespace {

constexpr std::int64_t most_fuel = std::int64_t(1) << 28;
// So that scattered offsets do not make tables of far more cells than the grid has.
constexpr double most_area_a_tap = 1024;

// Hears of each trip through a Call.
class TripList final : public Environment {
 public:
  Bits perform(const Instruction& /*call*/, std::span<const Bits> operands) override {
    const Bits weight = operands[0];
    if (++shape.trips > most_trips) throw Machine::OutOfFuel();
    (weight < 0 ? shape.negative : shape.positive) += std::abs(double(weight));
    shape.total = prelude::wrapping_add(shape.total, weight);
    if (weight != 0) taps.push_back({{operands[1], operands[2], operands[3]}, weight});
    return 0;
  }

  ConstantShape shape;
  Taps taps;
};

bool is_compact(const Taps& taps) {
  double area = 1;
  for (int axis = 0; axis < 3 && !taps.empty(); ++axis) {
    const auto [low, high] = std::ranges::minmax(taps, {}, [&](const Tap& tap) { return tap.offset[axis]; });
    if (low.offset[axis] < -farthest_offset || high.offset[axis] > farthest_offset) return false;
    area *= double(high.offset[axis] - low.offset[axis] + 1);
  }
  return area <= most_area_a_tap * double(taps.size() + 1);
}

Value sum_of(const Convolver& with, Coder& out, const Taps& taps, const std::vector<Table>& tables,
             std::size_t term) {
  Value sum = out.integer(0);
  for (const auto& [offset, weight, stage] : taps) {
    // The rule most likely loads its own cell anyway.
    const bool is_own = stage == 0 && offset == Coordinates();
    const Value value = is_own ? with.term_at(out, term) : out.read(tables[stage], term, out.offset(offset));
    sum = weight == -1 ? out.apply(Op::Subtract, sum, value)
                       : out.apply(Op::Add, sum, out.apply(Op::Multiply, value, weight));
  }
  return sum;
}

TapList list_of(Scratch& scratch, const Taps& taps) {
  const auto column = [&](const char* name, const auto& part) {
    std::vector<Bits> values(taps.size());
    std::ranges::transform(taps, values.begin(), part);
    return scratch.constants(name, std::move(values));
  };
  TapList list{.weights = column("weights", &Tap::weight),
               .count = scratch.constants("taps", {std::ssize(taps)})};
  for (int axis = 0; axis < 3; ++axis)
    list.offsets[axis] = column("offsets", [&](const Tap& tap) { return tap.offset[axis]; });
  return list;
}

std::vector<Table> tables_of(const Convolver& with, const std::vector<Stage>& stages,
                             const passes::Range& sums) {
  Scratch& scratch = with.scratch;
  std::vector<Table> tables(stages.size());
  std::vector<double> counts;  // Of the terms in a value.
  for (const Stage& stage : stages) {
    Table& table = tables[counts.size()];
    counts.push_back(counts.empty() ? 1 : counts[stage.source] * double(stage.length));
    if (!stage.is_used) continue;
    if (stage.kind != Stage::Kind::Window) {
      table = stage.kind == Stage::Kind::Terms ? with.terms(scratch.padding(stage.low, stage.high))
                                               : with.prefix(tables[0], sums);
      continue;
    }
    const Table& source = tables[stage.source];
    const Padding padding = scratch.padding(stage.low, stage.high);
    table = source.is_modular ? with.modular("window", padding, sums)
                              : with.exact("window", padding, with.range(counts.back()));
    ir::Scan scan = {
        source.field, table.field, stage.direction, {}, scratch.constants("length", {stage.length})};
    for (int axis = 0; axis < 3; ++axis) scan.start[axis] = stage.low[axis] - stages[stage.source].low[axis];
    scratch.scan(scan);
  }
  return tables;
}

}  // namespace

std::optional<ConstantShape> constant_shape(const Program& program, int rank, const Convolutions& nest,
                                            const Convolution& convolution) {
  Coder out(program);
  std::map<Value, Value> known;
  for (const auto& [counter, first, last] : nest.loops)
    known[counter] = out.add(Op::Loop, {nest.copy(first, out, known), nest.copy(last, out, known)});
  std::vector trip = {nest.copy(convolution.weight, out, known)};
  for (const Value offset : convolution.offset)
    trip.push_back(offset ? nest.copy(offset, out, known) : out.integer(0));
  out.add({Op::Call, Type::Int, -1, 0, trip});
  for (std::size_t n = 0; n < nest.loops.size(); ++n) out.add(Op::End);

  State state;
  state.add_variables(program);
  TripList list;
  Machine machine(program, out.code());
  machine.fuel = most_fuel;
  try {
    machine.run(state, &list);
  } catch (const Machine::OutOfFuel&) {
    return std::nullopt;
  }
  if (convolution.terms.empty()) return list.shape;
  if (!is_compact(list.taps)) return std::nullopt;
  list.shape.factoring = factor(std::move(list.taps), rank);
  return list.shape;
}

Reader convolve(const Convolver& with, const ConstantShape& shape) {
  if (with.convolution.terms.empty())
    return [total = shape.total](Coder& out, std::size_t /*term*/) { return out.integer(total); };
  const passes::Range sums = with.range(shape.positive, shape.negative);
  std::vector<Table> tables = tables_of(with, shape.factoring.stages, sums);
  std::map<std::size_t, Taps> by_stage;
  for (const Tap& tap : shape.factoring.taps) by_stage[tap.stage].push_back(tap);
  Taps taps;
  for (const auto& [stage, own] : by_stage) {
    if (own.size() <= most_unrolled_taps) {
      taps.insert(taps.end(), own.begin(), own.end());
      continue;
    }
    tables.push_back(with.gather(tables[stage], list_of(with.scratch, own), sums));
    taps.push_back({.stage = tables.size() - 1});
  }
  return [=](Coder& out, std::size_t term) {
    const Value sum = sum_of(with, out, taps, tables, term);
    return std::ranges::any_of(tables, &Table::is_modular) ? lifted(out, sum, sums) : sum;
  };
}

}  // namespace gcac::sums
