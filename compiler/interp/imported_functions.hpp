#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/unit.hpp"
#include "runtime/cpu/library.hpp"

namespace gcac::interp {

// A unit's imports, compiled for this machine. Only a unit that has some needs a C++ compiler.
class ImportedFunctions {
 public:
  explicit ImportedFunctions(const ir::Unit& unit);

  // With the operands of a Call, of which the first says whether it is made.
  Bits call(std::int32_t import, std::span<const Bits> operands) const {
    return operands[0] != 0 ? entries_[import](operands.data() + 1) : 0;
  }

 private:
  using Entry = Bits(const Bits*);

  std::optional<cpu::Library> library_;
  std::vector<Entry*> entries_;
};

}  // namespace gcac::interp
