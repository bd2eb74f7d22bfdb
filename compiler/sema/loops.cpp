// Going through a domain.

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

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

// With no cell of its rank to start from, a neighborhood gives its bare offsets.
Operand neighbor(const Context& at, const Neighborhood& neighborhood, Value index, Span span) {
  const Offset offset = offset_at(at, neighborhood, index);
  const bool suits_self =
      at.has_self() && at.place != Place::Constant && at.program()[at.grid].rank == offset.rank;
  if (!neighborhood.centre && !suits_self) return offset;
  Cell cell = cell_beside(at, neighborhood.centre ? *neighborhood.centre : own_cell(at), offset, span);
  cell.offset = offset;
  return cell;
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
                     : array && array->type.open
                         ? at.emit(Op::Subtract, {length_of(at, array->type), at.integer(1)})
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

RuleId rule_over(const Context& at, const syntax::Name& variable, GridId grid, ir::Rule::Kind kind, Span span,
                 const std::function<std::vector<Value>(const Context&, const Cell&)>& body) {
  CodeUnit code_unit = at.new_code_unit(CodeUnit::Kind::Rule, at.checking());
  Scope scope;
  const Context inner = at.in(code_unit, at.place).in(scope);
  Context over_grid = inner;
  over_grid.grid = grid;
  const Cell cell = own_cell(over_grid);
  declare_local(inner, variable, cell);
  std::vector<Value> results = body(inner, cell);
  return add_rule(at, kind, grid, code_unit.code.finish(std::move(results)), span);
}

}  // namespace gcac::sema
