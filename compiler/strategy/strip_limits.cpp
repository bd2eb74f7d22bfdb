#include "compiler/strategy/strip_limits.hpp"

#include "compiler/strategy/bit_blaster.hpp"
#include "runtime/support/format.hpp"

namespace gcac::strategy {
namespace {

using passes::Body;
using passes::Context;

constexpr std::int32_t max_strip_instructions = 8000;
constexpr double max_reflections = 1e5;
constexpr int max_field_planes = 16;

void check_stencil(const Context& context, const Body& body, bool as_bits) {
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Instruction& instruction = body[at];
    const auto refuse = [&](std::string reason) { throw Refusal{instruction.line, std::move(reason)}; };
    if (at.index > max_strip_instructions) refuse("the rule is too long");
    if (body.of(at).is_uniform()) continue;
    switch (instruction.op) {
      case Op::Load:
        refuse(context.domain(context.program[instruction.field()].grid) != context.domain(body.grid)
                   ? "this reads a grid of other extents"
               : context.program[context.program[instruction.field()].grid].boundaries !=
                       context.program[body.grid].boundaries
                   ? "this reads neighbours under two different boundaries"
                   : "this link is not one of a few fixed offsets");
        break;
      case Op::LinkWrite: refuse("this writes through a link"); break;
      case Op::Loop: refuse("this loop is too long to unroll, or its length is not known"); break;
      case Op::Call: refuse("this calls imported C++"); break;
      case Op::Set:
        if (!body.has(Op::Loop)) refuse("this array is too long for registers");
        break;
      case Op::Get:
        if (const auto kind = context.program[instruction.variable()].kind;
            kind == Variable::Kind::Central || kind == Variable::Kind::Control)
          refuse("this looks up an array that changes");
        break;
      case Op::DrawChance:
      case Op::DrawDigits:
      case Op::DrawBelow:
      case Op::DrawWords:
        if (!as_bits) break;
        if (instruction.op == Op::DrawBelow) refuse("this may draw among more than 64 choices");
        if (!body.has(Op::Loop) && !body.of(instruction.operands[0]).is_uniform())
          refuse("each cell chooses which draw this is");
        break;
      case Op::LoadNear:
      case Op::Store: {
        const Field& field = context.program[instruction.field()];
        if (as_bits && !context.uniform_fields[instruction.target] &&
            planes_of(context, instruction.field()) > max_field_planes)
          refuse(formatted("'{}' is {}, and bit planes take up to {} bits", field.name, field.type.name(),
                           max_field_planes));
        break;
      }
      default: break;
    }
  }
}

}  // namespace

void check_values(const Context& context, const Body& body) { check_stencil(context, body, false); }
void check_planes(const Context& context, const Body& body) { check_stencil(context, body, true); }

void check_reflections(const Context& context, const Body& body) {
  double cases = 0;
  for (const Instruction& load : body.code.instructions) {
    if (load.op != Op::LoadNear) continue;
    double box = 1;
    for (int axis = 0; axis < 3; ++axis)
      if (turns_back(context.program[body.grid].boundaries[axis]))
        box *= double(1 + 2 * std::abs(body.offset(load)[axis]));
    cases += box;
    if (cases > max_reflections)
      throw Refusal{load.line, "its links reach too far past a clamp or mirror boundary"};
  }
}

}  // namespace gcac::strategy
