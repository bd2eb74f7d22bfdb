#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compiler/ir/unit.hpp"

namespace gcac::sema {

struct Source {
  std::string name;  // The path, for messages and for finding imported headers.
  std::string text;
};

struct Options {
  std::vector<std::pair<std::string, std::string>> definitions;  // -D NAME=VALUE
  std::vector<Boundary> boundaries;                              // --boundary, for the first grid.
};

// Parses, checks and lowers a program. All of its mistakes are reported together, in one Error.
ir::Unit analyze(const Source& source, const Options& options = {});

}  // namespace gcac::sema
