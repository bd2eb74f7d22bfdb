#pragma once

// Finds the loops of a rule that do nothing but accumulate integers, so that their trips may be reordered.

#include <map>
#include <optional>
#include <vector>

#include "compiler/ir/unit.hpp"
#include "compiler/passes/facts.hpp"

namespace gcac::sums {

// `Any` counts the trips that set a flag, and `All` those that clear it.
enum class Reduction : std::uint8_t { Sum, Any, All };

// One to three loops inside each other, as a function of their counters.
struct Nest {
  std::int32_t first = 0, last = 0;  // The outermost Loop and its End.
  std::map<VariableId, Reduction> accumulators;
  // Its results are the two ends of each loop, and then what a trip adds to each element of each accumulator.
  passes::Body trip;
  // In `trip`, variables of the context stand for the counters, and for what the rule computed earlier.
  std::vector<VariableId> counters;
  std::map<VariableId, Value> earlier;
};

class NestFinder {
 public:
  NestFinder(passes::Context& context, const ir::Rule& rule);

  // The loops that start at this one and each hold exactly one more, outermost first.
  std::vector<std::int32_t> chain_from(std::int32_t loop) const;
  // An upper bound.
  double trips(const std::vector<std::int32_t>& loops) const;
  std::optional<Nest> nest_of(const std::vector<std::int32_t>& loops);

 private:
  // `Set(variable, read + addend)`, or the same with `or` or `and`. A flag that is just assigned has no read.
  struct Update {
    Reduction reduction;
    Value read, sum;
  };
  using Updates = std::map<std::int32_t, Update>;

  bool holds(std::int32_t loop, std::int32_t at) const { return loop < at && at < ends_[loop]; }
  bool are_equal(Value a, Value b) const;
  Value read_in(Value sum, Op op, std::int32_t set) const;
  std::optional<Update> update_at(std::int32_t set) const;
  std::optional<Reduction> reduction_of(VariableId variable, std::int32_t loop, Updates& updates) const;
  bool are_linear(const std::vector<std::int32_t>& loops, const Updates& updates,
                  const std::map<VariableId, std::int32_t>& subtotals) const;
  ir::Rule one_trip(const std::vector<std::int32_t>& loops, const Updates& updates, Nest& nest);

  passes::Context& context_;
  GridId grid_;
  const Code& code_;
  std::vector<passes::Facts> facts_;
  std::vector<std::int32_t> ends_, uses_;
  std::vector<std::int32_t> loops_, exits_;  // The innermost Loop, and Loop or Block, around an instruction.
  std::map<VariableId, std::vector<std::int32_t>> mentions_;
};

}  // namespace gcac::sums
