#include "compiler/passes/invariants.hpp"

#include <algorithm>

#include "compiler/passes/accesses.hpp"
#include "compiler/passes/field_ranges.hpp"
#include "compiler/passes/simplifier.hpp"
#include "compiler/passes/timers.hpp"

namespace gcac::passes {
namespace {

// Calls `visit` with each write to a field and the facts of the value written, under the context as it is.
template <class Visit>
void for_each_write(const Context& context, std::span<const Body> bodies, Visit visit) {
  for (const Body& body : bodies) {
    std::vector<Facts> facts;
    for (const Instruction& instruction : body.code.instructions) {
      facts.push_back(facts_of(context, body.grid, instruction, facts));
      if (is_write(instruction.op)) visit(instruction, facts[instruction.operands.back().index]);
    }
  }
}

// A field that the step assigns, but only ever with one value for all cells, can be kept as one value. Only a
// cell's own value of it may be read, so that boundaries do not matter.
void infer_uniformity(Context& context, std::span<const Body> bodies) {
  const Program& program = context.program;
  for (const Instruction& call : program.step.instructions)
    if (call.op == Op::Foreach)
      for (const Instruction& instruction : bodies[call.target].code.instructions)
        if (instruction.op == Op::Store)
          context.uniform_fields[instruction.target] = program[instruction.field()].shape.empty() &&
                                                       !context.set_by_control.contains(instruction.field());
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

// Whether `init` replaces the default, or keeps a file's values, before anything looks at the field.
bool hides_default(const Context& context, std::span<const Body> bodies, FieldId field) {
  int open_regions = 0;
  for (const Instruction& call : context.program.init.instructions) {
    open_regions += int(opens_region(call.op)) - int(call.op == Op::End);
    if ((call.op == Op::Load && call.field() == field) || call.op == Op::Stop || call.op == Op::Exit)
      return false;
    if (call.op != Op::Foreach && call.op != Op::Fold) continue;
    const Body unloaded = rewrite(context, bodies[call.target], [&](Simplifier& out, Instruction one) {
      return one.op == Op::Loaded && one.field() == field ? out.boolean(false) : out.add(std::move(one));
    });
    const Accesses accesses = accesses_of(context, unloaded);
    if (const auto found = accesses.fields.find(field); found != accesses.fields.end())
      return open_regions == 0 && found->second.is_stored && !found->second.is_read;
  }
  return false;
}

enum class Parity : std::uint8_t { Even, Odd, Either };

Parity parity_of(const Context& context, const Instruction& instruction, const std::vector<Parity>& known) {
  const auto of = [&](int n) { return known[instruction.operands[n].index]; };
  if (instruction.type != Type::Int) return Parity::Either;
  switch (instruction.op) {
    case Op::Constant: return Parity(instruction.immediate & 1);
    case Op::Load:
    case Op::LoadNear: return context.odd_fields[instruction.target] ? Parity::Odd : Parity::Either;
    case Op::Negate:
    case Op::Abs:
    case Op::WrapSigned: return of(0);
    case Op::Add:
    case Op::Subtract:
      return std::max(of(0), of(1)) == Parity::Either ? Parity::Either : Parity(of(0) != of(1));
    case Op::Multiply: return std::min(of(0), of(1)) == Parity::Even ? Parity::Even : std::max(of(0), of(1));
    case Op::Min:
    case Op::Max: return of(0) == of(1) ? of(0) : Parity::Either;
    case Op::Select: return of(1) == of(2) ? of(1) : Parity::Either;
    default: return Parity::Either;
  }
}

void infer_odd_fields(Context& context, std::span<const Body> bodies) {
  const Program& program = context.program;
  for (FieldId id{0}; id.index < std::ssize(program.fields); ++id.index) {
    const Range range = context.fields[id.index];
    // Beyond a `fixed` boundary the default shows.
    context.odd_fields[id.index] =
        range.low < 0 && range.bits() <= 8 && program[id].shape.empty() &&
        !context.uniform_fields[id.index] && !context.set_by_control.contains(id) &&
        std::ranges::count(program[program[id].grid].boundaries, Boundary::Fixed) == 0 &&
        hides_default(context, bodies, id);
  }
  for (std::vector<bool> before; before != context.odd_fields;) {
    before = context.odd_fields;
    for (const Body& body : bodies) {
      std::vector<Parity> parities;
      for (const Instruction& one : body.code.instructions) {
        parities.push_back(parity_of(context, one, parities));
        if (one.op == Op::LinkWrite ||
            (one.op == Op::Store && parities[one.operands[1].index] != Parity::Odd))
          context.odd_fields[one.target] = false;
      }
    }
  }
}

void narrow_storage(Context& context, std::size_t field) {
  Range& range = context.fields[field];
  if (context.odd_fields[field]) range = {range.low >> 1, (range.high - 1) >> 1};
  ScalarType& type = context.program.fields[field].type;
  const ScalarType narrow = range.type(2);
  if (!context.uniform_fields[field] && narrow.bytes() < type.bytes()) type = narrow;
}

}  // namespace

bool infer_invariants(Context& context, std::span<const Body> bodies) {
  const std::vector<Range> declared = context.fields;
  infer_field_ranges(context, bodies);
  infer_timers(context, bodies);
  infer_uniformity(context, bodies);
  infer_odd_fields(context, bodies);
  for (std::size_t field = 0; field < declared.size(); ++field) narrow_storage(context, field);
  return context.fields != declared || std::ranges::any_of(context.uniform_fields, std::identity());
}

Body encode_odd_fields(const Context& context, const Body& body) {
  return rewrite(context, body, [&](Simplifier& out, Instruction instruction) {
    const Op op = instruction.op;
    if ((op != Op::Load && op != Op::LoadNear && op != Op::Store) || !context.odd_fields[instruction.target])
      return out.add(std::move(instruction));
    if (op != Op::Store)
      return out.add(Op::Add, {out.add(Op::Multiply, {out.add(std::move(instruction)), out.integer(2)}),
                               out.integer(1)});
    instruction.operands[1] = out.add(Op::ShiftRight, {instruction.operands[1], out.integer(1)});
    return out.add(std::move(instruction));
  });
}

}  // namespace gcac::passes
