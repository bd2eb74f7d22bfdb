// What the runtime needs to tell how far a rule reaches along the last axis, once parameters are known.

#include <algorithm>
#include <map>

#include "compiler/codegen/kernels.hpp"
#include "compiler/passes/accesses.hpp"

namespace gcac::codegen {
namespace {

class LinkFinder {
 public:
  LinkFinder(const passes::Context& context, const passes::Body& body) : context_(context), body_(body) {}

  Links find() && {
    for (const Value at : passes::accesses_of(context_, body_).links) {
      const Instruction& access = body_[at];
      const FieldId field = access.field();
      const int axis = context_.program[context_.program[field].grid].rank - 1;
      Link link = {field, access.op == Op::LinkWrite};
      if (access.op == Op::LoadNear)
        link.offset = body_.offset(access)[axis];
      else
        link.position = keep(access.operands[1 + axis]);
      link.line = access.line;
      const auto is_like = [&](const Link& other) {
        return std::tie(other.field, other.writes, other.position, other.offset) ==
               std::tie(link.field, link.writes, link.position, link.offset);
      };
      if (std::ranges::none_of(links_.links, is_like)) links_.links.push_back(link);
    }
    widen_for_shifts();
    return std::move(links_);
  }

 private:
  // A value that is taken from a neighbour reaches as far as that neighbour's links do.
  void widen_for_shifts() {
    std::int64_t farthest = 0;
    for (const Instruction& shift : body_.code.instructions)
      if (shift.op == Op::Shifted)
        farthest = std::max(farthest, std::abs(body_.offset(shift)[context_.program[body_.grid].rank - 1]));
    if (farthest == 0) return;
    for (Link link : std::vector(links_.links))
      for (const std::int64_t offset : {link.offset - farthest, link.offset + farthest}) {
        link.offset = offset;
        links_.links.push_back(link);
      }
  }

  // Copies a value with what it is computed from, as far as that could narrow its range.
  Value keep(Value value) {
    std::set<Value> needed;
    for (std::vector<Value> open = {value}; !open.empty();) {
      const Value next = open.back();
      open.pop_back();
      if (!kept_.contains(next) && needed.insert(next).second && follows_operands(body_[next].op))
        open.insert(open.end(), body_[next].operands.begin(), body_[next].operands.end());
    }
    for (const Value at : needed) {
      Instruction copy = body_[at];
      if (!follows_operands(copy.op)) copy.operands.clear();
      for (Value& operand : copy.operands) operand = kept_.at(operand);
      kept_[at] = {links_.code.size()};
      links_.code.instructions.push_back(std::move(copy));
      links_.ranges.emplace_back(body_.of(at).range.low, body_.of(at).range.high);
    }
    return kept_.at(value);
  }

  static bool follows_operands(Op op) {
    return is_arithmetic(op) || op == Op::Bound || op == Op::Get || op == Op::Loop || op == Op::DrawBelow;
  }

  const passes::Context& context_;
  const passes::Body& body_;
  std::map<Value, Value> kept_;
  Links links_;
};

}  // namespace

Links links_of(const passes::Context& context, const passes::Body& body) {
  return LinkFinder(context, body).find();
}

}  // namespace gcac::codegen
