// Going through a domain: loops, folds and the arrays that are built by listing.

#include <limits>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

using FoldKind = ir::Rule::Kind;
using Body = std::function<void(const Context&)>;

// `known` has what there is to know of the variable.
void run_body(const Context& at, const syntax::Name& variable, const Operand& item, Value counter,
              Value first, const Body& body, const Local& known = {}) {
  const Iteration iteration = {counter, first, at.code_unit, at.iteration};
  Scope scope;
  Context inner = at.in(scope);
  inner.iteration = &iteration;
  Local& declared = declare_local(inner, variable, item);
  declared.origin = known.origin;
  declared.certainty = known.certainty;
  body(inner);
}

// The counter's values, where a range is written with constant ends and is not empty.
std::optional<Certainty> constant_range(const Context& at, const Expression& over) {
  if (over.kind != Expression::Kind::Binary || !is_constant(at, over)) return std::nullopt;
  const Certainty sure = {evaluate_integer(at, over[0]), evaluate_integer(at, over[1]), at.branches};
  return sure.low <= sure.high ? std::optional(sure) : std::nullopt;
}

void iterate_grid(const Context& at, const syntax::Name& variable, GridId grid,
                  const std::vector<Memory>& exits, const Body& body) {
  const int rank = at.program()[grid].rank;
  const Value zero = at.integer(0);
  Cell cell = {grid, {zero, zero, zero}};
  Value number;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const Value extent = extent_of(at, grid, axis);
    const Value before = number ? at.emit(Op::Multiply, {number, extent}) : Value();
    cell.at[axis] = at.emit(Op::Loop, {zero, at.emit(Op::Subtract, {extent, at.integer(1)})});
    number = before ? at.emit(Op::Add, {before, cell.at[axis]}) : cell.at[axis];
  }
  run_body(at, variable, cell, number, zero, body);
  for (int axis = 0; axis < rank; ++axis) {
    if (axis > 0)
      for (const Memory& flag : exits) exit_if(at, read_scalar(at, flag));
    at.emit(Op::End);
  }
}

// With no `self` to start from, a neighborhood gives its bare offsets.
Operand neighbor(const Context& at, const Neighborhood& neighborhood, Value index, Span span) {
  const Offset offset = offset_at(at, neighborhood, index);
  if (!at.has_self() || at.place == Place::Constant) return offset;
  Cell cell = cell_beside(at, own_cell(at), offset, span);
  cell.offset = offset;
  return cell;
}

FoldKind fold_kind(const Expression& fold) {
  static const ByName<FoldKind> kinds = {{"count", FoldKind::Sum}, {"sum", FoldKind::Sum},
                                         {"min", FoldKind::Min},   {"max", FoldKind::Max},
                                         {"any", FoldKind::Any},   {"all", FoldKind::All}};
  return kinds.at(fold.name.text);
}

Number lower_term(const Context& at, const Expression& fold) {
  const std::string& name = fold.name.text;
  if (name == "sum" || name == "min" || name == "max") return lower_arithmetic(at, fold[2]);
  const Number truth = {lower_condition(at, fold[2]), bool_type};
  return name == "count" ? as_arithmetic(at, truth, fold[2].span) : truth;
}

Value real_constant(const Context& at, const Scalar& type, double value) {
  return at.code().constant(type.computed(), bits_of(type.computed(), value));
}

// The result of an empty fold, but for a real sum: that starts at -0, which no first term is changed by.
Value fold_start(const Context& at, FoldKind kind, const Scalar& type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (type.is_bool()) return at.code().boolean(kind == FoldKind::All);
  if (type.is_real())
    return real_constant(at, type,
                         kind == FoldKind::Sum   ? -0.0
                         : kind == FoldKind::Min ? infinity
                                                 : -infinity);
  return at.integer(kind == FoldKind::Sum ? 0 : kind == FoldKind::Min ? INT64_MAX : INT64_MIN);
}

