// Assignments to variables, to a cell's own fields, and through links.

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

struct Target {
  Slot slot;
  const syntax::Name* name = nullptr;
  bool own = false;  // A field of `self`.
};

Target field_target(const Context& at, const Cell& cell, FieldId field, const syntax::Name& name, bool own) {
  const Memory memory = field_of(at, cell, field);
  return {{memory.type, memory}, &name, own};
}

std::string hint_about_hidden_field(const Context& at, const syntax::Name& name) {
  return find_own_field(at, name.text) ? formatted("; the field that it hides is 'self.{}'", name.text) : "";
}

Target locate_name(const Context& at, const syntax::Name& name) {
  const Local* local = find_local(at, name.text);
  if (const auto field = find_own_field(at, name.text); field && !local)
    return field_target(at, own_cell(at), *field, name, true);

  lower_name(at, name);
  const Global* global = local ? nullptr : find_in(at.compilation->values, name.text);
  const Slot* slot = local ? std::get_if<Slot>(&local->meaning) : nullptr;
  if (!slot && !(global && global->declaration->kind == Declaration::Kind::Central)) {
    const std::string hidden = hint_about_hidden_field(at, name);
    at.fail(Mistake::NotAssignable, name.span, name.text,
            !hidden.empty() ? hidden
            : local         ? "; declare a variable with 'var'"
                            : "; a value that lasts and changes is declared 'central'");
  }
  if (at.code_unit->kind == CodeUnit::Kind::Rule && (!local || local->code_unit != at.code_unit))
    at.fail(Mistake::RuleAssignsControl, name.span, name.text);
  if (slot) return {*slot, &name};
  const auto& central = std::get<Memory>(global->meaning);
  return {{central.type, central}, &name};
}

bool is_self(const Context& at, const Expression& cell) {
  return cell.kind == Expression::Kind::Name && cell.name.text == "self" && !find_local(at, "self");
}

Target locate(const Context& at, const Expression& target) {
  if (target.kind == Expression::Kind::Name) return locate_name(at, target.name);
  if (target.kind == Expression::Kind::Member) {
    const Operand base = lower(at, target[0]);
    const auto* cell = std::get_if<Cell>(&base);
    if (!cell) mismatch(at, target[0].span, "a cell", base);
    if (axis_named(target.name.text) || axis_named(target.name.text, "d"))
      at.fail(Mistake::NotAssignable, target.name.span, target.name.text, "; cells do not move");
    return field_target(at, *cell, field_named(at, cell->grid, target.name), target.name,
                        is_self(at, target[0]));
  }
  const Descent descent(at, target.span);
  Target result = locate(at, target[0]);
  if (!std::holds_alternative<DataType>(result.slot.form))
    mismatch(at, target[0].span, "an array", get(at, result.slot));
  result.slot.memory = index_array(at, result.slot.memory, target);
  return result;
}

// `world[0, 0] <= true` lacks its field, which is worth saying plainly.
void refuse_whole_cell(const Context& at, const Expression& target) {
  if (!at.checking() || target.kind != Expression::Kind::Index) return;
  const Operand operand = lower(at, target);
  if (std::holds_alternative<Cell>(operand)) mismatch(at, target.span, "a field", operand);
}

void assign_variable(const Context& at, const Statement& statement, const Target& target) {
  const std::string& assigner = statement.keyword.text;
  const Expression& value = statement.expressions[1];
  if (assigner == "<=")
    at.fail(Mistake::VariableAssignment, statement.keyword.span, target.name->text,
            hint_about_hidden_field(at, *target.name));
  Operand operand = lower(at, value);
  if (assigner != "=")
    operand = combine(at, std::string_view(assigner).substr(0, assigner.size() - 1), get(at, target.slot),
                      statement.expressions[0].span, operand, value.span);
  put(at, target.slot, operand, value.span, Passage::Store);
}

Combine link_kind(const Context& at, const syntax::Name& assigner, const Target& target) {
  static const ByName<Combine> kinds = {{"<=", Combine::Assign}, {"+=", Combine::Add}, {"min=", Combine::Min},
                                        {"max=", Combine::Max},  {"&=", Combine::And}, {"|=", Combine::Or},
                                        {"^=", Combine::Xor}};
  const Combine kind = kinds.at(assigner.text);
  const Scalar& type = target.slot.memory.type.scalar;
  const auto expect = [&](bool suits, std::string_view takes, std::string_view why) {
    if (!suits)
      at.fail(Mistake::LinkWriteType, assigner.span, assigner.text, takes, target.name->text, type.name(),
              why);
  };
  if (kind == Combine::Add)
    expect(type.is_integer(), "integers",
           type.is_real() ? "; a real sum depends on its order, so add scaled integers" : "");
  else if (kind == Combine::Min || kind == Combine::Max)
    expect(type.is_integer() || type.is_real(), "integers or reals", "");
  else if (kind != Combine::Assign)
    expect(type.is_integer() || type.is_bool(), "integers or bools", "");

  const std::string& earlier =
      at.code_unit->link_writers.try_emplace(target.slot.memory.field, assigner.text).first->second;
  if (earlier != assigner.text) at.fail(Mistake::MixedLinkWrites, assigner.span, target.name->text, earlier);
  return kind;
}

void assign_field(const Context& at, const Statement& statement, const Target& target) {
  const syntax::Name& assigner = statement.keyword;
  if (at.place != Place::Rule)
    at.fail(Mistake::NotAvailable, assigner.span, "a write to a field", at.place_name(),
            "; fields are written in a 'foreach'");
  if (assigner.text == "=") at.fail(Mistake::FieldAssignment, assigner.span);
  Destination destination = {target.slot.memory};
  if (!target.own || assigner.text != "<=") destination.link = link_kind(at, assigner, target);
  const Expression& value = statement.expressions[1];
  write(at, destination, lower(at, value), value.span, Passage::Store);
}

}  // namespace

void lower_assignment(const Context& at, const Statement& assignment) {
  refuse_whole_cell(at, assignment.expressions[0]);
  const Target target = locate(at, assignment.expressions[0]);
  if (target.slot.memory.field)
    assign_field(at, assignment, target);
  else
    assign_variable(at, assignment, target);
}

}  // namespace gcac::sema
