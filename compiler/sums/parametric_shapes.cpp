#include "compiler/sums/parametric_shapes.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace gcac::sums {
namespace {

using Kind = Variable::Kind;
using passes::Range;

constexpr int offset_bits = 16;
constexpr std::int64_t most_taps = 8192, heaviest_weight = 1 << 16;
// With fewer trips, the passes cost more than the loops that they replace.
constexpr std::int64_t least_box = 40, least_rows = 100;

bool uses(const Convolutions& nest, Value value, Value part) {
  std::set<Value> needed = {value};
  for (Value at = value; at > part; --at.index)
    if (needed.contains(at)) needed.insert(nest.code[at].operands.begin(), nest.code[at].operands.end());
  return needed.contains(part);
}

bool has_fixed_ends(const Convolutions& nest) {
  for (const Convolutions::Loop& inner : nest.loops)
    for (const Convolutions::Loop& outer : nest.loops)
      if (uses(nest, inner.first, outer.counter) || uses(nest, inner.last, outer.counter)) return false;
  return true;
}

// Every offset between the loops' ends once, perhaps but for the centre.
struct Box {
  std::array<const Convolutions::Loop*, 3> loops = {};
  std::array<bool, 3> is_reversed = {};
  bool has_centre = true;
};

// The weight of the trips whose counters are 0 where `zeros` has a bit, if they all have the same.
std::optional<Bits> weight_where(const Convolutions& nest, Value weight, unsigned zeros) {
  std::vector<std::optional<Bits>> values;
  for (Value at{0}; at <= weight; ++at.index) {
    const Instruction& instruction = nest.code[at];
    const std::vector<Value>& operands = instruction.operands;
    const auto operand = [&](std::size_t n) {
      return n < operands.size() ? values[operands[n].index] : Bits(0);
    };
    std::optional<Bits> value;
    if (instruction.op == Op::Constant) value = instruction.immediate;
    if (is_arithmetic(instruction.op) && operand(0) && operand(1) && operand(2))
      value = evaluate(instruction, nest.code[operands.back()].type, operand(0).value_or(0),
                       operand(1).value_or(0), operand(2).value_or(0));
    if ((instruction.op == Op::Equal || instruction.op == Op::NotEqual) && operand(1) == 0)
      for (std::size_t n = 0; n < nest.loops.size(); ++n)
        if (operands[0] == nest.loops[n].counter)
          value = ((zeros >> n & 1) != 0) == (instruction.op == Op::Equal);
    values.push_back(value);
  }
  return values.back();
}

std::optional<Box> box_of(const Convolutions& nest, const Convolution& convolution) {
  Box box;
  std::set<Value> counters;
  for (int axis = 0; axis < 3; ++axis) {
    Value counter = convolution.offset[axis];
    if (!counter) continue;
    if (const Instruction& sum = nest.code[counter]; sum.op == Op::Subtract &&
                                                     nest.code[sum.operands[0]].op == Op::Constant &&
                                                     nest.code[sum.operands[0]].immediate == 0) {
      box.is_reversed[axis] = true;
      counter = sum.operands[1];
    }
    const auto loop = std::ranges::find(nest.loops, counter, &Convolutions::Loop::counter);
    if (loop == nest.loops.end() || !counters.insert(counter).second) return std::nullopt;
    box.loops[axis] = &*loop;
  }
  if (counters.size() != nest.loops.size() || !has_fixed_ends(nest)) return std::nullopt;
  const unsigned centre = (1U << nest.loops.size()) - 1;
  for (unsigned zeros = 0; zeros < centre; ++zeros)
    if (weight_where(nest, convolution.weight, zeros) != 1) return std::nullopt;
  const Bits at_centre = weight_where(nest, convolution.weight, centre).value_or(-1);
  box.has_centre = at_centre == 1;
  return at_centre == 0 || at_centre == 1 ? std::optional(box) : std::nullopt;
}

Value is_near(Coder& out, Value offset) {
  return out.apply(Op::And, out.apply(Op::LessEqual, out.integer(-farthest_offset), offset),
                   out.apply(Op::LessEqual, offset, farthest_offset));
}

Reader convolve_box(const Convolver& with, const Box& box) {
  Scratch& scratch = with.scratch;
  Coder& setup = scratch.setup;
  std::map<Value, Value> known;
  Padding padding;
  auto& [origin, margin] = padding;
  Offset lengths;
  Value trips = setup.integer(1), holds_centre = setup.boolean(true);
  for (int axis = 0; axis < 3; ++axis) {
    Value low = setup.integer(0), high = low;
    if (const Convolutions::Loop* loop = box.loops[axis]) {
      low = with.nest.copy(loop->first, setup, known);
      high = with.nest.copy(loop->last, setup, known);
    }
    if (box.is_reversed[axis])
      std::tie(low, high) = std::pair(setup.add(Op::Negate, {high}), setup.add(Op::Negate, {low}));
    for (const Value condition :
         {is_near(setup, low), is_near(setup, high), setup.apply(Op::LessEqual, low, high)})
      scratch.require(condition);
    holds_centre = setup.apply(Op::And, holds_centre,
                               setup.apply(Op::LessEqual, setup.apply(Op::Multiply, low, high), 0));
    origin[axis] = scratch.derived("origin", low, offset_bits);
    margin[axis] = scratch.derived("margin", setup.apply(Op::Subtract, high, low), offset_bits);
    lengths[axis] = setup.apply(Op::Add, setup.get(margin[axis]), 1);
    trips = setup.apply(Op::Multiply, trips, lengths[axis]);
  }
  scratch.require(setup.apply(Op::LessEqual, trips, most_trips));
  scratch.worth_it_if(setup.apply(Op::LessEqual, setup.integer(least_box), trips));
  const VariableId excess =
      box.has_centre ? VariableId() : scratch.derived("centre", setup.convert(holds_centre, Type::Int));

  Table sums = with.terms(padding);
  double count = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (box.loops[axis] == nullptr) continue;
    count = std::min(count * (2 * farthest_offset + 1), double(most_trips));
    margin[axis] = scratch.constants("margin", {0});
    const Table source = std::exchange(sums, with.exact("window", padding, with.range(count)));
    ir::Scan scan = {.from = source.field,
                     .to = sums.field,
                     .length = scratch.derived("length", lengths[axis], offset_bits)};
    scan.direction[axis] = 1;
    scratch.scan(scan);
  }
  return [=](Coder& out, std::size_t term) {
    const auto [x, y, z] = sums.padding.origin;
    const Value sum = out.read(sums, term, {out.get(x), out.get(y), out.get(z)});
    if (!excess) return sum;
    return out.apply(Op::Subtract, sum, out.apply(Op::Multiply, with.term_at(out, term), out.get(excess)));
  };
}

