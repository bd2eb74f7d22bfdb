// Value numbering of a rule and of its mirror image. Where the order of operands cannot change a bit, it does
// not change the number.

#include <algorithm>
#include <map>

#include "compiler/passes/passes.hpp"

namespace gcac::passes {
namespace {

// To gather the operands of a long sum takes time that grows with the square of its length.
constexpr std::int32_t most_instructions = 4000;

// The operation of the chain that this may be part of, whose operands can come in any order.
std::optional<Op> chain_of(const Instruction& one) {
  if (is_real(one.type)) return std::nullopt;
  if (one.op == Op::Subtract) return Op::Add;
  for (const Op op : {Op::Add, Op::Multiply, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor})
    if (one.op == op) return op;
  return std::nullopt;
}

class Numbering {
 public:
  // With every link turned round along `axis`, if there is one.
  std::vector<int> numbers_of(const Body& body, std::optional<int> axis) {
    std::vector<int> numbers;
    // How often each number occurs in a chain.
    std::vector<std::map<int, std::uint64_t>> terms(body.code.size());
    for (Value at{0}; at.index < body.code.size(); ++at.index) {
      const Instruction& one = body[at];
      const std::optional<Op> chain = chain_of(one);
      std::vector<std::int64_t> key;
      if (one.op == Op::LoadNear) {
        Coordinates offset = body.offset(one);
        if (axis) offset[*axis] = -offset[*axis];
        key.assign(offset.begin(), offset.end());
      } else if (chain) {
        for (std::uint64_t sign = 1; const Value operand : one.operands) {
          if (chain_of(body[operand]) != chain)
            terms[at.index][numbers[operand.index]] += sign;
          else
            for (const auto& [number, count] : terms[operand.index]) terms[at.index][number] += sign * count;
          if (one.op == Op::Subtract) sign = -sign;
        }
        for (const auto& [number, count] : terms[at.index])
          key.insert(key.end(), {number, std::int64_t(count)});
      } else {
        for (const Value operand : one.operands) key.push_back(numbers[operand.index]);
        if (one.op == Op::Equal || one.op == Op::NotEqual) std::ranges::sort(key);
      }
      key.insert(key.end(), {int(chain.value_or(one.op)), int(one.type), one.target, one.immediate});
      numbers.push_back(known_.try_emplace(key, int(known_.size())).first->second);
    }
    return numbers;
  }

 private:
  std::map<std::vector<std::int64_t>, int> known_;
};

}  // namespace

bool is_symmetric(const Body& body, int axis) {
  const auto is_plain = [&](const Instruction& one) {
    if (one.op == Op::Coordinate) return one.immediate != axis;
    return one.op < Op::Coordinate || one.op == Op::LoadNear || one.op == Op::Get || one.op == Op::Store;
  };
  if (body.code.size() > most_instructions || !std::ranges::all_of(body.code.instructions, is_plain))
    return false;
  Numbering numbering;
  const std::vector<int> own = numbering.numbers_of(body, std::nullopt),
                         image = numbering.numbers_of(body, axis);
  for (std::int32_t at = 0; at < body.code.size(); ++at)
    if (body.code.instructions[at].op == Op::Store && own[at] != image[at]) return false;
  return true;
}

}  // namespace gcac::passes
