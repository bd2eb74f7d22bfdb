#include "compiler/passes/field_ranges.hpp"

#include <algorithm>

#include "compiler/passes/cases.hpp"
#include "compiler/passes/passes.hpp"

namespace gcac::passes {
namespace {

constexpr int most_bits = 16;
// Widening: a range grows by just what is written this many times, and then by a whole bit each time.
constexpr int most_exact_rounds = 256;
constexpr double most_splits = 1024;
// After so many instructions have been evaluated, the analysis settles for coarser ranges.
constexpr std::int64_t effort = 2'000'000;

// What one rule may write to one field.
class Write {
 public:
  Write(const Body& body, const Instruction& write)
      : field(write.field()),
        combines_(write.op == Op::LinkWrite && Combine(write.immediate) != Combine::Assign),
        cases_(body, {write.operands.back()}),
        own_loads_(cases_.own_loads()) {
    std::ranges::stable_partition(own_loads_,
                                  [&](Value load) { return cases_.code()[load].field() == field; });
  }

  Range range(const Context& context, std::int64_t& effort_left) {
    if (combines_) return {};
    const Code& code = cases_.code();
    const Range whole = cases_.in_general(context).back().range;
    effort_left -= code.size();
    if (whole.within(context.fields[field.index]) || effort_left < 0) return whole;
    // A counter is bounded by tests of its own cell, which show only when that cell's values are tried in
    // turn.
    std::map<Value, Range> keys;
    double cases = 1;
    for (const Value load : own_loads_)
      if (const Range range = context.fields[code[load].target]; cases * range.count() <= most_splits) {
        cases *= range.count();
        keys[load] = range;
      }
    Range all = over(context, keys, effort_left);
    const auto counter = own_loads_.empty() ? keys.end() : keys.find(own_loads_[0]);
    if (counter == keys.end() || code[counter->first].field() != field) return all;
    // Each new count is tried at once. A round for each would try all the old ones again.
    Range tried = counter->second;
    const double most_counts = most_splits * tried.count() / cases;
    while (!all.within(tried) && all.joined(tried).count() <= most_counts && effort_left >= 0) {
      const std::int64_t next = all.high > tried.high ? ++tried.high : --tried.low;
      counter->second = {next, next};
      all = all.joined(over(context, keys, effort_left));
    }
    return all;
  }

  FieldId field;

 private:
  // The number has a digit for each key.
  static Case numbered(const std::map<Value, Range>& keys, std::int64_t number) {
    Case supposed;
    for (const auto& [load, range] : keys) {
      const auto count = std::int64_t(range.count());
      supposed[load] = range.low + number % count;
      number /= count;
    }
    return supposed;
  }

  // What is written in all cases of the keys.
  Range over(const Context& context, const std::map<Value, Range>& keys, std::int64_t& effort_left) const {
    std::int64_t cases = 1;
    for (const auto& [load, range] : keys) cases *= std::int64_t(range.count());
    effort_left -= cases * cases_.code().size();
    Range all = cases_.in(context, numbered(keys, 0)).back().range;
    for (std::int64_t number = 1; number < cases; ++number)
      all = all.joined(cases_.in(context, numbered(keys, number)).back().range);
    return all;
  }

  bool combines_;
  CaseFacts cases_;
  std::vector<Value> own_loads_;  // Those of the written field first.
};

}  // namespace

void infer_field_ranges(Context& context, std::span<const Body> bodies) {
  const std::vector<Range> declared = context.fields;
  std::int64_t effort_left = effort;
  std::vector<int> rounds(declared.size());
  const auto widen = [&](std::size_t field, Range range) {
    if (++rounds[field] > most_exact_rounds || effort_left < 0) range = range.rounded_up();
    context.fields[field] =
        range.within(declared[field]) && range.bits() <= most_bits ? range : declared[field];
  };
  std::vector<Write> writes;
  const auto picks_extreme = [](const Instruction& write) {
    return write.op == Op::LinkWrite &&
           (Combine(write.immediate) == Combine::Min || Combine(write.immediate) == Combine::Max);
  };
  // In gather form, what a cell receives and what it gives away are in one expression, which gives a tighter
  // range. But a value that loses to a minimum must still fit the storage, and that form hides it.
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
  for (const auto& [field, range] : context.set_by_control)
    widen(field.index, range.joined(context.fields[field.index]));
  for (std::vector<Range> before; before != context.fields;) {
    before = context.fields;
    for (Write& write : writes)
      if (const Range now = context.fields[write.field.index]; now != declared[write.field.index])
        if (const Range written = write.range(context, effort_left); !written.within(now))
          widen(write.field.index, written.joined(now));
  }
}

}  // namespace gcac::passes