Value fold_step(const Context& at, FoldKind kind, Value so_far, const Number& term) {
  constexpr Op ops[] = {Op::Constant, Op::Add, Op::Min, Op::Max, Op::Or, Op::And};
  const Value next = at.emit(ops[int(kind)], {so_far, term.value});
  if (kind == FoldKind::Sum || !term.type.is_real()) return next;
  // The first term stands as it is, even if it is a NaN.
  return at.emit(Op::Select,
                 {at.emit(Op::Equal, {at.iteration->counter, at.iteration->first}), term.value, next});
}

Number sequential_fold(const Context& at, const Expression& fold, const Operand& domain) {
  if (at.checking()) {
    Number term;
    iterate(at, fold[0].name, fold[1], domain, {},
            [&](const Context& inner) { term = lower_term(inner, fold); });
    at.compilation->forms[&fold] = DataType{term.type};
    return term;
  }
  const FoldKind kind = fold_kind(fold);
  const Scalar type = std::get<DataType>(at.compilation->forms.at(&fold)).scalar;
  const Memory total = new_temporary(at, fold.name.text, {type}, fold.span);
  Value start = fold_start(at, kind, type);
  if (const auto* range = std::get_if<Range>(&domain); range && kind == FoldKind::Sum && type.is_real())
    start = at.emit(Op::Select, {compare(at, "<=", range->first, range->last, fold.span), start,
                                 real_constant(at, type, 0)});
  write_scalar(at, total, start);
  iterate(at, fold[0].name, fold[1], domain, {}, [&](const Context& inner) {
    const Number term = lower_term(inner, fold);
    write_scalar(at, total, fold_step(inner, kind, read_scalar(at, total), term));
  });
  return {read_scalar(at, total), type};
}

Number parallel_fold(const Context& at, const Expression& fold, GridId grid) {
  CodeUnit code_unit = at.new_code_unit(CodeUnit::Kind::Rule, at.checking());
  Scope scope;
  const Context inner = at.in(code_unit, at.place).in(scope);
  Context over_grid = inner;
  over_grid.grid = grid;
  declare_local(inner, fold[0].name, own_cell(over_grid));
  Number term = lower_term(inner, fold);
  const FoldKind kind = fold_kind(fold);
  if (kind == FoldKind::Sum && term.type.is_real()) term = {convert(inner, term, f64_type), f64_type};
  const RuleId rule = add_rule(at, kind, grid, code_unit.code.finish({term.value}), fold.span);
  return {at.code().add({Op::Fold, term.type.computed(), rule.index}), term.type};
}

// In the declaration of a neighborhood, an offset is a row of its coordinates.
Operand lower_element(const Context& at, const Expression& element) {
  Operand operand = lower(at, element);
  const auto* offset = std::get_if<Offset>(&operand);
  if (!offset) return operand;
  if (!at.lists_offsets)
    at.fail(Mistake::TypeMismatch, element.span, "a value or an array", "an offset",
            "; declare a list of offsets as a 'neighborhood'");
  Memory row = new_temporary(at, "offset", {int_type, {offset->rank}}, element.span);
  for (int axis = 0; axis < offset->rank; ++axis)
    write_scalar(at, element_of(at, row, at.integer(axis)), offset->along[axis]);
  return row;
}

Memory new_array(const Context& at, std::int64_t length, DataType element, Span span) {
  element.shape.insert(element.shape.begin(), length);
  return new_temporary(at, "list", element, span);
}

Memory lower_listing(const Context& at, const Expression& list) {
  std::vector<Operand> elements;
  Form form;
  for (const Expression& element : list.operands) {
    elements.push_back(lower_element(at, element));
    form = elements.size() == 1 ? data_type_of(at, elements[0], element.span)
                                : common_form(at, form, elements.back(), element.span);
  }
  Memory array = new_array(at, std::ssize(elements), std::get<DataType>(form), list.span);
  for (std::size_t n = 0; n < elements.size() && !at.checking(); ++n)
    write(at, {element_of(at, array, at.integer(std::int64_t(n)))}, elements[n], list[n].span,
          Passage::Conversion);
  return array;
}

