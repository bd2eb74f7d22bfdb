// Statements, but for assignments. After a mistake in the head of one, its body is still checked.

#include <algorithm>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

void expect_place(const Context& at, const Statement& statement, bool allowed, std::string_view where) {
  if (!allowed) at.fail(Mistake::MisplacedStatement, statement.keyword.span, statement.keyword.text, where);
}

Operand lower_let(const Context& at, const syntax::Binding& binding) {
  const Span span = binding.value->span;
  const std::optional<DataType> type = declared_type(at, binding);
  Operand value = lower(at, *binding.value);
  if (type) value = fit(at, value, *type, span, Passage::Store);
  return kept(at, binding.name.text, value, span);
}

Slot lower_var(const Context& at, const syntax::Binding& binding) {
  const std::optional<Operand> value =
      binding.value ? std::optional(lower(at, *binding.value)) : std::nullopt;
  Form form = binding.type ? lower_type(at, *binding.type) : form_of(at, *value, binding.value->span);
  if (auto* type = std::get_if<DataType>(&form)) type->scalar.untyped = false;
  Slot slot = new_slot(at, binding.name.text, form, binding.name.span);
  slot.memory.stable = false;
  if (value)
    put(at, slot, *value, binding.value->span, Passage::Store);
  else
    write_zeros(at, slot.memory);
  return slot;
}

void lower_local(const Context& at, const Statement& statement) {
  const syntax::Binding& binding = statement.binding;
  Local local;
  at.attempt([&] {
    if (statement.kind == Statement::Kind::Let) {
      const Operand value = lower_let(at, binding);
      const auto* number = std::get_if<Number>(&value);
      if (at.checking() && number && number->type.is_integer() && !binding.type)
        local.certainty = certainty_of(at, *binding.value);
      local.meaning = value;
    } else {
      const Slot slot = lower_var(at, binding);
      const auto* type = std::get_if<DataType>(&slot.form);
      if (type && type->scalar.is_integer() && !binding.type) local.integer_start = &*binding.value;
      local.meaning = slot;
    }
    local.origin = origin_of_local(at, statement);
  });
  Local& declared = declare_local(at, binding.name, std::move(local.meaning));
  declared.origin = local.origin;
  declared.certainty = local.certainty;
  declared.integer_start = local.integer_start;
}

void lower_if(const Context& at, const Statement& statement) {
  for (std::size_t n = 0; n < statement.blocks.size(); ++n) {
    if (n > 0) at.emit(Op::Else);
    if (n < statement.expressions.size())
      at.attempt([&] {
        at.emit(Op::If, {lower_condition(n == 0 ? at : at.in_branch(), statement.expressions[n])});
      });
    lower_block(at.in_branch(), statement.blocks[n]);
  }
  for (std::size_t n = 0; n < statement.expressions.size(); ++n) at.emit(Op::End);
}

void lower_loop_body(Context at, const Statement& statement, const Breakable& loop) {
  at.loop = &loop;
  for (const auto leaving : {Statement::Kind::Break, Statement::Kind::Return, Statement::Kind::Stop})
    at.branches += contains(statement.blocks[0], leaving);
  lower_block(at, statement.blocks[0]);
}

void lower_for(const Context& at, const Statement& statement) {
  const Expression& over = *statement.binding.value;
  const Operand domain = lower(at, over);
  const auto* grid = std::get_if<GridId>(&domain);
  if (grid && at.place != Place::Rule && at.place != Place::View)
    at.fail(Mistake::MisplacedStatement, statement.keyword.span, "for",
            "a rule when it goes over a grid; use 'foreach' or a fold");
  if (const auto* cells = std::get_if<Neighborhood>(&domain);
      cells && !cells->centre && at.place == Place::Control)
    at.fail(Mistake::MisplacedStatement, statement.keyword.span, "for",
            "a rule when it goes over a neighborhood");

  Breakable loop;
  std::vector<Memory> exits;
  if (grid && at.program()[*grid].rank > 1 && contains(statement.blocks[0], Statement::Kind::Break))
    exits.push_back(*(loop.broken = new_flag(at, "broken", statement.keyword.span)));
  const bool returns = at.routine && contains(statement.blocks[0], Statement::Kind::Return);
  if (returns) exits.push_back(*at.routine->returned);
  iterate(at, statement.binding.name, over, domain, exits,
          [&](const Context& inner) { lower_loop_body(inner, statement, loop); });
  if (returns) exit_if(at, read_scalar(at, *at.routine->returned));
}

