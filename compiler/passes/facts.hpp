#pragma once

// What the compiler knows of each value: its range, and what it depends on.

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "runtime/core/program.hpp"

namespace gcac::passes {

// Both ends included. A real has the full range.
struct Range {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = std::numeric_limits<std::int64_t>::max();

  static Range of(const ScalarType& type);

  bool is_full() const { return *this == Range(); }
  bool within(std::int64_t first, std::int64_t last) const { return low >= first && high <= last; }
  bool within(const Range& other) const { return within(other.low, other.high); }
  bool fits_i32() const { return within(-0x7FFFFFFF, 0x7FFFFFFF); }
  double count() const { return double(std::uint64_t(high) - std::uint64_t(low)) + 1; }
  // Enough for every value: in two's complement if `low` is negative.
  int bits() const;
  ScalarType type(int least_bits = 0) const {
    return {low < 0 ? ScalarType::Kind::Signed : ScalarType::Kind::Unsigned, std::max(least_bits, bits())};
  }
  // Everything that as many bits can hold.
  Range rounded_up() const;
  Range joined(const Range& other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  bool operator==(const Range&) const = default;
};

// Of a real that is never NaN or infinite. Both ends included.
struct Interval {
  double low = 0, high = 0;
};

// A set of these says what a value depends on. A value with none is fixed for the run.
enum Dependence : std::uint8_t {
  OnX = 1,
  OnY = 2,
  OnZ = 4,
  OnCells = 8,  // Fields, draws, and a rule's own loops and variables.
  OnTime = 16,  // The generation and the control program's variables.
};

struct Facts {
  Range range;
  std::uint8_t depends = 0;
  std::optional<Interval> interval;  // What bounds `floor(3 * uniform())`.

  bool is_uniform() const { return (depends & ~OnTime) == 0; }
  bool depends_on_cells() const { return (depends & OnCells) != 0; }
};

// What holds throughout a run.
struct Context {
  Program program;          // With the variables that passes have added.
  std::size_t unit_fields;  // Those after them are HiddenFields.
  std::vector<Range> variables;
  std::vector<Range> fields;
  std::vector<bool> uniform_fields;  // Equal in every cell.
  // Their ranges and types are of what is stored: half the value, rounded down.
  std::vector<bool> odd_fields;
  std::map<FieldId, Range> set_by_control;  // What control code may put in single cells.
  std::vector<Timer> timers;
  std::vector<ParameterRange> assumed_parameters;
  std::map<VariableId, Code> formulas;  // Of the added tables that depend on parameters; see ComputedTable.

  // Knows the declared types, the extents, and the values that control code gives its variables.
  explicit Context(const Program& declared);
  VariableId add_variable(Variable variable);
  void assume(std::vector<ParameterRange> parameters);

  // Whatever the parameters.
  bool has_same_extent(GridId a, GridId b, int axis) const;
  // The first grid with the same rank and extents. Their cells correspond, and lie alike in memory.
  GridId domain(GridId grid) const { return domains_[grid.index]; }

 private:
  std::vector<Value> extent_numbers_;  // By grid and axis. Equal numbers mean equal extents.
  std::vector<GridId> domains_;
};

// A rule after optimisation. It has no Else or Block; If guards only effects and loops.
struct Body {
  GridId grid;
  Code code;
  std::vector<Facts> facts;

  const Instruction& operator[](Value value) const { return code[value]; }
  const Facts& of(Value value) const { return facts[value.index]; }
  bool has(Op op) const;
  // Of a LoadNear or a Shifted.
  Coordinates offset(const Instruction& load) const;
};

// `known` covers the instruction's operands. Control code has no grid.
Facts facts_of(const Context& context, GridId grid, const Instruction& instruction,
               const std::vector<Facts>& known);
std::vector<Facts> facts_of(const Context& context, GridId grid, const Code& code);

}  // namespace gcac::passes
