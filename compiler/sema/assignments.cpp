// Assignments to variables, to a cell's own fields, and through links.

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

struct Target {
  Slot slot;
  const syntax::Name* name = nullptr;
  bool own = false;  // A field of `self`.
  const Expression* integer_start = nullptr;
};

Target field_target(const Context& at, const Cell& cell, FieldId field, const syntax::Name& name, bool own) {
  const Memory memory = field_of(at, cell, field);
  return {{memory.type, memory}, &name, own};
}

std::string hint_about_hidden_field(const Context& at, const syntax::Name& name) {
  return find_own_field(at, name.text) ? formatted("; the field that it hides is 'self.{}'", name.text) : "";
}

// Its text, as it would stand beside an operator.
std::string as_operand(const Context& at, const Expression& expression) {
  const std::string text(at.compilation->report.text_at(expression.span));
  const bool is_loose =
      expression.kind == Expression::Kind::Binary || expression.kind == Expression::Kind::Conditional;
  return is_loose ? "(" + text + ")" : text;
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
  if (slot) return {*slot, &name, false, local->integer_start};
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

// The value that an assignment leaves.
Operand new_value(const Context& at, const Statement& statement, const Target& target) {
  const std::string_view assigner = statement.keyword.text;
  const Expression& value = statement.expressions[1];
  Operand operand = lower(at, value);
  if (assigner == "=" || assigner == "<=") return operand;
  return combine(at, assigner.substr(0, assigner.size() - 1), get(at, target.slot),
                 statement.expressions[0].span, operand, value.span);
}

void assign_variable(const Context& at, const Statement& statement, const Target& target) {
  if (statement.keyword.text == "<=")
    at.fail(Mistake::VariableAssignment, statement.keyword.span, target.name->text,
            hint_about_hidden_field(at, *target.name));
  const Span span = statement.expressions[1].span;
  const Operand value = new_value(at, statement, target);
  if (const Expression* start = target.integer_start;
      start && data_type_of(at, value, span).scalar.is_real()) {
    const std::string_view text = at.compilation->report.text_at(start->span);
    const bool is_decimal =
        start->kind == Expression::Kind::Integer && text.find_first_of("xXbB") == text.npos;
    at.fail(Mistake::RealIntoVariable, span, target.name->text,
            formatted("var {} = {}{};", target.name->text, is_decimal ? "" : "1.0 * ",
                      is_decimal ? std::string(text) + ".0" : as_operand(at, *start)));
  }
  put(at, target.slot, value, span, Passage::Store);
}

// `u += 0.1` is a write through the link `self`, which is seldom what is meant where no link could do it.
void refuse_own_update(const Context& at, const Statement& statement, const Target& target) {
  const std::string& assigner = statement.keyword.text;
  const bool is_sum = assigner == "+=" || assigner == "-=", is_product = assigner == "*=" || assigner == "/=";
  if (!is_product && !(is_sum && target.own && target.slot.memory.type.scalar.is_real())) return;
  if (!target.own)
    at.fail(Mistake::NotAvailable, statement.keyword.span, "'" + assigner + "'", "a write through a link",
            "");
  const std::string_view field = at.compilation->report.text_at(statement.expressions[0].span);
  at.fail(Mistake::OwnFieldUpdate, statement.keyword.span, assigner,
          is_sum ? "adds only integers" : "cannot multiply or divide",
          formatted("{0} <= {0} {1} {2}", field, assigner[0], as_operand(at, statement.expressions[1])));
}

Combine link_kind(const Context& at, const syntax::Name& assigner, const Target& target) {
  static const ByName<Combine> kinds = {{"<=", Combine::Assign}, {"+=", Combine::Add},   {"-=", Combine::Add},
                                        {"min=", Combine::Min},  {"max=", Combine::Max}, {"&=", Combine::And},
                                        {"|=", Combine::Or},     {"^=", Combine::Xor}};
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
  if (kinds.at(earlier) != kind) at.fail(Mistake::MixedLinkWrites, assigner.span, target.name->text, earlier);
  return kind;
}

void assign_field(const Context& at, const Statement& statement, const Target& target) {
  const syntax::Name& assigner = statement.keyword;
  const Span span = statement.expressions[1].span;
  if (at.place != Place::Rule && at.place != Place::Control)
    at.fail(Mistake::NotAvailable, assigner.span, "a write to a field", at.place_name(),
            "; fields are written in a 'foreach'");
  if (assigner.text == "=") at.fail(Mistake::FieldAssignment, assigner.span);
  if (at.place == Place::Control)
    return write(at, {target.slot.memory, Combine::Assign}, new_value(at, statement, target), span,
                 Passage::Store);
  refuse_own_update(at, statement, target);
  Destination destination = {target.slot.memory};
  if (!target.own || assigner.text != "<=") destination.link = link_kind(at, assigner, target);
  Operand value = lower(at, statement.expressions[1]);
  if (assigner.text != "-=") return write(at, destination, value, span, Passage::Store);
  // The negative wraps in an unsigned field, as it is meant to.
  write(at, destination, combine(at, "-", Number{at.integer(0), int_type}, span, value, span), span,
        Passage::Conversion);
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
