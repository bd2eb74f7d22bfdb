// `init` gives a field its start unless a file did. Only a write that asks `loaded` goes over the file's
// values.

#include <set>

#include "compiler/ir/influence.hpp"
#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

struct Write {
  RuleId rule;  // None, in the control code.
  Value at;
  auto operator<=>(const Write&) const = default;  // NOLINT(modernize-use-nullptr): a fault of that check
};

const Code& code_of(const ir::Unit& unit, RuleId rule) { return rule ? unit[rule].body : unit.program.init; }

// Those of the writes whose place, value or condition follows from an operation on the field.
std::set<Write> influenced(const ir::Unit& unit, const std::set<Write>& writes, Op op, FieldId field) {
  using Through = ir::Influence::Through;
  ir::Influence influence(
      unit,
      [=](const Code& /*code*/, const Instruction& one) { return one.op == op && one.field() == field; },
      op == Op::Load ? Through::VariablesAndFields : Through::Variables);
  influence.follow(unit.program.init);
  std::set<Write> found;
  for (const Write& write : writes)
    if (const Code& body = code_of(unit, write.rule);
        influence.reaches(body, write.at) || influence.steers(body, write.at))
      found.insert(write);
  return found;
}

Code guarded(const ir::Unit& unit, RuleId rule, const std::set<Write>& writes) {
  return ir::rebuilt(unit.program, code_of(unit, rule),
                     [&](ir::Builder& out, Value at, Instruction instruction) {
                       if (!writes.contains({rule, at})) return out.add(std::move(instruction));
                       out.add(Op::If, {out.add(Op::Not, {out.add(Op::Loaded, {}, instruction.target)})});
                       out.add(std::move(instruction));
                       return out.add(Op::End);
                     });
}

}  // namespace

void protect_loaded_fields(ir::Unit& unit) {
  std::map<FieldId, std::set<Write>> writes;
  std::set<std::pair<Op, FieldId>> uses;
  std::vector<RuleId> rules;
  const auto survey = [&](const Code& code, RuleId rule) {
    for (Value at{0}; at.index < code.size(); ++at.index) {
      const Op op = code[at].op;
      if (is_write(op) && !unit.program.is_tally(code[at].field()))
        writes[code[at].field()].insert({rule, at});
      if (op == Op::Load || op == Op::Loaded) uses.emplace(op, code[at].field());
      if (op == Op::Foreach || op == Op::Fold) rules.push_back(code[at].rule());
    }
  };
  survey(unit.program.init, {});
  for (const RuleId rule : rules) survey(unit[rule].body, rule);

  std::set<Write> yielding;
  for (auto& [field, own] : writes) {
    if (uses.contains({Op::Loaded, field}))
      for (const Write& deliberate : influenced(unit, own, Op::Loaded, field)) own.erase(deliberate);
    yielding.insert(own.begin(), own.end());
    if (!uses.contains({Op::Load, field})) continue;
    if (const std::set<Write> doubtful = influenced(unit, own, Op::Load, field); !doubtful.empty())
      unit.program.fields[field.index].recomputed_line =
          code_of(unit, doubtful.begin()->rule)[doubtful.begin()->at].line;
  }
  for (const RuleId rule : rules) unit.rules[rule.index].body = guarded(unit, rule, yielding);
  unit.program.init = guarded(unit, {}, yielding);
}

}  // namespace gcac::sema
