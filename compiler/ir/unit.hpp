#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/program.hpp"

namespace gcac::ir {

// Says of a rule that all it does is to add up, for each element, a window of another grid's field, wrapping
// to the type of its own. Its kernel can then keep a running sum.
struct Scan {
  FieldId from, to;
  Coordinates direction = {};  // From one cell of the window to the next.
  Coordinates start = {};      // From the cell's own coordinates to those of the window's first.
  VariableId length;           // With none, the window is all the cells before that one in its row.
};

// Says the same of a rule that adds up multiples of another grid's field, at listed offsets.
struct Gather {
  FieldId from, to;
  std::array<VariableId, 3> offsets;  // Arrays, as `weights` is.
  VariableId weights, count;
  std::array<VariableId, 3> origin;  // It is taken from each offset.
};

// Code that runs once for each cell of a grid.
struct Rule {
  // The others are folds in control code, whose body has one result. `count` is the Sum of a converted
  // Bool; `any` and `all` take a Bool. A real Sum takes an F64. Min and Max keep their term's type. A
  // Histogram counts the cells for each value of its term, which is a bin below most_histogram_bins, or -1.
  enum class Kind : std::uint8_t { Update, Sum, Min, Max, Any, All, Histogram };

  Kind kind = Kind::Update;
  GridId grid;
  Code body;
  std::int32_t line = 0;
  RuleId serves;  // Of a rule that the compiler added: the user's rule that it works for, or stands in for.
  std::optional<Scan> scan;
  std::optional<Gather> gather;
};

// A function of an imported header. Bool, integers and reals arrive as the C++ types named here.
struct ImportedFunction {
  std::string name;  // Qualified as C++ would call it.
  std::vector<std::string> parameter_types;
  std::string result_type;
};

// A whole program, checked and with every function inlined.
struct Unit {
  Program program;
  std::vector<Rule> rules;
  std::vector<ImportedFunction> imports;
  std::string imported_source;  // Defines the imports, for C++ and for CUDA, and needs no other file.
  // All the values that runs will give, if that is known. They decide only which plan is the fastest.
  std::optional<std::vector<std::pair<VariableId, Bits>>> expected_parameters;
  // By line: the comment at its end, or else the one just above it.
  std::map<std::int32_t, std::string> remarks;

  const Rule& operator[](RuleId id) const { return rules[id.index]; }
};

// Control code, rules and traces. The pointers are const if the unit is.
template <class AnyUnit>
auto all_codes(AnyUnit& unit) {
  auto codes = control_codes(unit.program);
  for (auto& rule : unit.rules) codes.push_back(&rule.body);
  for (auto& trace : unit.program.traces) codes.push_back(&trace.code);
  if (unit.program.plane)
    for (auto& rule : unit.program.plane->rules) codes.push_back(&rule.body);
  return codes;
}

// Throws std::logic_error where types, scopes or regions are wrong.
void verify(const Program& program, const Code& code);
void verify(const Unit& unit);

std::string to_text(const Program& program, const Code& code);
std::string to_text(const Unit& unit);

}  // namespace gcac::ir
