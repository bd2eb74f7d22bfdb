// Declarations with names: entering them, and giving each its meaning.

#include <algorithm>

#include "compiler/sema/lower.hpp"
#include "runtime/core/value_parsing.hpp"
#include "runtime/support/words.hpp"

namespace gcac::sema {
namespace {

// Resolving takes about as much of the compiler's stack as this many levels of an expression.
constexpr int declaration_levels = 4;

void enter(const Context& at, ByName<Global>& names, const Declaration& declaration) {
  const syntax::Name& name = declaration.name();
  if (declaration.kind == Declaration::Kind::Procedure && (name.text == "assert" || name.text == "print"))
    at.fail(Mistake::ReservedName, name.span, name.text, "a procedure");
  const auto [entry, is_new] = names.try_emplace(name.text, Global{&declaration});
  if (!is_new)
    at.fail(Mistake::Duplicate, name.span, name.text,
            at.compilation->report.line_from(name.span, entry->second.declaration->name().span.line));
  if (declaration.kind == Declaration::Kind::Grid) entry->second.meaning = new_grid(at, declaration);
}

void enter_enumeration(const Context& at, const Declaration& declaration) {
  Compilation& compilation = *at.compilation;
  const syntax::Name& name = declaration.name();
  const auto [entry, is_new] =
      compilation.enumerations.try_emplace(name.text, Enumeration{name.text, {}, {}, name.span.line});
  Enumeration& enumeration = entry->second;
  if (!is_new)
    at.fail(Mistake::Duplicate, name.span, name.text,
            compilation.report.line_from(name.span, enumeration.line));
  for (const syntax::Name& state : declaration.words) {
    const auto [number, is_first] =
        enumeration.numbers.try_emplace(state.text, std::ssize(enumeration.states));
    enumeration.states.push_back(state.text);
    if (const Global* global = find_in(compilation.values, state.text))
      compilation.report.add(Mistake::Duplicate, state.span, state.text,
                             compilation.report.line_from(state.span, global->declaration->name().span.line));
    if (is_first)
      compilation.states[state.text].push_back(&enumeration);
    else
      compilation.report.add(
          Mistake::Duplicate, state.span, state.text,
          compilation.report.line_from(state.span, declaration.words[number->second].span.line));
  }
  if (std::ssize(enumeration.states) > limits::enum_states)
    at.fail(Mistake::SizeLimit, name.span, "an enum", limits::enum_states, "states");
}

// Checks a value that `setup` will compute, and gives its type.
DataType check_initial(const Context& at, const Expression& value, Place place,
                       const std::optional<DataType>& type) {
  CodeUnit code_unit =
      at.new_code_unit(place == Place::Constant ? CodeUnit::Kind::Constant : CodeUnit::Kind::Control, true);
  const Context inner = at.in(code_unit, place);
  const Operand operand = lower(inner, value);
  if (type) fit(inner, operand, *type, value.span, Passage::Store);
  return type ? *type : data_type_of(inner, operand, value.span);
}

Memory define_constant(const Context& at, const syntax::Binding& binding) {
  const std::string& name = binding.name.text;
  const auto& definitions = at.compilation->options.definitions;
  const auto given = std::find_if(definitions.rbegin(), definitions.rend(),
                                  [&](const auto& definition) { return definition.first == name; });
  if (given == definitions.rend()) return evaluate(at, *binding.value, declared_type(at, binding), name);

  const DataType type = check_initial(at, *binding.value, Place::Constant, declared_type(at, binding));
  if (!type.shape.empty())
    throw call_error("-D {}: that constant is an array, and only a single value can be set", name);
  const std::optional<Bits> value = parse_value(type.scalar.stored(), given->second);
  if (!value)
    throw call_error("constant '{}' takes {}, not '{}'", name, accepted_values(type.scalar.stored()),
                     given->second);
  at.compilation->overrides[name] = *value;
  return new_constant(at, name, type, {*value}, binding.name.span);
}

// The default of an open one may have any length.
void check_rows(const Context& at, const Expression& value, DataType type) {
  const DataType given = check_initial(at, value, Place::Setup, {});
  if (!given.shape.empty()) type.shape[0] = given.shape[0];
  type.open = given.open;
  check_initial(at, value, Place::Setup, type);
}

Memory define_parameter(const Context& at, const syntax::Binding& binding) {
  const syntax::Name& name = binding.name;
  DataType type = binding.type ? lower_type(at, *binding.type, true)
                               : check_initial(at, *binding.value, Place::Setup, {});
  if (type.scalar == f16_type)
    at.fail(Mistake::NotAvailable, binding.type->name.span, "'f16'", "a parameter",
            "; it saves memory only in a field, so use 'f32'");
  const bool is_open = binding.type ? binding.type->is_open : bool(type.open);
  if (binding.type && binding.value && is_open) check_rows(at, *binding.value, type);
  if (binding.type && binding.value && !is_open) check_initial(at, *binding.value, Place::Setup, type);
  if (is_open)
    type.open =
        new_variable(at, name.text + "_length", Variable::Kind::Derived, {int_type}, name.span).variable;
  Memory memory = new_variable(at, name.text, Variable::Kind::Parameter, type, name.span);
  at.compilation->initialisers.push_back({memory, binding.value ? &*binding.value : nullptr});
  return memory;
}

Memory define_central(const Context& at, const syntax::Binding& binding) {
  Memory memory = new_variable(at, binding.name.text, Variable::Kind::Central, lower_type(at, *binding.type),
                               binding.name.span);
  memory.stable = false;
  if (binding.value) {
    check_initial(at, *binding.value, Place::Setup, memory.type);
    at.compilation->initialisers.push_back({memory, &*binding.value});
  }
  return memory;
}

// A variable that holds the value for the whole run.
Memory define_fixed(const Context& at, std::string_view name, const Expression& value, const DataType& type) {
  if (is_constant(at, value)) return evaluate(at, value, type, name);
  check_initial(at, value, Place::Setup, type);
  Memory memory = new_variable(at, name, Variable::Kind::Derived, type, value.span);
  at.compilation->initialisers.push_back({memory, &value});
  return memory;
}

VariableId define_extent(const Context& at, std::string_view name, const Expression& extent) {
  Global* global =
      extent.kind == Expression::Kind::Name ? find_in(at.compilation->values, extent.name.text) : nullptr;
  if (!global || global->declaration->kind != Declaration::Kind::Parameter)
    return define_fixed(at, name, extent, {int_type}).variable;
  const auto& parameter = std::get<Memory>(resolve(at, *global, extent.span).meaning);
  if (parameter.type.scalar.is_integer() && parameter.type.shape.empty()) return parameter.variable;
  return define_fixed(at, name, extent, {int_type}).variable;
}

Boundary boundary_named(const Context& at, const syntax::Name& name) {
  const auto* const found = std::ranges::find(boundary_names, name.text);
  if (found == std::end(boundary_names)) at.fail(Mistake::UnknownBoundary, name.span, name.text);
  return Boundary(found - boundary_names);
}

void set_boundaries(const Context& at, GridId id, const Declaration& declaration) {
  Grid& grid = at.program().grids[id.index];
  std::vector<Boundary> boundaries;
  for (const syntax::Name& word : declaration.words) {
    boundaries.push_back(boundary_named(at, word));
    if (grid.hexagonal && boundaries.back() == Boundary::Mirror)
      at.fail(Mistake::Hexagonal, word.span, "the boundary 'mirror'; use wrap, fixed, clamp or endless");
  }
  const auto suits = [&] { return boundaries.size() <= 1 || std::ssize(boundaries) == grid.rank; };
  const std::string wanted = formatted("the grid '{}' has {}, and takes one boundary for all or one for each",
                                       grid.name, counted(grid.rank, "axis", "axes"));
  if (!suits()) at.fail(Mistake::GridShape, declaration.words[0].span, wanted);

  if (id.index == 0 && !at.compilation->options.boundaries.empty()) {
    boundaries = at.compilation->options.boundaries;
    if (!suits()) throw call_error("--boundary: {}", wanted);
    if (grid.hexagonal && std::ranges::count(boundaries, Boundary::Mirror) > 0)
      throw call_error("--boundary: the grid '{}' is hexagonal, and refuses mirror", grid.name);
  }
  for (int axis = 0; axis < grid.rank && !boundaries.empty(); ++axis) {
    const Boundary boundary = boundaries[boundaries.size() == 1 ? 0 : axis];
    grid.endless[axis] = boundary == Boundary::Endless;
    grid.boundaries[axis] = grid.endless[axis] ? Boundary::Fixed : boundary;
  }
}

void define_field(const Context& at, GridId grid, const syntax::Binding& binding) {
  const syntax::Name& name = binding.name;
  if (axis_named(name.text) || axis_named(name.text, "d") || name.text == "self" || name.text == "generation")
    at.fail(Mistake::ReservedName, name.span, name.text, "a field");
  if (const FieldId* other = find_in(at.compilation->fields[grid.index], name.text))
    at.fail(Mistake::Duplicate, name.span, name.text,
            at.compilation->report.line_from(name.span, at.program()[*other].line));
  const DataType type = lower_type(at, *binding.type);
  check_size(at, type, true, name.span);
  const std::string variable = name.text + "_default";
  const Memory initial = binding.value ? define_fixed(at, variable, *binding.value, type)
                                       : new_constant(at, variable, type, {}, name.span);
  at.compilation->fields[grid.index][name.text] = add_field(at, grid, name, initial);
}

void define_grid(const Context& at, GridId grid, const Declaration& declaration) {
  const syntax::Name& name = declaration.name();
  bool whole = at.attempt([&] {
    if (declaration.extents.size() > 3)
      at.fail(Mistake::GridShape, declaration.extents[3].span, "a grid has one to three extents");
    if (declaration.hexagonal && declaration.extents.size() != 2)
      at.fail(Mistake::GridShape, name.span, "a hexagonal grid has two extents");
    if (declaration.members.empty())
      at.fail(Mistake::GridShape, name.span, "a grid needs at least one field, like 'alive: bool;'");
    set_extents(at, grid, declaration);
  });
  whole &= at.attempt([&] { set_boundaries(at, grid, declaration); });
  for (const syntax::Binding& field : declaration.members)
    whole &= at.attempt([&] { define_field(at, grid, field); });
  if (!whole) throw Abandoned();
}

void define(const Context& at, Global& global) {
  const Declaration& declaration = *global.declaration;
  switch (declaration.kind) {
    case Declaration::Kind::Constant: global.meaning = define_constant(at, declaration.binding); break;
    case Declaration::Kind::Parameter: global.meaning = define_parameter(at, declaration.binding); break;
    case Declaration::Kind::Central: global.meaning = define_central(at, declaration.binding); break;
    case Declaration::Kind::Neighborhood:
      global.meaning = listed_neighborhood(at, declaration.binding);
      break;
    case Declaration::Kind::Function:
    case Declaration::Kind::Procedure: global.meaning = check_routine(at, global); break;
    default: define_grid(at, std::get<GridId>(global.meaning), declaration);
  }
}

[[noreturn]] void report_cycle(const Context& at, const Global& global, Span span) {
  const std::vector<Global*>& path = at.compilation->resolving;
  const std::string& name = global.declaration->name().text;
  std::string chain;
  bool all_functions = true;
  for (auto step = std::ranges::find(path, &global); step != path.end(); ++step) {
    chain += (*step)->declaration->name().text + " -> ";
    all_functions &= (*step)->declaration->is_routine();
  }
  at.fail(all_functions ? Mistake::Recursion : Mistake::Cycle, span, name, chain + name);
}

}  // namespace

std::optional<DataType> declared_type(const Context& at, const syntax::Binding& binding) {
  return binding.type ? std::optional(lower_type(at, *binding.type)) : std::nullopt;
}

void declare(const Context& at, const syntax::File& file) {
  using enum Declaration::Kind;
  for (const Declaration& declaration : file.declarations) {
    const Declaration::Kind kind = declaration.kind;
    if (declaration.is_routine()) at.attempt([&] { enter(at, at.compilation->functions, declaration); });
    if (kind == Constant || kind == Parameter || kind == Central || kind == Neighborhood || kind == Grid)
      at.attempt([&] { enter(at, at.compilation->values, declaration); });
  }
  for (const Declaration& declaration : file.declarations) {
    if (declaration.kind == Enum) at.attempt([&] { enter_enumeration(at, declaration); });
    if (declaration.kind == Import)
      at.compilation->imports_failed |= !at.attempt([&] { import_header(at, declaration); });
  }
}

const Global& resolve(const Context& at, Global& global, Span span) {
  if (global.progress == Global::Progress::Resolving) report_cycle(at, global, span);
  if (global.progress == Global::Progress::Waiting) {
    CodeUnit code_unit = at.new_code_unit(CodeUnit::Kind::Constant, true);
    const Context top = {at.compilation, &code_unit};
    const Descent descent(top, global.declaration->name().span, declaration_levels);
    global.progress = Global::Progress::Resolving;
    at.compilation->resolving.push_back(&global);
    global.progress =
        at.attempt([&] { define(top, global); }) ? Global::Progress::Done : Global::Progress::Broken;
    at.compilation->resolving.pop_back();
  }
  if (global.progress == Global::Progress::Broken) throw Abandoned();
  return global;
}

GridId new_grid(const Context& at, const Declaration& declaration) {
  at.program().grids.push_back({.name = declaration.name().text,
                                .rank = std::min(3, int(declaration.extents.size())),
                                .hexagonal = declaration.hexagonal,
                                .is_view = declaration.kind == Declaration::Kind::View,
                                .line = declaration.name().span.line});
  at.compilation->fields.emplace_back();
  return {std::int32_t(at.program().grids.size() - 1)};
}

void set_extents(const Context& at, GridId grid, const Declaration& declaration) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string name = formatted("{}_{}", declaration.name().text, extent_names[axis]);
    const VariableId extent = axis < declaration.extents.size()
                                  ? define_extent(at, name, declaration.extents[axis])
                                  : new_constant(at, name, {int_type}, {1}, declaration.name().span).variable;
    at.program().grids[grid.index].extents[axis] = extent;
  }
}

FieldId add_field(const Context& at, GridId grid, const syntax::Name& name, const Memory& initial) {
  Program& program = at.program();
  const FieldId id = {std::int32_t(program.fields.size())};
  program.fields.push_back(
      {name.text, grid, initial.type.scalar.stored(), initial.type.shape, initial.variable, name.span.line});
  program.grids[grid.index].fields.push_back(id);
  at.compilation->field_types.push_back(initial.type);
  return id;
}

}  // namespace gcac::sema
