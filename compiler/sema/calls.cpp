// Calls of the program's own functions, and casts.

#include <algorithm>

#include "compiler/sema/lower.hpp"
#include "runtime/support/words.hpp"

namespace gcac::sema {
namespace {

// A call takes about as much of the compiler's stack as this many levels of an expression.
constexpr int call_levels = 4;

bool always_returns(const syntax::Block& block) {
  return std::ranges::any_of(block, [](const Statement& statement) {
    return statement.kind == Statement::Kind::Return ||
           (statement.kind == Statement::Kind::If && statement.blocks.size() > statement.expressions.size() &&
            std::ranges::all_of(statement.blocks, always_returns));
  });
}

bool returns_from_loop(const Statement& statement) {
  return std::ranges::any_of(statement.blocks, [&](const syntax::Block& block) {
    return statement.kind == Statement::Kind::For ? contains(block, Statement::Kind::Return)
                                                  : std::ranges::any_of(block, returns_from_loop);
  });
}

bool returns_only_at_end(const syntax::Block& body) {
  const auto returns = [](const Statement& statement) {
    return statement.kind == Statement::Kind::Return ||
           std::ranges::any_of(statement.blocks,
                               [](const auto& block) { return contains(block, Statement::Kind::Return); });
  };
  return body.back().kind == Statement::Kind::Return && std::none_of(body.begin(), body.end() - 1, returns);
}

// Such a body needs no region and no variable.
Operand lower_straight(const Context& at, const syntax::Block& body, const DataType& type) {
  Scope scope = {.block = &body};
  const Context inner = at.in(scope);
  std::for_each(body.begin(), body.end() - 1,
                [&](const Statement& statement) { lower_statement(inner, statement); });
  const Expression& value = body.back().expressions[0];
  const Descent descent(inner, value.span);
  Operand result = fit(inner, lower(inner, value), type, value.span, Passage::Conversion);
  // It may be a variable of the caller's, passed through.
  if (auto* array = std::get_if<Memory>(&result)) array->stable = false;
  return result;
}

std::string need_of_call(const Expression& call, Need need) {
  const std::string_view deed = need == Need::Draws     ? "draws random numbers"
                                : need == Need::Imports ? "calls imported C++"
                                                        : "reads a parameter";
  return formatted("'{}', which {},", call.name.text, deed);
}

Operand call_function(const Context& at, const Expression& call, Global& function) {
  const Descent descent(at, call.span, call_levels);
  const auto& signature = std::get<Signature>(resolve(at, function, call.name.span).meaning);
  expect_arguments(at, call, signature.arguments.size());
  for (const Need need : signature.needs) at.need(need, call.span, need_of_call(call, need));
  std::vector<Operand> arguments;
  arguments.reserve(call.operands.size());
  for (std::size_t n = 0; n < call.operands.size(); ++n)
    arguments.push_back(
        fit(at, lower(at, call[n]), signature.arguments[n], call[n].span, Passage::Conversion));
  if (at.checking()) return read(at, new_temporary(at, call.name.text, signature.result, call.span));
  return apply_function(at, function, arguments);
}

Number lower_cast(const Context& at, const Expression& call, const Scalar& type) {
  expect_arguments(at, call, 1);
  const Number number = lower_number(at, call[0]);
  if (type == int_type) return {convert(at, number, type), type};
  if (type.is_real() && number.type.is_real()) return {convert(at, number, type, Conversion::Cast), type};
  if (!type.enumeration || number.type.enumeration)
    return fit(at, number, type, call[0].span, Passage::Conversion);
  return {as_index(at, number, call[0], std::ssize(type.enumeration->states)), type};
}

[[noreturn]] void unknown_function(const Context& at, const syntax::Name& name) {
  if (at.compilation->imports_failed) throw Abandoned();
  std::vector<std::string_view> known = {"int", "f32", "f64"};
  for (const Builtin& builtin : builtins()) known.push_back(builtin.name);
  for (const auto& entry : at.compilation->functions) known.push_back(entry.first);
  for (const auto& entry : at.compilation->imports) known.push_back(entry.first);
  for (const auto& entry : at.compilation->enumerations) known.push_back(entry.first);
  if (name.text == "count" || name.text == "sum" || name.text == "any" || name.text == "all")
    at.fail(Mistake::BadFold, name.span);
  at.fail(Mistake::UnknownFunction, name.span, name.text, diagnostics::suggestion(name.text, known));
}

}  // namespace

void expect_arguments(const Context& at, const Expression& call, std::size_t count) {
  if (call.operands.size() != count)
    at.fail(Mistake::ArgumentCount, call.span, call.name.text, counted(std::int64_t(count), "argument"),
            call.operands.size());
}

Operand lower_routine(const Context& at, const Declaration& declaration, const DataType& result) {
  const syntax::Name& name = declaration.name();
  if (!at.checking() && returns_only_at_end(declaration.body))
    return lower_straight(at, declaration.body, result);

  Routine routine = {new_slot(at, name.text, result, name.span)};
  if (std::ranges::any_of(declaration.body, returns_from_loop))
    routine.returned = new_flag(at, "returned", name.span);
  Context inner = at;
  inner.routine = &routine;
  // A `return` passes by all that follows it.
  inner.branches += declaration.body.empty() || !returns_only_at_end(declaration.body);
  at.emit(Op::Block);
  lower_block(inner, declaration.body);
  at.emit(Op::End);
  if (!always_returns(declaration.body)) at.fail(Mistake::MissingReturn, name.span, name.text);
  return get(at, routine.result);
}

Operand apply_function(const Context& at, const Global& function, const std::vector<Operand>& arguments) {
  Scope scope;
  Context inner = {at.compilation, at.code_unit, Place::Function, &scope};
  inner.iteration = at.iteration;
  inner.initialising = at.initialising;
  inner.inlined = true;
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    Operand argument = arguments[n];
    // A function can assign nothing of its caller's.
    if (auto* array = std::get_if<Memory>(&argument)) array->stable = true;
    declare_local(inner, function.declaration->members[n].name, argument);
  }
  return lower_routine(inner, *function.declaration, std::get<Signature>(function.meaning).result);
}

