#include "compiler/strategy/bytes.hpp"

#include <algorithm>

#include "compiler/passes/passes.hpp"
#include "compiler/strategy/stencil.hpp"
#include "runtime/prelude/layout.hpp"

namespace gcac::strategy {
namespace {

// Each row of neighbours that is loaded takes six registers, and each stored field four.
constexpr std::size_t most_windows = 16, most_group_stores = 8;
// Each digit is a Philox call for 16 cells. A warp that transposes makes all 32 for the price of six.
constexpr std::int64_t most_group_digits = 6;
// The rule is unrolled for a thread's 16 cells.
constexpr double most_group_cost = 100;

bool is_byte_array(const Storage& storage) {
  return storage.kind != Storage::Kind::Planes && storage.type.bytes() == 1 &&
         storage.type.kind != ScalarType::Kind::Signed;
}

class Packer {
 public:
  Packer(const passes::Context& context, std::span<const Storage> storage, passes::Body body)
      : context_(context), storage_(storage), rule_{std::move(body)} {}

  std::optional<ByteRule> run() && {
    for (Value at{0}; at.index < body().code.size(); ++at.index) {
      rule_.packed.push_back(body().of(at).depends_on_cells() && can_pack(at));
      if (!admit(at)) return std::nullopt;
      if (!is_shared(at)) rule_.cost += rule_.packed.back() ? 0.5 : cost_of(body()[at]);
    }
    const bool fits = stores_ > 0 && stores_ <= most_group_stores && rule_.windows.size() <= most_windows &&
                      digits_ <= most_group_digits && rule_.cost <= most_group_cost;
    return fits ? std::optional(std::move(rule_)) : std::nullopt;
  }

 private:
  const passes::Body& body() const { return rule_.body; }
  // By all cells of a row.
  bool is_shared(Value value) const {
    return (body().of(value).depends & (passes::OnX | passes::OnCells)) == 0;
  }

  bool can_pack(Value value) const {
    const Instruction& instruction = body()[value];
    const std::vector<Value>& operands = instruction.operands;
    const auto is_word = [&](Value operand) {
      return rule_.packed[operand.index] || (is_shared(operand) && body().of(operand).range.fits_i32());
    };
    if (instruction.op == Op::LoadNear || instruction.op == Op::DrawDigits) return true;
    if (!body().of(value).range.within(0, 255) || !std::ranges::all_of(operands, is_word)) return false;
    switch (instruction.op) {
      case Op::Add:
      case Op::Subtract:
      case Op::And:
      case Op::Or:
      case Op::Xor:
      case Op::Not:
      case Op::Convert:
      case Op::Select: return true;
      case Op::Multiply: return is_shared(operands[0]) || is_shared(operands[1]);
      case Op::ShiftLeft:
      case Op::ShiftRight: return is_shared(operands[1]) && body().of(operands[1]).range.within(0, 7);
      case Op::Equal:
      case Op::NotEqual:
      case Op::Less:
      case Op::LessEqual:
      case Op::Min:
      case Op::Max:
        return std::ranges::all_of(operands, [&](Value one) { return body().of(one).range.within(0, 127); });
      default: return false;
    }
  }

  bool admit(Value value) {
    const Instruction& instruction = body()[value];
    const FieldId field = instruction.field();
    if (body().of(value).is_uniform()) return true;
    switch (instruction.op) {
      case Op::LoadNear: {
        const auto [dx, dy, dz] = body().offset(instruction);
        ByteRule::Reach& reach = rule_.windows[{field, instruction.immediate, dy, dz}];
        reach = {std::max(reach.west, -dx), std::max(reach.east, dx)};
        return is_byte_array(storage_[field.index]) && std::abs(dx) <= prelude::quad_cells;
      }
      case Op::Store:
        if (context_.uniform_fields[field.index]) return true;
        ++stores_;
        return is_byte_array(storage_[field.index]) && body()[instruction.operands[0]].op == Op::Constant;
      case Op::DrawDigits: digits_ += instruction.immediate; return is_shared(instruction.operands[0]);
      case Op::Get: return context_.program[instruction.variable()].kind != Variable::Kind::Local;
      default: return instruction.op < Op::DrawChance || instruction.op == Op::Bound;
    }
  }

  const passes::Context& context_;
  std::span<const Storage> storage_;
  ByteRule rule_;
  std::size_t stores_ = 0;
  std::int64_t digits_ = 0;
};

}  // namespace

std::optional<ByteRule> pack_bytes(const passes::Context& context, std::span<const Storage> storage,
                                   const passes::Body& body) {
  // select_offsets is slow, so first check the conditions that it cannot affect.
  for (const Instruction& access : body.code.instructions)
    if (access.op == Op::Load && !is_byte_array(storage[access.target])) return std::nullopt;
  std::optional<ByteRule> rule = Packer(context, storage, passes::select_offsets(context, body)).run();
  return rule && rule->cost <= cost_of(body) ? rule : std::nullopt;
}

}  // namespace gcac::strategy
