#pragma once

#include <string>

#include "compiler/sema/analyze.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"

namespace gcac::testing {

inline ir::Unit shipped_unit(const std::string& name) {
  const std::string path = formatted("rules/{}.rule", name);
  return sema::analyze({path, read_text(path, 1 << 20)});
}

// The declarations start on line 1.
inline ir::Unit unit_from(const std::string& declarations) {
  return sema::analyze({"test.rule", "program test; " + declarations});
}

// A step of one foreach over the grid `g`. The foreach is on line 2, and its body starts on line 3.
inline ir::Unit unit_with_rule(const std::string& declarations, const std::string& body) {
  return unit_from(formatted("{}\nstep do foreach g do\n{}\nend end", declarations, body));
}

}  // namespace gcac::testing
