// The bodies of functions, procedures and views.

#include <algorithm>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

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

// With `inferred`, that becomes the type in which the returned values meet.
Operand lower_returns(const Context& at, const Declaration& declaration, const DataType& result,
                      std::optional<DataType>* inferred) {
  const syntax::Name& name = declaration.name();
  Routine routine = {new_slot(at, name.text, result, name.span), inferred};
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

Role role_of(const Context& at, const Declaration& routine, const syntax::TypeName& type) {
  static const ByName<Role> roles = {{"cell", Role::Cell}, {"field", Role::Field}, {"grid", Role::Grid}};
  const Role* role = find_in(roles, type.name.text);
  if (!role || find_type(at, type.name.text) || !type.lengths.empty() || type.is_open) return Role::Data;
  if (*role == Role::Grid && routine.kind == Declaration::Kind::Function)
    at.fail(Mistake::NotAvailable, type.name.span, "a grid", "a function",
            "; pass one of its cells, or write a procedure");
  if (*role == Role::Field && routine.kind == Declaration::Kind::Procedure)
    at.fail(Mistake::NotAvailable, type.name.span, "a field", "a procedure's arguments", "; pass its grid");
  return *role;
}

// A generic function's needs must be known before it has an instance, so they are read off its text.
class Needs {
 public:
  Needs(const Context& at, std::vector<Need>& found) : at_(at), found_(found) {}

  void of(const syntax::Block& block) {
    for (const Statement& statement : block) {
      const Descent descent(at_, statement.keyword.span);
      if (statement.kind == Statement::Kind::Assert) add(Need::Checks);
      if (statement.kind == Statement::Kind::Print) add(Need::Printing);
      if (statement.binding.value) of(*statement.binding.value);
      for (const Expression& expression : statement.expressions) of(expression);
      for (const syntax::Block& inner : statement.blocks) of(inner);
    }
  }

 private:
  void add(Need need) {
    if (std::ranges::count(found_, need) == 0) found_.push_back(need);
  }

  void of(const Expression& expression) {
    const Descent descent(at_, expression.span);
    for (const Expression& operand : expression.operands) of(operand);
    if (names_open_array(at_, expression)) add(Need::Checks);
    if (expression.kind != Expression::Kind::Call) return;
    const std::string& name = expression.name.text;
    if (Global* function = find_in(at_.compilation->functions, name)) {
      for (const Need need : std::get<Signature>(resolve(at_, *function, expression.span).meaning).needs)
        add(need);
    } else if (const ImportedName* imported = find_in(at_.compilation->imports, name);
               imported && !imported->overloads.empty()) {
      add(Need::Imports);
    } else if (const Builtin* builtin = find_builtin(name); builtin && builtin->need == Need::Draws) {
      add(Need::Draws);
    }
  }

  const Context& at_;
  std::vector<Need>& found_;
};

// Its neighborhoods fit the grid of its first cell or field.
void declare_arguments(Context& at, const Declaration& routine, const std::vector<Operand>& arguments) {
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    const auto* cell = std::get_if<Cell>(&arguments[n]);
    const auto* field = std::get_if<Memory>(&arguments[n]);
    if (routine.kind == Declaration::Kind::Function && !at.nearby &&
        (cell || (field && field->type.shape.empty())))
      at.nearby = cell ? cell->grid : at.program()[field->field].grid;
    declare_local(at, routine.members[n].name, arguments[n]);
  }
}

Context inside_call(const Context& at, Place place, Scope& scope) {
  Context inner = {at.compilation, at.code_unit, place, &scope};
  inner.iteration = at.iteration;
  inner.initialising = at.initialising;
  inner.inlined = place == Place::Function;
  inner.is_copy = true;
  return inner;
}

}  // namespace

Operand lower_routine(const Context& at, const Declaration& declaration, const DataType& result) {
  if (!at.checking() && returns_only_at_end(declaration.body))
    return lower_straight(at, declaration.body, result);
  return lower_returns(at, declaration, result, nullptr);
}

Operand apply_function(const Context& at, const Global& function, std::vector<Operand> arguments) {
  Scope scope;
  Context inner = inside_call(at, Place::Function, scope);
  // A function can assign nothing of its caller's.
  for (Operand& argument : arguments)
    if (auto* array = std::get_if<Memory>(&argument)) array->stable = true;
  declare_arguments(inner, *function.declaration, arguments);
  return lower_routine(inner, *function.declaration, std::get<Signature>(function.meaning).result);
}

void apply_procedure(const Context& at, const Global& procedure, std::vector<Operand> arguments) {
  const Declaration& declaration = *procedure.declaration;
  Scope scope;
  Context inner = inside_call(at, Place::Control, scope);
  for (std::size_t n = 0; n < arguments.size(); ++n)
    arguments[n] = kept(at, declaration.members[n].name.text, arguments[n], declaration.name().span);
  declare_arguments(inner, declaration, arguments);
  lower_block(inner, declaration.body);
}

Signature check_routine(const Context& at, const Global& routine) {
  const Declaration& declaration = *routine.declaration;
  const bool is_function = declaration.kind == Declaration::Kind::Function;
  const std::int64_t abandoned = at.compilation->abandoned;
  Signature signature;
  for (const syntax::Binding& argument : declaration.members) {
    signature.roles.push_back(role_of(at, declaration, *argument.type));
    signature.arguments.push_back(signature.roles.back() == Role::Data ? lower_type(at, *argument.type)
                                                                       : DataType());
  }
  if (declaration.binding.type) signature.result = lower_type(at, *declaration.binding.type);
  if (signature.is_generic() && routine.examples.empty()) {
    if (is_function) Needs(at, signature.needs).of(declaration.body);
    return signature;
  }

  CodeUnit code_unit = at.new_code_unit(CodeUnit::Kind::Control, true);
  Scope scope;
  Context inner = at.in(code_unit, is_function ? Place::Function : Place::Control).in(scope);
  inner.needs = &signature.needs;
  inner.is_copy = signature.is_generic();
  std::vector<Operand> arguments;
  for (std::size_t n = 0; n < declaration.members.size(); ++n) {
    const syntax::Name& name = declaration.members[n].name;
    if (signature.roles[n] == Role::Data)
      arguments.push_back(read(inner, new_temporary(inner, name.text, signature.arguments[n], name.span)));
    else
      for (Value* value : values_of(arguments.emplace_back(routine.examples[n]))) *value = inner.integer(0);
  }
  declare_arguments(inner, declaration, arguments);
  std::optional<DataType> inferred;
  if (is_function)
    lower_returns(inner, declaration, signature.result, declaration.binding.type ? nullptr : &inferred);
  else
    lower_block(inner, declaration.body);
  if (at.compilation->abandoned != abandoned) throw Abandoned();
  signature.result = inferred.value_or(signature.result);
  return signature;
}

}  // namespace gcac::sema