// Goes through the trips in `setup`, with x fastest if the order is free. Returns how many there were.
Value for_each_trip(const Convolver& with, const std::function<void(Value weight, const Offset&)>& visit) {
  const auto& [scratch, nest, convolution] = with;
  Coder& setup = scratch.setup;
  std::vector<Convolutions::Loop> loops = nest.loops;
  if (const Value dx = convolution.offset[0]; dx && has_fixed_ends(nest))
    std::ranges::partition(loops, [&](const auto& loop) { return !uses(with.nest, dx, loop.counter); });
  // An outer loop's trips count too, so that all end soon even if the inner one is empty.
  const VariableId trips = scratch.derived("trips", setup.integer(0));
  std::map<Value, Value> known;
  for (const auto& [counter, first, last] : loops) {
    known[counter] = setup.add(Op::Loop, {nest.copy(first, setup, known), nest.copy(last, setup, known)});
    setup.set(trips, setup.apply(Op::Add, setup.get(trips), 1));
    setup.add(Op::If, {setup.apply(Op::Less, setup.integer(most_trips), setup.get(trips))});
    setup.add(Op::Exit);
    setup.add(Op::End);
  }
  Offset offset = setup.offset({});
  for (int axis = 0; axis < 3; ++axis)
    if (convolution.offset[axis]) offset[axis] = nest.copy(convolution.offset[axis], setup, known);
  visit(nest.copy(convolution.weight, setup, known), offset);
  for (std::size_t n = 0; n < loops.size(); ++n) setup.add(Op::End);
  const Value count = setup.get(trips);
  scratch.require(setup.apply(Op::LessEqual, count, most_trips));
  return count;
}

Reader sum_weights(const Convolver& with) {
  Coder& setup = with.scratch.setup;
  const VariableId total = with.scratch.derived("weights", setup.integer(0));
  const Value trips = for_each_trip(with, [&](Value weight, const Offset& /*offset*/) {
    setup.set(total, setup.apply(Op::Add, setup.get(total), weight));
  });
  with.scratch.worth_it_if(setup.apply(Op::LessEqual, setup.integer(least_rows), trips));
  return [total](Coder& out, std::size_t /*term*/) { return out.get(total); };
}

// Lists, in `setup`, each run of equal weights along x as two taps of the prefix sums.
class RowLister {
 public:
  TapList taps;
  std::array<VariableId, 3> low, high;
  VariableId misfits;  // Trips that had no room, or were too far away.

