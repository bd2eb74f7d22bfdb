#include "compiler/ir/influence.hpp"

#include <algorithm>
#include <utility>

namespace gcac::ir {

Influence::Influence(const Unit& unit, Sources sources, Through through)
    : unit_(unit),
      sources_(std::move(sources)),
      through_(through),
      lives_(unit.program.variables.size()),
      variables_(unit.program.variables.size()),
      fields_(unit.program.fields.size()) {
  std::int64_t position = 0;
  for (const Code* code : control_codes(unit.program)) survey(*code, position);
  for (const Rule& rule : unit.rules)
    if (!marks_.contains(&rule.body)) survey(rule.body, position);
  for (VariableId id{0}; id.index < std::ssize(lives_); ++id.index)
    if (unit.program[id].kind == Variable::Kind::Central) lives_[id.index] = {-1, INT64_MAX};
}

void Influence::survey(const Code& code, std::int64_t& position) {
  std::vector<Mark>& marks = marks_[&code];
  marks.resize(code.size());
  std::vector<Stretch*> open;
  for (Value at{0}; at.index < code.size(); ++at.index) {
    const Op op = code[at].op;
    ++position;
    if (op == Op::Get || op == Op::Set) {
      Stretch& life = lives_[code[at].target];
      life = {std::min(life.first, position), std::max(life.last, position)};
    }
    if (op == Op::Foreach || op == Op::Fold) survey(unit_[code[at].rule()].body, position);
    if (opens_region(op)) open.emplace_back(&marks[at.index].region)->first = position;
    if (op == Op::End) {
      open.back()->last = position;
      open.pop_back();
    }
  }
}

bool Influence::follow(const Code& code) {
  const std::int64_t before = changes_;
  walk(code, nullptr);
  return changes_ != before;
}

void Influence::set(bool& flag, bool value) {
  changes_ += value && !flag;
  flag = flag || value;
}

void Influence::walk(const Code& code, const Stretch* steering) {
  struct Region {
    Value start;
    const Stretch* steering;  // Around it.
    std::int64_t changes;
  };
  std::vector<Mark>& marks = marks_.at(&code);
  std::vector<Region> open;
  const auto steering_inside = [&](const Region& region) {
    const Mark& start = marks[region.start.index];
    return start.is_steering ? &start.region : region.steering;
  };
  for (Value at{0}; at.index < code.size(); ++at.index) {
    const Instruction& instruction = code[at];
    Mark& mark = marks[at.index];
    const bool from_operands = (instruction.op != Op::Load || through_ != Through::ValuesOfFields) &&
                               std::ranges::any_of(instruction.operands, [&](Value operand) {
                                 return marks[operand.index].is_reached;
                               });
    set(mark.is_steered, steering != nullptr);
    set(mark.is_reached, from_operands || sources_(code, instruction));
    if (opens_region(instruction.op)) {
      set(mark.is_steering, from_operands);
      steering = steering_inside(open.emplace_back(Region{at, steering, changes_}));
    } else if (instruction.op == Op::Exit) {
      const auto left = std::find_if(open.rbegin(), open.rend(),
                                     [&](const Region& one) { return code[one.start].op != Op::If; });
      if (steering == left->steering) continue;
      // All that is left of the loop or the block now depends on it.
      set(marks[left->start.index].is_steering, true);
      for (auto inner = left.base(); inner != open.end(); ++inner)
        inner->steering = steering_inside(*(inner - 1));
    } else if (instruction.op == Op::End) {
      const Region region = open.back();
      open.pop_back();
      steering = region.steering;
      // A later trip sees what this one reached.
      if (code[region.start].op == Op::Loop && changes_ != region.changes) at.index = region.start.index - 1;
    } else if (instruction.op == Op::Set) {
      // A variable that lives inside a region is the same whether or not others run that region.
      const bool is_chosen = steering != nullptr && !steering->holds(lives_[instruction.target]);
      bool is_reached = variables_[instruction.target];
      set(is_reached, from_operands || is_chosen);
      variables_[instruction.target] = is_reached;
    } else if (is_write(instruction.op)) {
      if (from_operands || steering != nullptr) note_write(instruction.field());
    } else {
      set(mark.is_reached, carry_out(instruction, steering));
    }
  }
}

void Influence::reach(std::vector<bool>& flags, std::int32_t index) {
  changes_ += !flags[index];
  flags[index] = true;
}

// A tally's field is only the way to its variable.
void Influence::note_write(FieldId field) {
  if (through_ == Through::Variables && !unit_.program.is_tally(field)) return;
  if (is_in_rule_)
    written_.push_back(field);
  else
    reach(fields_, field.index);
}

// Whether what the instruction gets from memory or from a rule is reached.
bool Influence::carry_out(const Instruction& instruction, const Stretch* steering) {
  if (instruction.op == Op::Get) return variables_[instruction.target];
  if (instruction.op == Op::Load) return fields_[instruction.target];
  if (instruction.op == Op::Collect) {
    const Tally& tally = unit_.program.tallies[instruction.target];
    if (fields_[tally.copies.index]) reach(variables_, tally.total.index);
  }
  if (instruction.op != Op::Foreach && instruction.op != Op::Fold) return false;
  const Code& body = unit_[instruction.rule()].body;
  is_in_rule_ = true;
  walk(body, steering);
  is_in_rule_ = false;
  for (const FieldId field : std::exchange(written_, {})) reach(fields_, field.index);
  return std::ranges::any_of(body.results, [&](Value result) { return reaches(body, result); });
}

}  // namespace gcac::ir
