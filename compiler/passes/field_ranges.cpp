#include "compiler/passes/field_ranges.hpp"

#include <algorithm>

#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

constexpr int most_bits = 16;
// A range grows a value at a time up to this size, and then a bit at a time.
constexpr double most_exact_values = 256;
constexpr double most_splits = 1024;
// Instructions evaluated, after which precision gives way to time.
constexpr std::int64_t effort = 2'000'000;

// As facts_of, but following what is settled in one case.
Range range_in_case(const Context& context, GridId grid, const Instruction& instruction,
                    const std::vector<Facts>& known) {
  const std::vector<Value>& operands = instruction.operands;
  const auto of = [&](std::size_t n) {
    return n < operands.size() ? known[operands[n].index].range : Range{0, 0};
  };
  const auto is_settled = [&](std::size_t n) { return of(n).low == of(n).high; };
  const Op op = instruction.op;
  if (op == Op::Select && is_settled(0)) return of(of(0).low != 0 ? 1 : 2);
  if (instruction.type == Type::Bool && op == Op::And)
    return {of(0).low & of(1).low, of(0).high & of(1).high};
  if (instruction.type == Type::Bool && op == Op::Or) return {of(0).low | of(1).low, of(0).high | of(1).high};
  // A real is never settled.
  if (is_arithmetic(op) && !is_real(instruction.type) && is_settled(0) && is_settled(1) && is_settled(2)) {
    const Type operand_type = instruction.type == Type::Bool && !is_comparison(op) ? Type::Bool : Type::Int;
    const Bits value = evaluate(instruction, operand_type, of(0).low, of(1).low, of(2).low);
    return {value, value};
  }
  return facts_of(context, grid, instruction, known).range;
}

// What one rule may write to one field.
class Write {
 public:
  Write(const Body& body, const Instruction& write)
      : field(write.field()),
        combines_(write.op == Op::LinkWrite && Combine(write.immediate) != Combine::Assign),
        grid_(body.grid),
        code_(slice(body.code, {write.operands.back()})) {
    const Body part = {grid_, code_};
    for (Value at{0}; at.index < code_.size(); ++at.index)
      if (code_[at].op == Op::LoadNear && part.offset(code_[at]) == Coordinates())
        own_loads_.insert(code_[at].field() == field ? own_loads_.begin() : own_loads_.end(), at);
  }

  Range range(const Context& context, std::int64_t& effort_left) const {
    if (combines_) return {};
    const std::vector<Facts> whole = facts_with(context, {}, 0, {});
    effort_left -= code_.size();
    if (whole.back().range.within(context.fields[field.index]) || effort_left < 0) return whole.back().range;
    // A counter is bounded by tests of its own cell, which show only when that cell's values are tried in
    // turn.
    std::vector<Value> keys;
    double cases = 1;
    for (const Value load : own_loads_)
      if (const double count = context.fields[code_[load].target].count(); cases * count <= most_splits) {
        cases *= count;
        keys.push_back(load);
      }
    effort_left -= std::int64_t(cases) * code_.size();
    Range all = facts_with(context, keys, 0, whole).back().range;
    for (std::int64_t number = 1; number < std::int64_t(cases); ++number)
      all = all.joined(facts_with(context, keys, number, whole).back().range);
    return all;
  }

  FieldId field;

 private:
  // The number of the case has a digit for each key. It tells nothing of a neighbour's values.
  std::vector<Facts> facts_with(const Context& context, const std::vector<Value>& keys, std::int64_t number,
                                const std::vector<Facts>& whole) const {
    std::vector<Facts> facts;
    facts.reserve(code_.size());
    for (Value at{0}; at.index < code_.size(); ++at.index) {
      Range range = code_[at].op == Op::Shifted && !keys.empty()
                        ? whole[at.index].range
                        : range_in_case(context, grid_, code_[at], facts);
      if (std::ranges::count(keys, at) > 0) {
        const auto count = std::int64_t(range.count());
        range.high = range.low += number % count;
        number /= count;
      }
      facts.push_back({range});
    }
    return facts;
  }

  bool combines_;
  GridId grid_;
  Code code_;
  std::vector<Value> own_loads_;  // Those of the written field first.
};

}  // namespace

void infer_field_ranges(Context& context, std::span<const Body> bodies) {
  const std::vector<Range> declared = context.fields;
  std::int64_t effort_left = effort;
  const auto widen = [&](std::size_t field, Range range) {
    if (range.count() > most_exact_values || effort_left < 0) range = range.rounded_up();
    context.fields[field] =
        range.within(declared[field]) && range.bits() <= most_bits ? range : declared[field];
  };
  std::vector<Write> writes;
  const auto picks_extreme = [](const Instruction& write) {
    return write.op == Op::LinkWrite &&
           (Combine(write.immediate) == Combine::Min || Combine(write.immediate) == Combine::Max);
  };
  // Gathered, the writes that add to a cell can be weighed against what it gives away. A value that loses to
  // a minimum must still fit the storage, which that form would not show.
  for (const Body& written : bodies) {
    const Body body = std::ranges::any_of(written.code.instructions, picks_extreme)
                          ? written
                          : gather_link_writes(context, written);
    for (const Instruction& write : body.code.instructions)
      if (is_write(write.op) && !is_real(context.program[write.field()].type.computed()))
        writes.emplace_back(body, write);
  }
  for (std::size_t field = 0; field < context.unit_fields; ++field)
    widen(field, context.variables[context.program.fields[field].initial.index].joined({0, 1}));
  for (std::vector<Range> before; before != context.fields;) {
    before = context.fields;
    for (const Write& write : writes)
      if (const Range& now = context.fields[write.field.index]; now != declared[write.field.index])
        widen(write.field.index, write.range(context, effort_left).joined(now));
  }
}

}  // namespace gcac::passes
