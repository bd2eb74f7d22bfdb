#include "compiler/passes/displacement.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/prelude/scalar.hpp"

namespace gcac::passes {
namespace {

constexpr int most_depth = 4;

// own * coordinate + extents * extent + rest
struct Linear {
  std::int64_t own = 0, extents = 0;
  Sum rest;
  bool has_blocks = false;  // Whether the start of a block was taken for a position less its remainder.
};

// One end of an axis.
enum class End : std::uint8_t { None, First, Last };

// What may be done to a position without changing where it leads.
enum class Freedom : std::uint8_t { None, Wrap, Clamp };

class Axis {
 public:
  Axis(Simplifier& out, GridId grid, int axis)
      : out_(out),
        axis_(axis),
        variable_(out.context().program[grid].extents[axis]),
        extent_(out.context().variables[variable_.index]) {}

  Value own() { return out_.add(Op::Coordinate, {}, -1, axis_); }

  // `end` is where the cell is known to be.
  Value offset_of(Value position, Freedom freedom, End end = End::None, int depth = 0) {
    if (depth > most_depth || !is_moderate(position)) return {};
    const Instruction top = out_[position];
    const auto inner = [&](int n, Freedom kept) { return offset_of(top.operands[n], kept, end, depth + 1); };
    if (freedom == Freedom::Wrap && is_wrapping(top)) return inner(0, freedom);
    if (top.op == Op::Select) {
      const auto arm = [&](bool holds) {
        const End known = end_where(top.operands[0], holds);
        return offset_of(top.operands[holds ? 1 : 2], freedom, known == End::None ? end : known, depth + 1);
      };
      const Value yes = arm(true), no = yes ? arm(false) : yes;
      return no ? out_.select(top.operands[0], yes, no) : no;
    }
    for (int side = 0; side < 2 && (top.op == Op::Min || top.op == Op::Max); ++side) {
      if (!is_end(top.operands[side], top.op == Op::Max ? End::First : End::Last)) continue;
      if (freedom == Freedom::Clamp) return inner(1 - side, freedom);
      const Value free = inner(1 - side, Freedom::None);
      if (!free) return {};
      // Never past the cell itself, which the ranges would not show.
      const Value room = out_.add(top.op == Op::Max ? Op::Min : Op::Max,
                                  {out_.add(Op::Subtract, {top.operands[side], own()}), out_.integer(0)});
      return out_.add(top.op, {free, room});
    }
    Linear sum = linear(position);
    if (sum.own == 0 && end == End::Last) add_last(sum, -1);
    if (sum.own != 1 && (sum.own != 0 || end == End::None)) return {};
    if (freedom != Freedom::Wrap) return sum.extents == 0 ? out_.total(sum.rest) : Value();
    sum.rest.constant = nearest(sum.rest.constant);
    return out_.total(sum.rest);
  }

  // Whether offset_of() would only put the same sum together again.
  bool is_plain(Value position, Freedom freedom) const {
    const Linear sum = linear(position);
    return sum.own == 1 && !sum.has_blocks &&
           (freedom != Freedom::Wrap ||
            (sum.extents == 0 && nearest(sum.rest.constant) == sum.rest.constant));
  }

 private:
  bool is_moderate(Value value) const { return out_.of(value).range.within(-max_cells, max_cells); }
  bool is_constant() const { return extent_.low == extent_.high; }

  // The p and the n of `p div n * n`, for an n that is short enough for an offset.
  std::optional<std::pair<Value, std::int64_t>> as_block_start(Value value) const {
    const Instruction& top = out_[value];
    if ((top.op != Op::Multiply && top.op != Op::And) || (out_.of(value).depends & (OnX << axis_)) == 0)
      return {};
    const std::int64_t n = out_.constant_value(top.operands[1]).value_or(0);
    if (n < -max_near_offset || n > max_near_offset) return {};
    if (top.op == Op::And && n < 0 && std::has_single_bit(std::uint64_t(-n))) return {{top.operands[0], -n}};
    const Instruction& quotient = out_[top.operands[0]];
    if (top.op == Op::And || n < 2 || (quotient.op != Op::FloorDivide && quotient.op != Op::ShiftRight))
      return {};
    const std::int64_t by = out_.constant_value(quotient.operands[1]).value_or(0);
    if (quotient.op == Op::FloorDivide ? by != n : by < 1 || by > 8 || 1 << by != n) return {};
    return {{quotient.operands[0], n}};
  }