Memory lower_comprehension(const Context& at, const Expression& list) {
  const Operand domain = lower(at, list[1]);
  const std::int64_t length = constant_count(at, list[1], domain);
  Memory array;
  iterate(at, list[0].name, list[1], domain, {}, [&](const Context& inner) {
    const Operand element = lower_element(inner, list[2]);
    array = new_array(at, length, data_type_of(at, element, list[2].span), list.span);
    const Value index = at.emit(Op::Subtract, {inner.iteration->counter, inner.iteration->first});
    write(at, {element_of(at, array, index)}, element, list[2].span, Passage::Conversion);
  });
  return array;
}

}  // namespace

void iterate(const Context& at, const syntax::Name& variable, const Expression& over, const Operand& domain,
             const std::vector<Memory>& exits, const Body& body) {
  const Span span = over.span;
  if (const auto* grid = std::get_if<GridId>(&domain)) return iterate_grid(at, variable, *grid, exits, body);
  const auto* range = std::get_if<Range>(&domain);
  const auto* neighborhood = std::get_if<Neighborhood>(&domain);
  const auto* array = std::get_if<Memory>(&domain);
  if (!range && !neighborhood && !array)
    mismatch(at, span, "a range, a neighborhood, a grid or an array", domain);

  const Value first = range ? as_integer(at, range->first, span) : at.integer(0);
  const Value last = range ? as_integer(at, range->last, span)
                           : at.integer((array ? array->type.shape[0] : neighborhood->size) - 1);
  const Value counter = at.emit(Op::Loop, {first, last});
  const Operand item = range   ? Number{counter, int_type}
                       : array ? read(at, element_of(at, *array, counter))
                               : neighbor(at, *neighborhood, counter, span);
  Local known = {.certainty = range ? constant_range(at, over) : std::nullopt};
  const std::int64_t trips = known.certainty ? constant_count(at, over, domain)
                             : array         ? array->type.shape[0]
                                             : 0;
  known.origin = origin_of_counter(at, variable, over, trips, counter, first);
  run_body(range && !known.certainty ? at.in_branch() : at, variable, item, counter, first, body, known);
  at.emit(Op::End);
}

void exit_if(const Context& at, Value condition) {
  at.emit(Op::If, {condition});
  at.emit(Op::Exit);
  at.emit(Op::End);
}

RuleId add_rule(const Context& at, ir::Rule::Kind kind, GridId grid, Code body, Span span) {
  std::vector<ir::Rule>& rules = at.compilation->unit.rules;
  const RuleId id = {std::int32_t(rules.size())};
  if (!at.checking()) rules.push_back({kind, grid, std::move(body), span.line});
  return id;
}

Operand lower_fold(const Context& at, const Expression& fold) {
  const Descent descent(at, fold.span, 2);
  if (const Memory* shared = find_in(at.code_unit->shared_folds, &fold)) return read(at, *shared);
  const Operand domain = lower(at, fold[1]);
  const auto* grid = std::get_if<GridId>(&domain);
  if (grid && at.code_unit->kind == CodeUnit::Kind::Control) return parallel_fold(at, fold, *grid);
  if (grid && at.code_unit->kind == CodeUnit::Kind::Rule)
    if (const std::optional<Operand> shared = share_fold(at, fold)) return *shared;
  return sequential_fold(at, fold, domain);
}

Operand lower_array(const Context& at, const Expression& array) {
  const Descent descent(at, array.span, 2);
  if (at.code_unit->kind != CodeUnit::Kind::Constant &&
      (at.compilation->constants.contains(&array) || is_constant(at, array)))
    return evaluate(at, array);
  return array.kind == Expression::Kind::Array ? lower_listing(at, array) : lower_comprehension(at, array);
}

}  // namespace gcac::sema
