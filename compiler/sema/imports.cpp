#include "compiler/sema/lower.hpp"

namespace gcac::sema {

void import_header(const Context& at, const Declaration& import) {
  at.fail(Mistake::Import, import.name().span, import.name().text, "this build has no gcac-import");
}

Operand call_import(const Context& /*at*/, const Expression& /*call*/,
                    std::vector<ImportedOverload>& /*overloads*/) {
  throw Abandoned();
}

}  // namespace gcac::sema