  Linear linear(Value value) const {
    Sum all = terms_of(out_.code(), value);
    Linear sum;
    for (const Sum::Term& term : std::exchange(all.terms, {})) {
      const auto block = term.negated ? std::nullopt : as_block_start(term.value);
      if (!block || !is_moderate(block->first)) {
        all.terms.push_back(term);
        continue;
      }
      const Sum position = terms_of(out_.code(), block->first);
      std::ranges::copy(position.terms, std::back_inserter(all.terms));
      all.terms.push_back({out_.add(Op::Modulo, {block->first, out_.integer(block->second)}), true});
      all.constant = prelude::wrapping_add(all.constant, position.constant);
      sum.has_blocks = true;
    }
    sum.rest.constant = all.constant;
    for (const Sum::Term& term : all.terms) {
      const Instruction& one = out_[term.value];
      if (one.op == Op::Coordinate && one.immediate == axis_)
        sum.own += term.negated ? -1 : 1;
      else if (one.op == Op::Get && one.variable() == variable_)
        sum.extents += term.negated ? -1 : 1;
      else
        sum.rest.terms.push_back(term);
    }
    return sum;
  }

  // Adds a multiple of the last coordinate.
  void add_last(Linear& sum, std::int64_t times) const {
    sum.rest.constant =
        prelude::wrapping_add(sum.rest.constant, times * ((is_constant() ? extent_.low : 0) - 1));
    sum.extents += is_constant() ? 0 : times;
  }

  // The shortest offset that wraps to the same cell.
  std::int64_t nearest(std::int64_t offset) const {
    if (!is_constant() || (offset >= -extent_.low / 2 && offset <= extent_.low / 2)) return offset;
    const std::int64_t ahead = prelude::modulo(offset, extent_.low);
    return ahead > extent_.low / 2 ? ahead - extent_.low : ahead;
  }

  bool is_end(Value value, End end, std::int64_t beyond = 0) const {
    Linear sum = linear(value);
    if (!is_moderate(value)) return false;
    if (end == End::Last) add_last(sum, -1);
    return sum.own == 0 && sum.extents == 0 && sum.rest.terms.empty() && sum.rest.constant == beyond;
  }

  bool is_wrapping(const Instruction& one) const {
    if (one.op == Op::Modulo) return is_end(one.operands[1], End::Last, 1);
    return one.op == Op::And && is_constant() && (extent_.low & (extent_.low - 1)) == 0 &&
           is_end(one.operands[1], End::Last);
  }

  // The end at which a cell must be, if a condition comes out so.
  End end_where(Value condition, bool holds) const {
    const Instruction test = out_[condition];
    if (!is_comparison(test.op) || out_[test.operands[0]].type != Type::Int ||
        !is_moderate(test.operands[0]) || !is_moderate(test.operands[1]))
      return End::None;
    const bool is_order = test.op == Op::Less || test.op == Op::LessEqual;
    if (!is_order && holds != (test.op == Op::Equal)) return End::None;
    const Linear left = linear(test.operands[0]), right = linear(test.operands[1]);
    if (!left.rest.terms.empty() || !right.rest.terms.empty()) return End::None;
    // The test as `sum <= 0`, which an equation says both ways.
    const auto end_of = [&](std::int64_t sign, std::int64_t slack) {
      Linear sum = {sign * (left.own - right.own), sign * (left.extents - right.extents)};
      sum.rest.constant = sign * (left.rest.constant - right.rest.constant) + slack;
      if (sum.own == -1) add_last(sum, -1);
      if (std::abs(sum.own) != 1 || sum.extents != 0 || sum.rest.constant != 0) return End::None;
      return sum.own == 1 ? End::First : End::Last;
    };
    if (is_order) return end_of(holds ? 1 : -1, holds == (test.op == Op::Less) ? 1 : 0);
    return std::max(end_of(1, 0), end_of(-1, 0));
  }

  Simplifier& out_;
  int axis_;
  VariableId variable_;
  Range extent_;
};

}  // namespace

Value as_displacement(Simplifier& out, GridId grid, int axis, Value position) {
  const Context& context = out.context();
  if (!out.grid() || !context.has_same_extent(grid, out.grid(), axis) ||
      (out.of(position).depends & (OnX << axis)) == 0)
    return {};
  const Boundary boundary = context.program[grid].boundaries[axis];
  const Freedom freedom = boundary == Boundary::Wrap    ? Freedom::Wrap
                          : boundary == Boundary::Clamp ? Freedom::Clamp
                                                        : Freedom::None;
  Axis along(out, grid, axis);
  if (along.is_plain(position, freedom)) return {};
  const Value offset = along.offset_of(position, freedom);
  if (!offset || !out.of(offset).range.within(-max_near_offset, max_near_offset)) return {};
  return out.add(Op::Add, {along.own(), offset});
}

}  // namespace gcac::passes
