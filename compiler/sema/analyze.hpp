#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compiler/diagnostics/limits.hpp"
#include "compiler/ir/unit.hpp"

namespace gcac::sema {

struct Source {
  std::string name;  // The path, for messages and for finding imported headers.
  std::string text;
};

struct Options {
  std::vector<std::pair<std::string, std::string>> definitions;  // -D NAME=VALUE
  std::vector<Boundary> boundaries;                              // --boundary, for the first grid.
  std::int64_t constant_steps = limits::constant_steps;
  // For text that is not trusted: the only files that it may import beside the library, and none as C++.
  std::optional<std::vector<std::string>> importable;
};

// Parses, checks and lowers a program. All of its mistakes are reported together, in one Error.
ir::Unit analyze(const Source& source, const Options& options = {});

// One function of a file, on its own. The unit's only rule reads the function's only argument from the
// Control variable `argument`, and has one result. Run `setup` first, for the parameters. The rule's grid has
// one cell.
struct LoneFunction {
  ir::Unit unit;
  VariableId argument;
};

// As the language writes them: "f32[10]" and "f32".
struct FunctionType {
  std::string argument, result;
};

// The file needs no `program`, grid or step. `constants` are defined for it, over any of its own. The
// function must have one of the types. Its checks stay in the rule.
LoneFunction analyze_function(const Source& source, const std::string& name,
                              const std::vector<std::pair<std::string, std::int64_t>>& constants,
                              const std::vector<FunctionType>& types);

}  // namespace gcac::sema
