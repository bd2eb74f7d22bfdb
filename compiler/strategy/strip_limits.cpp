#include "compiler/strategy/strip_limits.hpp"

#include <algorithm>

#include "compiler/strategy/bit_blaster.hpp"
#include "runtime/support/format.hpp"

namespace gcac::strategy {
namespace {

using passes::Body;
using passes::Context;

constexpr std::int32_t max_strip_instructions = 8000;
constexpr double max_reflections = 1e5;
constexpr int max_field_planes = 16;
constexpr std::size_t most_reasons = 3;

std::string why_not_near(const Context& context, const Body& body, const Instruction& load) {
  const Program& program = context.program;
  const GridId grid = program[load.field()].grid;
  if (context.domain(grid) != context.domain(body.grid)) return "this reads a grid of other extents";
  return program[grid].boundaries != program[body.grid].boundaries
             ? "this reads neighbours under a second kind of boundary"
             : "this link is not one of a few fixed offsets";
}

// These give nothing where the instruction is no obstacle.
std::string obstacle_to_strips(const Context& context, const Body& body, const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Load: return body.has(Op::Loop) ? "" : why_not_near(context, body, instruction);
    case Op::LinkWrite: return "this writes through a link that the receivers cannot follow back";
    case Op::Loop: return "this loop is too long to unroll, or its length is not known";
    case Op::Call: return "this calls imported C++";
    case Op::Set: return body.has(Op::Loop) ? "" : "this array is too long for registers";
    case Op::Get:
      return context.program[instruction.variable()].may_change() ? "this looks up an array that changes"
                                                                  : "";
    default: return "";
  }
}

std::string obstacle_to_planes(const Context& context, const Body& body, const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::DrawWords)
    return "this draw takes whole words; chance(), a uniform() that is only compared, and random() of up to "
           "64 take single bits";
  if (op == Op::DrawBelow)
    return "this draws among a number of choices that is large or differs from cell to cell";
  if ((op == Op::DrawChance || op == Op::DrawDigits) && !body.has(Op::Loop) &&
      !body.of(instruction.operands[0]).is_uniform())
    return "each cell chooses which draw this is";
  if ((op != Op::LoadNear && op != Op::Store) || context.uniform_fields[instruction.target] ||
      planes_of(context, instruction.field()) <= max_field_planes)
    return obstacle_to_strips(context, body, instruction);
  const Field& field = context.program[instruction.field()];
  if (field.type.kind == ScalarType::Kind::F16)
    return formatted("'{}' is f16, and bit planes take only integers", field.name);
  return formatted("'{}' is {}{}, and bit planes take up to {} bits", field.name, field.type.name(),
                   is_real(field.type.computed()) ? "" : " with no bound that gcac can prove",
                   max_field_planes);
}

void check(const Context& context, const Body& body, decltype(obstacle_to_strips)* obstacle_to) {
  std::vector<std::pair<std::int32_t, std::string>> found;
  for (Value at{0}; at.index < body.code.size() && found.size() < most_reasons; ++at.index) {
    const std::string reason = at.index > max_strip_instructions ? "the rule is too long"
                               : body.of(at).is_uniform()        ? ""
                                                                 : obstacle_to(context, body, body[at]);
    if (!reason.empty() &&
        std::ranges::count(found, reason, &std::pair<std::int32_t, std::string>::second) == 0)
      found.emplace_back(body[at].line, reason);
    if (at.index > max_strip_instructions) break;
  }
  if (!found.empty()) throw Refusal{found[0].first, found[0].second, {found.begin() + 1, found.end()}};
}

}  // namespace

void check_values(const Context& context, const Body& body) { check(context, body, obstacle_to_strips); }
void check_planes(const Context& context, const Body& body) { check(context, body, obstacle_to_planes); }

void check_reflections(const Context& context, const Body& body) {
  double cases = 0;
  for (const Instruction& load : body.code.instructions) {
    if (load.op != Op::LoadNear) continue;
    cases += double(1 + 2 * std::abs(body.offset(load)[context.program[body.grid].rank - 1]));
    if (cases > max_reflections)
      throw Refusal{load.line, "its links reach too far past a clamp or mirror boundary"};
  }
}

}  // namespace gcac::strategy