  RowLister(Scratch& scratch, int weight_bits) : setup_(scratch.setup) {
    misfits = scratch.derived("misfits", setup_.integer(0));
    taps.count = scratch.derived("taps", setup_.integer(0), 32);
    taps.weights = scratch.variable("weights", Kind::Derived, weight_bits, most_taps);
    for (int axis = 0; axis < 3; ++axis) {
      taps.offsets[axis] = scratch.variable("offsets", Kind::Derived, offset_bits, most_taps);
      low[axis] = scratch.derived("origin", setup_.integer(farthest_offset), offset_bits);
      high[axis] = scratch.derived("end", setup_.integer(-farthest_offset), offset_bits);
    }
  }

  void add(Value weight, const Offset& offset) {
    setup_.add(Op::If, {setup_.apply(Op::NotEqual, weight, 0)});
    const Value count = setup_.get(taps.count);
    Value fits = setup_.apply(Op::LessEqual, count, most_taps - 2);
    for (const Value along : offset) fits = setup_.apply(Op::And, fits, is_near(setup_, along));
    setup_.add(Op::If, {fits});
    extend(weight, offset, count);
    setup_.add(Op::Else);
    setup_.set(misfits, setup_.apply(Op::Add, setup_.get(misfits), 1));
    setup_.add(Op::End);
    setup_.add(Op::End);
  }

 private:
  void extend(Value weight, const Offset& offset, Value count) {
    const Value last = setup_.apply(Op::Max, setup_.apply(Op::Add, count, -1), 0);
    Value goes_on = setup_.apply(Op::Equal, setup_.get(taps.weights, last), weight);
    for (int axis = 0; axis < 3; ++axis) {
      goes_on = setup_.apply(Op::And, goes_on,
                             setup_.apply(Op::Equal, setup_.get(taps.offsets[axis], last), offset[axis]));
      setup_.set(low[axis], setup_.apply(Op::Min, setup_.get(low[axis]), offset[axis]));
      setup_.set(high[axis], setup_.apply(Op::Max, setup_.get(high[axis]), offset[axis]));
    }
    const Offset after = {setup_.apply(Op::Add, offset[0], 1), offset[1], offset[2]};
    const auto put = [&](Value index, Value signed_weight, const Offset& at) {
      setup_.set(taps.weights, signed_weight, index);
      for (int axis = 0; axis < 3; ++axis) setup_.set(taps.offsets[axis], at[axis], index);
    };
    setup_.add(Op::If, {goes_on});
    setup_.set(taps.offsets[0], after[0], last);
    setup_.add(Op::Else);
    put(count, setup_.add(Op::Negate, {weight}), offset);
    put(setup_.apply(Op::Add, count, 1), weight, after);
    setup_.set(taps.count, setup_.apply(Op::Add, count, 2));
    setup_.add(Op::End);
  }

  Coder& setup_;
};

Reader convolve_rows(const Convolver& with) {
  Scratch& scratch = with.scratch;
  Coder& setup = scratch.setup;
  const Range weight = with.nest.facts[with.convolution.weight.index].range.joined({0, 0});
  RowLister rows(scratch, weight.joined({-weight.high, -weight.low}).joined({-1, 1}).bits());
  const Value trips = for_each_trip(with, [&](Value one, const Offset& offset) { rows.add(one, offset); });
  const Value count = setup.get(rows.taps.count);
  scratch.require(setup.apply(Op::Equal, setup.get(rows.misfits), 0));
  scratch.require(setup.apply(Op::NotEqual, count, 0));
  scratch.worth_it_if(setup.apply(Op::LessEqual, setup.apply(Op::Add, count, least_rows), trips));
  Padding padding = {rows.low};
  for (int axis = 0; axis < 3; ++axis)
    padding.margin[axis] = scratch.derived(
        "margin", setup.apply(Op::Subtract, setup.get(rows.high[axis]), setup.get(rows.low[axis])));

  const Range sums = with.range(double(most_trips * weight.high), double(most_trips * -weight.low));
  const Table total = with.gather(with.prefix(with.terms(padding), sums), rows.taps, sums);
  return
      [=](Coder& out, std::size_t term) { return lifted(out, out.read(total, term, out.offset({})), sums); };
}

}  // namespace

bool has_parametric_shape(int rank, const Convolutions& nest, const Convolution& convolution) {
  // Prefixes along the last axis would reach through every process's slab.
  return convolution.terms.empty() || box_of(nest, convolution) ||
         (rank > 1 && convolution.offset[0] &&
          nest.facts[convolution.weight.index].range.within(-heaviest_weight, heaviest_weight));
}

Reader convolve(const Convolver& with) {
  if (with.convolution.terms.empty()) return sum_weights(with);
  const std::optional<Box> box = box_of(with.nest, with.convolution);
  return box ? convolve_box(with, *box) : convolve_rows(with);
}

}  // namespace gcac::sums
