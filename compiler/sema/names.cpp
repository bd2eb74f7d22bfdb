// What a name means. Locals hide everything else, and globals hide built-ins.

#include <numbers>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

std::string quoted(const syntax::Name& name) { return "'" + name.text + "'"; }

// A rule cannot change a variable of the control code.
Memory as_seen_from(const Context& at, Memory memory) {
  memory.stable = memory.stable || (at.code_unit->kind == CodeUnit::Kind::Rule &&
                                    at.program()[memory.variable].kind != Variable::Kind::Local);
  return memory;
}

Operand read_local(const Context& at, const Local& local, const syntax::Name& name) {
  if (std::holds_alternative<std::monostate>(local.meaning)) throw Abandoned();
  if (at.place == Place::Constant && local.code_unit != at.code_unit)
    at.fail(Mistake::NotConstant, name.span, quoted(name));
  if (at.is_length && local.code_unit != at.code_unit) at.fail(Mistake::NotFixed, name.span, quoted(name));
  if (const auto* slot = std::get_if<Slot>(&local.meaning))
    return get(at, {slot->form, as_seen_from(at, slot->memory)});
  const Operand operand = operand_of(at, name);
  const auto* field = std::get_if<Memory>(&operand);
  return field && field->type.shape.empty() ? read(at, *field) : operand;
}

Operand read_global(const Context& at, Global& global, const syntax::Name& name) {
  const Declaration::Kind kind = global.declaration->kind;
  if (kind == Declaration::Kind::Parameter)
    at.need(Need::Parameters, name.span, "the parameter " + quoted(name));
  if (kind == Declaration::Kind::Central)
    at.need(Need::RunState, name.span, "the central variable " + quoted(name));
  if (kind == Declaration::Kind::Grid) at.need(Need::RunState, name.span, "the grid " + quoted(name));
  const auto& meaning = resolve(at, global, name.span).meaning;
  if (const auto* grid = std::get_if<GridId>(&meaning)) return *grid;
  if (const auto* neighborhood = std::get_if<Neighborhood>(&meaning)) return *neighborhood;
  return read(at, as_seen_from(at, std::get<Memory>(meaning)));
}

// A name that a cell has of its own must not be a global value too.
void refuse_rival(const Context& at, const syntax::Name& name, std::string_view own) {
  static const std::map<Declaration::Kind, std::string_view> kinds = {
      {Declaration::Kind::Constant, "constant"},
      {Declaration::Kind::Parameter, "parameter"},
      {Declaration::Kind::Central, "central variable"}};
  const Global* global = find_in(at.compilation->values, name.text);
  if (const auto* kind = global ? find_in(kinds, global->declaration->kind) : nullptr)
    at.fail(Mistake::AmbiguousName, name.span, name.text, own, *kind,
            at.compilation->report.line_from(name.span, global->declaration->name().span.line));
}

Number state_of(const Context& at, const Enumeration& enumeration, std::string_view state) {
  return {at.integer(enumeration.numbers.at(state)), Scalar::of(enumeration)};
}

Number coordinate(const Context& at, const syntax::Name& name, int axis) {
  at.need(Need::RunState, name.span, quoted(name));
  if (!at.grid)
    at.fail(Mistake::NotAvailable, name.span, quoted(name), at.place_name(),
            "; name a cell, as in 'c." + name.text + "'");
  return {own_cell(at).at[axis], int_type};
}

std::string hint_for_unknown(const Context& at, std::string_view name) {
  const Compilation& compilation = *at.compilation;
  for (const Field& field : at.program().fields)
    if (field.name == name && !at.program()[field.grid].is_view)
      return formatted("; it is a field of '{0}', so name a cell, as in '{0}[...].{1}'",
                       at.program()[field.grid].name, name);
  if (compilation.functions.contains(name) || find_builtin(name))
    return formatted("; to call the function, write '{}(...)'", name);

  std::vector<std::string_view> known = {"self",        "generation", "pi",   "moore",
                                         "von_neumann", "hex",        "true", "false"};
  const auto add_keys = [&](const auto& map) {
    for (const auto& entry : map) known.push_back(entry.first);
  };
  for (const Scope* scope = at.scope; scope; scope = scope->outer) add_keys(scope->locals);
  if (at.grid) add_keys(compilation.fields[at.grid.index]);
  add_keys(compilation.values);
  add_keys(compilation.states);
  return diagnostics::suggestion(name, known);
}

Operand read_builtin(const Context& at, const syntax::Name& name) {
  if (const auto axis = axis_named(name.text); axis && at.place != Place::Function)
    return coordinate(at, name, *axis);
  if (name.text == "pi")
    return Number{at.code().constant(Type::F64, bits_of(std::numbers::pi)), untyped_real};
  if (name.text == "moore" || name.text == "von_neumann" || name.text == "hex")
    return builtin_neighborhood(at, name, 1);
  if (name.text != "generation" && name.text != "self" && !axis_named(name.text))
    at.fail(Mistake::UnknownName, name.span, name.text, hint_for_unknown(at, name.text));
  at.need(Need::RunState, name.span, quoted(name));
  if (name.text == "generation") return Number{at.emit(Op::Generation), int_type};
  if (!at.has_self())
    at.fail(Mistake::NotAvailable, name.span, "'self'", at.place_name(), "; name a cell by its position");
  return own_cell(at);
}

}  // namespace

