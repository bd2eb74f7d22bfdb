#include <set>

#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {

Body drop_idle_stores(const Context& context, const Body& body) {
  std::set<FieldId> changed;
  for (const Instruction& store : body.code.instructions) {
    if (store.op != Op::Store) continue;
    const Instruction &element = body[store.operands[0]], &value = body[store.operands[1]];
    const bool is_idle = element.op == Op::Constant && value.op == Op::LoadNear &&
                         value.target == store.target && value.immediate == element.immediate &&
                         body.offset(value) == Coordinates();
    if (!is_idle) changed.insert(store.field());
  }
  return rewrite(context, body, [&](Simplifier& out, Instruction instruction) {
    return instruction.op == Op::Store && !changed.contains(instruction.field())
               ? Value()
               : out.add(std::move(instruction));
  });
}

}  // namespace gcac::passes