Signature check_function(const Context& at, const Declaration& function) {
  const std::int64_t abandoned = at.compilation->abandoned;
  Signature signature;
  for (const syntax::Binding& argument : function.members)
    signature.arguments.push_back(lower_type(at, *argument.type));
  signature.result = lower_type(at, *function.binding.type);

  CodeUnit code_unit = at.new_code_unit(CodeUnit::Kind::Control, true);
  Scope scope;
  Context inner = at.in(code_unit, Place::Function).in(scope);
  inner.needs = &signature.needs;
  for (std::size_t n = 0; n < function.members.size(); ++n) {
    const syntax::Name& name = function.members[n].name;
    declare_local(inner, name,
                  read(inner, new_temporary(inner, name.text, signature.arguments[n], name.span)));
  }
  lower_routine(inner, function, signature.result);
  if (at.compilation->abandoned != abandoned) throw Abandoned();
  return signature;
}

Operand lower_call(const Context& at, const Expression& call) {
  const std::string& name = call.name.text;
  if (Global* function = find_in(at.compilation->functions, name)) return call_function(at, call, *function);
  const Builtin* builtin = find_builtin(name);
  // A header's own template, such as `clamp`, hides nothing.
  if (auto* imported = find_in(at.compilation->imports, name);
      imported && !(builtin && imported->overloads.empty()))
    return call_import(at, call, *imported);
  if (const std::optional<Scalar> type = find_type(at, name)) return lower_cast(at, call, *type);
  if (!builtin) unknown_function(at, call.name);
  if (builtin->need) at.need(*builtin->need, call.span, "'" + name + "'");
  if (builtin->arguments >= 0) expect_arguments(at, call, builtin->arguments);
  return builtin->lower(at, call, *builtin);
}

}  // namespace gcac::sema
