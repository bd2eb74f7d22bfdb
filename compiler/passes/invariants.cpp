#include <algorithm>

#include "compiler/passes/passes.hpp"

namespace gcac::passes {
namespace {

// Calls `visit` with each write to a field and the facts of the value written, under the context as it is.
template <class Visit>
void for_each_write(const Context& context, std::span<const Body> bodies, Visit visit) {
  for (const Body& body : bodies) {
    std::vector<Facts> facts;
    for (const Instruction& instruction : body.code.instructions) {
      facts.push_back(facts_of(context, body.grid, instruction, facts));
      if (instruction.op == Op::Store || instruction.op == Op::LinkWrite)
        visit(instruction, facts[instruction.operands.back().index]);
    }
  }
}

// Starts from the defaults and widens, a bit at a time, until no rule can store anything new.
void infer_ranges(Context& context, std::span<const Body> bodies) {
  const std::vector<Range> declared = context.fields;
  const auto widen = [&](std::size_t field, const Range& range) {
    const Range wider = range.joined({0, 1}).rounded_up();
    context.fields[field] = wider.within(declared[field]) && wider.bits() <= 8 ? wider : declared[field];
  };
  for (std::size_t field = 0; field < declared.size(); ++field)
    widen(field, context.variables[context.program.fields[field].initial.index]);
  for (std::vector<Range> before; before != context.fields;) {
    before = context.fields;
    for_each_write(context, bodies, [&](const Instruction& write, const Facts& value) {
      const bool only_assigns = write.op == Op::Store || Combine(write.immediate) == Combine::Assign;
      widen(write.target, only_assigns ? value.range.joined(context.fields[write.target]) : Range());
    });
  }
}

// A field that the step assigns, but only ever with one value for all cells, is a central variable in
// disguise. Only a cell's own value of it may be read, so that boundaries do not matter.
void infer_uniformity(Context& context, std::span<const Body> bodies) {
  const Program& program = context.program;
  for (const Instruction& call : program.step.instructions)
    if (call.op == Op::Foreach)
      for (const Instruction& instruction : bodies[call.target].code.instructions)
        if (instruction.op == Op::Store)
          context.uniform_fields[instruction.target] = program[instruction.field()].shape.empty();
  for (const Body& body : bodies)
    for (const Instruction& load : body.code.instructions)
      if (load.op == Op::Load || (load.op == Op::LoadNear && body.offset(load) != Coordinates()))
        context.uniform_fields[load.target] = false;
  for (std::vector<bool> before; before != context.uniform_fields;) {
    before = context.uniform_fields;
    for_each_write(context, bodies, [&](const Instruction& write, const Facts& value) {
      if (write.op == Op::LinkWrite || !value.is_uniform()) context.uniform_fields[write.target] = false;
    });
  }
}

}  // namespace

bool infer_invariants(Context& context, std::span<const Body> bodies) {
  const std::vector<Range> declared = context.fields;
  infer_ranges(context, bodies);
  infer_uniformity(context, bodies);
  return context.fields != declared || std::ranges::any_of(context.uniform_fields, std::identity());
}

}  // namespace gcac::passes
