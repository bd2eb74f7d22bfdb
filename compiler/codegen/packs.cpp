#include "compiler/codegen/packs.hpp"

#include <algorithm>
#include <ranges>

#include "compiler/codegen/kernels.hpp"
#include "compiler/passes/loops.hpp"

namespace gcac::codegen {

std::string box_text(const passes::Box& box) {
  std::vector<std::string> sides;
  for (const passes::Range& range : {box.elements, box.along[0], box.along[1], box.along[2]})
    sides.push_back(formatted("{{{}, {}}}", range.low, range.high));
  return formatted("Box{{{}}}", joined(sides, ", "));
}

std::string outside_text(KernelSignature& signature, FieldId field, const passes::Range& elements) {
  const std::string text =
      signature.outside(field, elements.count() == 1 ? std::optional(elements.low) : std::nullopt, "element");
  return text.empty() ? "Zero()"
                      : formatted("[&]([[maybe_unused]] int element) {{ return {}; }}", text.substr(2));
}

Packs::Packs(KernelSignature& signature, const passes::Body& body)
    : signature_(signature),
      body_(body),
      program_(signature.context().program),
      divergence_(signature.context(), body),
      scalars_(signature, body) {
  for (Value at{0}; at.index < body.code.size(); ++at.index)
    if (const auto near = passes::near_load(signature.context(), body, divergence_, at)) near_[at] = *near;
  scalars_.special = [this](Value value) {
    return body_[value].op == Op::Load ? read_text(signature_, body_, value, scalars_.operands(value)) : "";
  };
}

bool Packs::is_local(const Instruction& access) const {
  return (access.op == Op::Get || access.op == Op::Set) &&
         program_[access.variable()].kind == Variable::Kind::Local;
}

std::vector<Value> Packs::inputs_of(Value value) const {
  const auto near = near_.find(value);
  if (near == near_.end()) return body_[value].operands;
  const auto& [box, element, offsets] = near->second;
  std::vector<Value> inputs;
  for (const passes::Sum& sum : {element, offsets[0], offsets[1], offsets[2]})
    for (const passes::Sum::Term& term : sum.terms) inputs.push_back(term.value);
  return inputs;
}

void Packs::select(const std::vector<Value>& roots) {
  // Besides its inputs, an instruction needs its region, a Get its variable's Sets, and a loop its exits.
  std::vector<std::vector<Value>> others(body_.code.size());
  std::map<VariableId, std::vector<Value>> sets;
  std::vector<Value> open, loops;
  for (Value at{0}; at.index < body_.code.size(); ++at.index) {
    const Op op = body_[at].op;
    if (!open.empty()) others[at.index].push_back(open.back());
    if (op == Op::Set) sets[body_[at].variable()].push_back(at);
    if (op == Op::Exit) others[loops.back().index].push_back(at);
    if (op == Op::If || op == Op::Loop) open.push_back(at);
    if (op == Op::Loop) loops.push_back(at);
    if (op != Op::End) continue;
    others[open.back().index].push_back(at);
    if (body_[open.back()].op == Op::Loop) loops.pop_back();
    open.pop_back();
  }
  needed_.assign(body_.code.size(), false);
  for (std::vector<Value> waiting = roots; !waiting.empty();) {
    const Value next = waiting.back();
    waiting.pop_back();
    if (is_needed(next) || body_.of(next).is_uniform()) continue;
    needed_[next.index] = true;
    std::ranges::copy(inputs_of(next), std::back_inserter(waiting));
    std::ranges::copy(others[next.index], std::back_inserter(waiting));
    if (body_[next].op == Op::Get)
      std::ranges::copy(std::exchange(sets[body_[next].variable()], {}), std::back_inserter(waiting));
  }
  std::erase_if(near_, [&](const auto& load) { return !is_needed(load.first); });
  if (std::ranges::none_of(body_.code.instructions, passes::skips_a_colour)) find_arms();
}

void Packs::find_arms() {
  constexpr Arm everywhere = {{}, 0};
  std::map<Value, Arm> users;
  for (const Value result : body_.code.results) users[result] = everywhere;
  // No value moves into a region, or past its end.
  Value boundary{body_.code.size()};
  for (Value at{body_.code.size() - 1}; at.index >= 0; --at.index) {
    if (!is_needed(at)) continue;
    const Instruction& instruction = body_[at];
    if (instruction.op >= Op::If) boundary = at;
    const auto user = users.find(at);
    const bool moves = is_arithmetic(instruction.op) && varies(at) && user != users.end() &&
                       user->second != everywhere && user->second.first < boundary;
    if (moves) {
      arms_[user->second].push_back(at);
      in_arms_.insert(at);
    }
    const bool is_choice = instruction.op == Op::Select && varies(at) && !varies(instruction.operands[0]);
    const std::vector<Value> inputs = inputs_of(at);
    for (int n = 0; n < std::ssize(inputs); ++n) {
      const Arm arm = is_choice && n > 0 ? Arm(at, n) : moves ? user->second : everywhere;
      if (Arm& known = users.try_emplace(inputs[n], arm).first->second; known != arm) known = everywhere;
    }
  }
}

std::string Packs::suffix(int copy) const { return copies_ == 1 ? "" : formatted("_{}", copy); }

std::string Packs::name(Value value, int copy) {
  if (!varies(value)) return scalars_(value);
  return (body_[value].op == Op::Coordinate ? identifier("x", value.index) : scalars_(value)) + suffix(copy);
}

std::string Packs::variable(VariableId id, int copy) const {
  return variable_name(program_, id) + (divergence_.varies(id) ? suffix(copy) : "");
}

std::string Packs::total(const passes::Sum& sum) {
  std::string text = sum.constant != 0 || sum.terms.empty() ? std::to_string(sum.constant) : "";
  for (const auto [value, negated] : sum.terms)
    text += (negated ? " - " : text.empty() ? "" : " + ") + scalars_(value);
  return text;
}

std::string Packs::mask_of(Value region, int copy) const {
  return identifier("active", region.index) + suffix(copy);
}

std::string Packs::mask(int copy) {
  for (const Value region : std::views::reverse(open_))
    if (divergence_.diverges(region)) return mask_of(region, copy);
  return live(copy);
}

std::string Packs::any_in(Value region) const {
  std::vector<std::string> masks;
  masks.reserve(copies_);
  for (int copy = 0; copy < copies_; ++copy) masks.push_back(mask_of(region, copy));
  return formatted("any_lane({})", joined(masks, " | "));
}

void Packs::declare_variables(Writer& out) {
  std::set<VariableId> declared;
  for (Value at{0}; at.index < body_.code.size(); ++at.index) {
    const VariableId id = body_[at].variable();
    if (!is_needed(at) || !is_local(body_[at]) || !declared.insert(id).second) continue;
    if (!divergence_.varies(id)) scalars_.declare(out, body_[at]);
    for (int copy = 0; copy < copies_ && divergence_.varies(id); ++copy)
      out.line("{} {}{} = {{}};", type(id), variable(id, copy),
               program_[id].shape.empty() ? "" : formatted("[{}]", program_[id].length()));
  }
}

void Packs::write(Writer& out) {
  declare_variables(out);
  for (Value at{0}; at.index < body_.code.size(); ++at.index)
    if (is_needed(at) && passes::skips_a_colour(body_[at]) && pairs_up())
      at = write_paired(out, at);
    else if (is_needed(at) && !in_arms_.contains(at))
      write_statement(out, at);
}

// Returns the region's End.
Value Packs::write_paired(Writer& out, Value region) {
  constexpr int both = 2;
  const std::string first = mask_of(region, 0);
  out.line("const {} {} = {} & {};", mask_type(), first, live(0),
           as(mask_type(), body_[region].operands[0], 0));
  std::set<Value> paired;
  Value at{region.index + 1};
  for (; body_[at].op != Op::End; ++at.index) {
    if (!is_needed(at)) continue;
    const Instruction& instruction = body_[at];
    for (const Value operand : instruction.operands)
      if (operand < region && varies(operand) && paired.insert(operand).second)
        out.line("{} {} = paired({}, {}, {});", type(operand), name(operand, both), first, name(operand, 0),
                 name(operand, 1));
    if (instruction.op == Op::Set) {
      const VariableId id = instruction.variable();
      out.line("{} = {};", variable(id, 0), as(type(id), instruction.operands[1], both));
      out.line("{} = swapped({});", variable(id, 1), variable(id, 0));
    } else if (varies(at)) {
      out.line("{} {} = {};", type(at), name(at, both), expression(at, both));
    } else {
      scalars_.write_statement(out, at);
    }
  }
  return at;
}

void Packs::write_statement(Writer& out, Value value) {
  const Instruction& instruction = body_[value];
  switch (instruction.op) {
    case Op::If:
    case Op::Loop: return open_region(out, value);
    case Op::Exit: return write_exit(out, value);
    case Op::End: out.close(closings_[open_.back()]); return open_.pop_back();
    case Op::Set: return write_assignment(out, value);
    case Op::Store:
    case Op::LinkWrite: return write_effect(out, value);
    default: break;
  }
  if (!varies(value)) {
    if (instruction.op != Op::Coordinate) scalars_.write_statement(out, value);
    return;
  }
  if (arms_.contains({value, 1}) || arms_.contains({value, 2})) return write_choice(out, value);
  for (int copy = 0; copy < copies_; ++copy)
    out.line("{} {} = {};", type(value), name(value, copy), expression(value, copy));
}

void Packs::write_choice(Writer& out, Value select) {
  for (int copy = 0; copy < copies_; ++copy) out.line("{} {};", type(select), name(select, copy));
  for (const int side : {1, 2}) {
    out.open("{}", side == 1 ? formatted("if ({})", scalars_(body_[select].operands[0])) : "else");
    if (const auto own = arms_.find({select, side}); own != arms_.end())
      for (const Value value : std::views::reverse(own->second)) write_statement(out, value);
    for (int copy = 0; copy < copies_; ++copy)
      out.line("{} = {};", name(select, copy), arm(select, side, copy));
    out.close();
  }
}

void Packs::write_assignment(Writer& out, Value set) {
  const Instruction& instruction = body_[set];
  const VariableId id = instruction.variable();
  if (!divergence_.varies(id)) return scalars_.write_statement(out, set);
  if (varies(instruction.operands[0])) return write_effect(out, set);
  for (int copy = 0; copy < copies_; ++copy) {
    const std::string place =
        variable(id, copy) +
        (program_[id].shape.empty() ? "" : formatted("[{}]", scalars_(instruction.operands[0])));
    const std::string value = as(type(id), instruction.operands[1], copy);
    if (divergence_.diverges(set))
      out.line("{0} = blend({1}, {2}, {0});", place, mask(copy), value);
    else
      out.line("{} = {};", place, value);
  }
}

std::string Packs::open_shared_loop(Writer& out, Value loop) {
  scalars_.write_statement(out, loop);
  return "";
}

void Packs::open_region(Writer& out, Value region) {
  const std::vector<Value>& operands = body_[region].operands;
  const bool is_loop = body_[region].op == Op::Loop;
  if (!divergence_.diverges(region)) {
    open_.push_back(region);
    if (!is_loop) return scalars_.write_statement(out, region);
    closings_[region] = open_shared_loop(out, region);
    return;
  }
  for (int copy = 0; copy < copies_; ++copy)
    out.line("{}{} {} = {}{};", is_loop ? "" : "const ", mask_type(), mask_of(region, copy), mask(copy),
             is_loop ? "" : " & " + as(mask_type(), operands[0], copy));
  open_.push_back(region);
  if (!is_loop) return out.open("if ({})", any_in(region));
  if (!varies(operands[0]) && !varies(operands[1])) return scalars_.write_statement(out, region);

  // Each cell counts its own trips, and its counter stays in its range once it has finished.
  const passes::Range range = body_.of(region).range;
  const std::string trip = identifier("trip", region.index);
  out.open("for (u64 {0} = 0;; ++{0})", trip);
  for (int copy = 0; copy < copies_; ++copy)
    out.line("{} &= {};", mask_of(region, copy), has_trip(region, trip, copy));
  out.line("if (!{}) break;", any_in(region));
  if (!varies(region))
    return out.line("const {0} {1} = {0}(wrapping_add({2}, i64({3})));", scalars_.type(region),
                    scalars_(region), scalars_(operands[0]), trip);
  for (int copy = 0; copy < copies_; ++copy)
    out.line("const {0} {1} = counter_of({2}, {3}, {4}, {5});", type(region), name(region, copy),
             mask_of(region, copy), as(type(region), operands[0], copy), trip, literal(Type::Int, range.low));
}

void Packs::write_exit(Writer& out, Value exit) {
  if (!divergence_.diverges(exit)) return out.line("break;");
  const Value loop =
      *std::ranges::find(open_.rbegin(), open_.rend(), Op::Loop, [&](Value one) { return body_[one].op; });
  for (int copy = 0; copy < copies_; ++copy) out.line("{} &= ~{};", mask_of(loop, copy), mask(copy));
  out.line("if (!{}) break;", any_in(loop));
}

}  // namespace gcac::codegen