void check_for_body(const Context& at, const Statement& statement) {
  Scope scope;
  const Context inner = at.in(scope);
  declare_local(inner, statement.binding.name, {});
  lower_loop_body(inner, statement, {});
}

void lower_while(const Context& at, const Statement& statement) {
  expect_place(at, statement, at.place == Place::Control,
               "control code, so that a rule always ends; use a 'for' with a 'break'");
  const Value first = at.integer(0);
  const Iteration iteration = {at.emit(Op::Loop, {first, at.integer(INT64_MAX)}), first, at.code_unit,
                               at.iteration};
  Context inner = at.in_branch();
  inner.iteration = &iteration;
  at.attempt([&] { exit_if(at, at.emit(Op::Not, {lower_condition(inner, statement.expressions[0])})); });
  lower_loop_body(inner, statement, {});
  at.emit(Op::End);
}

void lower_foreach(const Context& at, const Statement& statement) {
  expect_place(at, statement, at.place == Place::Control,
               "control code; a rule goes over a grid with 'for c in GRID'");
  const Operand over = lower(at, statement.expressions[0]);
  if (!std::holds_alternative<GridId>(over)) mismatch(at, statement.expressions[0].span, "a grid", over);

  // In a procedure, the same text may have been here before.
  at.code_unit->shared_folds.clear();
  CodeUnit code_unit = at.new_code_unit(CodeUnit::Kind::Rule, at.checking());
  Context inner = at.in(code_unit, Place::Rule);
  inner.grid = std::get<GridId>(over);
  inner.loop = nullptr;
  // Op::Ordinal already tells the runs of one foreach apart.
  inner.iteration = nullptr;
  lower_block(inner, statement.blocks[0]);
  at.emit(Op::Foreach, {},
          add_rule(at, ir::Rule::Kind::Update, inner.grid, code_unit.code.finish(), statement.keyword.span)
              .index);
}

void lower_return(const Context& at, const Statement& statement) {
  expect_place(at, statement, at.routine, "a function or a view");
  const Expression& value = statement.expressions[0];
  const Operand result = lower(at, value);
  if (std::optional<DataType>* type = at.routine->inferred)
    *type = *type ? std::get<DataType>(common_form(at, **type, result, value.span))
                  : data_type_of(at, result, value.span);
  else
    put(at, at.routine->result, result, value.span, Passage::Conversion);
  if (at.loop) write_scalar(at, *at.routine->returned, at.code().boolean(true));
  at.emit(Op::Exit);
}

void lower_break(const Context& at, const Statement& statement) {
  expect_place(at, statement, at.loop, "a 'for' or a 'while', and cannot leave a rule");
  if (at.loop->broken) write_scalar(at, *at.loop->broken, at.code().boolean(true));
  at.emit(Op::Exit);
}

void dispatch(const Context& at, const Statement& statement) {
  switch (statement.kind) {
    using enum Statement::Kind;
    case Let:
    case Var: return lower_local(at, statement);
    case Assignment: return lower_assignment(at, statement);
    case If: return lower_if(at, statement);
    case For: return lower_for(at, statement);
    case While: return lower_while(at, statement);
    case Foreach: return lower_foreach(at, statement);
    case Return: return lower_return(at, statement);
    case Break: return lower_break(at, statement);
    case Invocation: return lower_invocation(at, statement);
    case Assert: return lower_assert(at, statement);
    case Print: return lower_print(at, statement);
    case Stop: break;
  }
  expect_place(at, statement, at.place == Place::Control,
               "control code; test for the end with a fold after the foreach");
  at.emit(Op::Stop);
}

}  // namespace

void lower_statement(const Context& at, const Statement& statement) {
  const Descent descent(at, statement.keyword.span, statement.blocks.empty() ? 1 : 3);
  if (!at.attempt([&] { dispatch(at, statement); }) && statement.kind == Statement::Kind::For)
    check_for_body(at, statement);
}

void lower_block(const Context& at, const syntax::Block& block) {
  Scope scope = {.block = &block};
  const Context inner = at.in(scope);
  for (const Statement& statement : block) lower_statement(inner, statement);
}

bool contains(const syntax::Block& block, Statement::Kind kind) {
  return std::ranges::any_of(block, [&](const Statement& statement) {
    if (statement.kind == kind) return true;
    if (kind == Statement::Kind::Break && statement.kind != Statement::Kind::If) return false;
    return std::ranges::any_of(statement.blocks,
                               [&](const syntax::Block& inner) { return contains(inner, kind); });
  });
}

}  // namespace gcac::sema
