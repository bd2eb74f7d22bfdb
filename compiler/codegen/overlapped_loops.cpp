#include "compiler/codegen/overlapped_loops.hpp"

#include <algorithm>
#include <set>

#include "compiler/strategy/estimate.hpp"

namespace gcac::codegen {
namespace {

// A group is at most so many trips, and so many operations.
constexpr int most_in_group = 32;
constexpr double longest_group = 1200;

bool has_usual_path(const Instruction& one) {
  return one.type == Type::F32 && (one.op == Op::Sqrt || one.op == Op::Divide);
}

}  // namespace

bool write_overlapped_loop(Writer& out, Scalars& scalars, const passes::Context& context,
                           const passes::Body& body, const std::vector<Value>& loop) {
  const Value counter = loop[0], first = body[counter].operands[0], last = body[counter].operands[1];
  const std::vector<Value> inside(loop.begin() + 1, loop.end() - 1);
  std::set<std::string> carried;
  double cost = 0;
  for (const Value at : inside) {
    const Instruction& one = body[at];
    const bool is_carried = one.op == Op::Set && context.program[one.variable()].shape.empty();
    if (one.op == Op::Call || (has_effect(one.op) && !is_carried)) return false;
    if (is_carried) carried.insert(scalars.local(one, ""));
    cost += strategy::cost_of(one);
  }
  int size = most_in_group;
  while (size > 1 && (size * cost > longest_group || 2 * size > body.of(counter).range.count())) size /= 2;
  if (size < 2 || !body.of(first).range.joined(body.of(last).range).within(-max_extent, max_extent) ||
      std::ranges::none_of(inside, [&](Value at) { return has_usual_path(body[at]); }))
    return false;

  std::set<Value> operands;
  for (const Value at : inside)
    if (has_usual_path(body[at])) operands.insert(body[at].operands.begin(), body[at].operands.end());
  const auto is_steady = [&](Value value) { return value < counter || body.of(value).is_uniform(); };
  out.open("for (i32 group = {}; group <= {}; group += {})", scalars(first), scalars(last), size);
  out.open("if (group + {} <= {})", size - 1, scalars(last));
  for (const std::string& name : carried) out.line("const auto {0}_before = {0};", name);
  out.line("Magnitudes magnitudes;");
  for (const Value operand : operands)
    if (is_steady(operand)) out.line("magnitudes.note({});", scalars(operand));
  out.line("GCAC_UNROLL");
  out.open("for (i32 trip = 0; trip < {}; ++trip)", size);
  out.line("const i32 {} = group + trip;", scalars(counter));
  for (const Value at : inside) {
    if (has_usual_path(body[at]))
      out.line("const f32 {} = moderate_{}({});", scalars(at),
               body[at].op == Op::Sqrt ? "square_root" : "quotient", joined(scalars.operands(at), ", "));
    else
      scalars.write_statement(out, at);
    if (operands.contains(at)) out.line("magnitudes.note({});", scalars(at));
  }
  out.close();
  out.line("if (magnitudes.are_moderate()) continue;");
  for (const std::string& name : carried) out.line("{0} = {0}_before;", name);
  out.close();
  out.line("GCAC_ROLLED");
  out.open("for (i32 {0} = group; {0} <= minimum<i32>(group + {1}, {2}); ++{0})", scalars(counter), size - 1,
           scalars(last));
  for (const Value at : inside) scalars.write_statement(out, at);
  out.close();
  out.close();
  return true;
}

}  // namespace gcac::codegen