const Local* find_local(const Context& at, std::string_view name) {
  for (const Scope* scope = at.scope; scope; scope = scope->outer)
    if (const Local* local = find_in(scope->locals, name)) return local;
  return nullptr;
}

std::optional<FieldId> find_own_field(const Context& at, std::string_view name) {
  const FieldId* field = at.has_self() ? find_in(at.compilation->fields[at.grid.index], name) : nullptr;
  return field ? std::optional(*field) : std::nullopt;
}

std::optional<int> axis_named(std::string_view name, std::string_view prefix) {
  if (name.size() != prefix.size() + 1 || !name.starts_with(prefix) || name.back() < 'x' || name.back() > 'z')
    return {};
  return name.back() - 'x';
}

std::optional<int> own_axis(const Context& at, std::string_view name) {
  const std::optional<int> axis = axis_named(name);
  return axis && at.grid && *axis < at.program()[at.grid].rank ? axis : std::nullopt;
}

Local& declare_local(const Context& at, const syntax::Name& name, decltype(Local::meaning) meaning) {
  if (const auto* operand = std::get_if<Operand>(&meaning))
    if (const auto* number = std::get_if<Number>(operand)) at.code().name(number->value, name.text);
  const auto [entry, is_new] =
      at.scope->locals.try_emplace(name.text, Local{std::move(meaning), at.code_unit, name.span.line});
  if (is_new) return entry->second;
  entry->second.meaning = {};
  at.fail(Mistake::Duplicate, name.span, name.text,
          at.compilation->report.line_from(name.span, entry->second.line));
}

Operand operand_of(const Context& at, const syntax::Name& name) {
  const Local& local = *find_local(at, name.text);
  Operand operand = std::get<Operand>(local.meaning);
  if (local.code_unit != at.code_unit)
    for (Value* value : values_of(operand)) *value = at.capture(*value, local.code_unit);
  return operand;
}

bool is_builtin_constant(std::string_view name) {
  return name == "pi" || name == "moore" || name == "von_neumann" || name == "hex";
}

bool is_global_name(const Context& at, std::string_view name) {
  return at.compilation->values.contains(name) || at.compilation->states.contains(name) ||
         at.compilation->enumerations.contains(name) || is_builtin_constant(name);
}

Operand lower_name(const Context& at, const syntax::Name& name) {
  if (const Local* local = find_local(at, name.text)) return read_local(at, *local, name);
  if (const auto field = find_own_field(at, name.text)) {
    refuse_rival(at, name, "a field");
    at.need(Need::RunState, name.span, "the field " + quoted(name));
    return read(at, field_of(at, own_cell(at), *field));
  }
  if (const auto axis = own_axis(at, name.text)) {
    refuse_rival(at, name, "a coordinate");
    return coordinate(at, name, *axis);
  }
  if (Global* global = find_in(at.compilation->values, name.text)) return read_global(at, *global, name);
  if (const auto* owners = find_in(at.compilation->states, name.text)) {
    if (owners->size() > 1) at.fail(Mistake::AmbiguousState, name.span, name.text, owners->front()->name);
    return state_of(at, *owners->front(), name.text);
  }
  return read_builtin(at, name);
}

std::optional<Number> lower_qualified_state(const Context& at, const Expression& member) {
  const std::string& base = member[0].name.text;
  const Enumeration* enumeration = find_in(at.compilation->enumerations, base);
  if (member[0].kind != Expression::Kind::Name || !enumeration || find_local(at, base)) return {};
  if (!enumeration->numbers.contains(member.name.text))
    at.fail(
        Mistake::UnknownMember, member.name.span, formatted("the enum '{}'", base), member.name.text,
        diagnostics::suggestion(member.name.text, {enumeration->states.begin(), enumeration->states.end()}));
  return state_of(at, *enumeration, member.name.text);
}

std::optional<Scalar> find_type(const Context& at, std::string_view name) {
  const Enumeration* enumeration = find_in(at.compilation->enumerations, name);
  return enumeration ? Scalar::of(*enumeration) : Scalar::named(name);
}

DataType lower_type(const Context& at, const syntax::TypeName& type, bool may_be_open) {
  if (type.is_open && !may_be_open)
    at.fail(Mistake::NotAvailable, type.name.span, "an array without a length", "this place",
            "; only a parameter takes its length from data");
  const std::optional<Scalar> scalar = find_type(at, type.name.text);
  if (!scalar) {
    std::vector<std::string_view> known = {"bool", "int"};
    for (const auto& entry : at.compilation->enumerations) known.push_back(entry.first);
    const std::string near = diagnostics::suggestion(type.name.text, known);
    at.fail(Mistake::UnknownType, type.name.span, type.name.text,
            near.empty() ? "; the types are bool, u1 to u63, i2 to i64, int, f16, f32, f64 and enums" : near);
  }
  DataType result = {*scalar};
  for (const Expression& length : type.lengths) {
    result.shape.push_back(evaluate_integer(at, length));
    check_size(at, result, false, length.span);
  }
  if (type.is_open) result.shape.insert(result.shape.begin(), limits::array_elements / result.length());
  return result;
}

}  // namespace gcac::sema
