// Cells and offsets, and what `[]` and `.` do.

#include "compiler/sema/lower.hpp"
#include "runtime/support/words.hpp"

namespace gcac::sema {
namespace {

Cell bounded(const Context& at, GridId grid, Axes position) {
  for (int axis = 0; axis < at.program()[grid].rank; ++axis)
    position[axis] = at.emit(Op::Bound, {position[axis]}, grid.index, axis);
  return {grid, position};
}

void expect_rank(const Context& at, GridId id, int given, Span span) {
  const Grid& grid = at.program()[id];
  if (given != grid.rank)
    at.fail(Mistake::IndexCount, span, formatted("the grid '{}'", grid.name),
            counted(grid.rank, "coordinate"), given);
}

// What stands between the brackets after a cell: coordinates or one offset, which lead to a cell, or a
// neighborhood.
Operand lower_step(const Context& at, const Cell& from, const Expression& indexing) {
  if (indexing.operands.size() > 2)
    return cell_beside(at, from, lower_offset(at, indexing, 1), indexing.span);
  const Expression& inside = indexing[1];
  Context around = at;
  if (names_neighborhood(at, inside.kind == Expression::Kind::Index ? inside[0] : inside))
    around.nearby = from.grid;
  const Operand step = lower(around, inside);
  if (const auto* offset = std::get_if<Offset>(&step)) return cell_beside(at, from, *offset, indexing.span);
  if (const auto* cell = std::get_if<Cell>(&step); cell && cell->offset)
    return cell_beside(at, from, *cell->offset, indexing.span);
  if (const auto* neighborhood = std::get_if<Neighborhood>(&step)) {
    expect_rank(at, from.grid, neighborhood->rank, indexing.span);
    Neighborhood cells = *neighborhood;
    cells.centre = Cell{from.grid, from.at};
    return cells;
  }
  const Value zero = at.integer(0);
  return cell_beside(at, from,
                     {1, {as_integer(at, as_number(at, step, inside.span), inside.span), zero, zero}},
                     indexing.span);
}

// An argument of the type `field`, or such a one at an offset.
bool is_field_argument(const Context& at, const Expression& expression) {
  if (expression.kind == Expression::Kind::Index) return is_field_argument(at, expression[0]);
  const Local* local =
      expression.kind == Expression::Kind::Name ? find_local(at, expression.name.text) : nullptr;
  const auto* operand = local ? std::get_if<Operand>(&local->meaning) : nullptr;
  const auto* memory = operand ? std::get_if<Memory>(operand) : nullptr;
  return memory && memory->type.shape.empty();
}

Memory field_argument(const Context& at, const Expression& expression) {
  const Descent descent(at, expression.span);
  if (expression.kind == Expression::Kind::Name) return std::get<Memory>(operand_of(at, expression.name));
  Memory field = field_argument(at, expression[0]);
  const Operand beside = lower_step(at, {at.program()[field.field].grid, field.cell}, expression);
  if (!std::holds_alternative<Cell>(beside))
    at.fail(Mistake::TypeMismatch, expression[1].span, "an offset", "a neighborhood",
            "; fold over it, as in 'sum(o in moore: u[o])'");
  field.cell = std::get<Cell>(beside).at;
  return field;
}

void expect_one_index(const Context& at, const Expression& indexing, std::string_view what) {
  if (indexing.operands.size() != 2)
    at.fail(Mistake::IndexCount, indexing.span, what, "1 index in each []", indexing.operands.size() - 1);
}

std::string hint_for_member(const Context& at, const Operand& base) {
  if (const auto* grid = std::get_if<GridId>(&base))
    return formatted("; name one of its cells, as in '{}[...]'", at.program()[*grid].name);
  if (std::holds_alternative<Offset>(base))
    return "; it has dx, dy and dz, and 'cell[offset]' is the cell that it leads to";
  return "";
}

}  // namespace

Cell own_cell(const Context& at) {
  Cell cell = {at.grid};
  for (int axis = 0; axis < 3; ++axis)
    cell.at[axis] = axis < at.program()[at.grid].rank ? at.emit(Op::Coordinate, {}, -1, axis) : at.integer(0);
  return cell;
}

Cell cell_beside(const Context& at, const Cell& cell, const Offset& offset, Span span) {
  expect_rank(at, cell.grid, offset.rank, span);
  Axes step = offset.along, position = cell.at;
  if (at.program()[cell.grid].hexagonal) {
    if (offset.square) at.fail(Mistake::Hexagonal, span, "the square neighborhoods; use 'hex'");
    const Value two = at.integer(2);
    const Value rows = at.emit(Op::Add, {step[1], at.emit(Op::Modulo, {cell.at[1], two})});
    step[0] = at.emit(Op::Add, {step[0], at.emit(Op::FloorDivide, {rows, two})});
  }
  for (int axis = 0; axis < offset.rank; ++axis)
    position[axis] = at.emit(Op::Add, {position[axis], step[axis]});
  return bounded(at, cell.grid, position);
}

Value extent_of(const Context& at, GridId grid, int axis) {
  return read_scalar(at, {{int_type}, at.program()[grid].extents[axis]});
}

Value is_inside(const Context& at, const Cell& cell) {
  Value inside = at.code().boolean(true);
  for (int axis = 0; axis < at.program()[cell.grid].rank; ++axis) {
    if (at.program()[cell.grid].boundaries[axis] != Boundary::Fixed || at.program()[cell.grid].endless[axis])
      continue;
    inside = at.emit(Op::And, {inside, at.emit(Op::LessEqual, {at.integer(0), cell.at[axis]})});
    inside = at.emit(Op::And, {inside, at.emit(Op::Less, {cell.at[axis], extent_of(at, cell.grid, axis)})});
  }
  return inside;
}

Value cell_number(const Context& at, const Cell& cell) {
  Value number = cell.at[2];
  for (int axis = 1; axis >= 0; --axis)
    number =
        at.emit(Op::Add, {at.emit(Op::Multiply, {number, extent_of(at, cell.grid, axis)}), cell.at[axis]});
  return number;
}

Value cell_count(const Context& at, GridId grid) {
  const Value width = extent_of(at, grid, 0), layer = at.emit(Op::Multiply, {width, extent_of(at, grid, 1)});
  return at.emit(Op::Multiply, {layer, extent_of(at, grid, 2)});
}

FieldId field_named(const Context& at, GridId grid, const syntax::Name& name) {
  const auto& fields = at.compilation->fields[grid.index];
  if (const FieldId* field = find_in(fields, name.text)) return *field;
  std::vector<std::string_view> known;
  for (const auto& entry : fields) known.push_back(entry.first);
  at.fail(Mistake::UnknownMember, name.span, formatted("a cell of '{}'", at.program()[grid].name), name.text,
          axis_named(name.text, "d") ? ", unless it ranges over a neighborhood"
                                     : diagnostics::suggestion(name.text, known));
}

Memory field_of(const Context& at, const Cell& cell, FieldId field) {
  return {.type = at.compilation->field_types[field.index],
          .field = field,
          .cell = cell.at,
          .stable = at.code_unit->kind == CodeUnit::Kind::Rule};
}

Offset offset_at(const Context& at, const Neighborhood& neighborhood, Value index) {
  Offset offset = {neighborhood.rank, {}, neighborhood.square};
  for (int axis = 0; axis < 3; ++axis)
    offset.along[axis] =
        axis < offset.rank ? at.emit(Op::Get, {index}, neighborhood.tables[axis].index) : at.integer(0);
  return offset;
}

Offset lower_offset(const Context& at, const Expression& list, std::size_t first) {
  Offset offset = {int(list.operands.size() - first)};
  if (offset.rank > 3)
    at.fail(Mistake::IndexCount, list.span, "a position or an offset", "at most 3 coordinates", offset.rank);
  for (int axis = 0; axis < 3; ++axis)
    offset.along[axis] = axis < offset.rank ? lower_integer(at, list[first + axis]) : at.integer(0);
  return offset;
}

Memory index_array(const Context& at, const Memory& array, const Expression& indexing) {
  if (array.type.shape.empty()) mismatch(at, indexing[0].span, "an array", Number{{}, array.type.scalar});
  expect_one_index(at, indexing, "an array");
  if (array.type.open) return element_of(at, array, index_into_open(at, array, indexing));
  return element_of(at, array, lower_index(at, indexing[1], array.type.shape[0]));
}

Operand lower_indexing(const Context& at, const Expression& indexing) {
  if (is_field_argument(at, indexing)) return read(at, field_argument(at, indexing));
  const Operand base = lower(at, indexing[0]);
  if (const auto* array = std::get_if<Memory>(&base)) return read(at, index_array(at, *array, indexing));
  if (const auto* cell = std::get_if<Cell>(&base)) return lower_step(at, *cell, indexing);
  if (const auto* grid = std::get_if<GridId>(&base)) {
    expect_rank(at, *grid, int(indexing.operands.size() - 1), indexing.span);
    return bounded(at, *grid, lower_offset(at, indexing, 1).along);
  }
  const auto* neighborhood = std::get_if<Neighborhood>(&base);
  if (!neighborhood) mismatch(at, indexing[0].span, "an array, a grid, a cell or a neighborhood", base);
  expect_one_index(at, indexing, "a neighborhood");
  const Offset offset = offset_at(at, *neighborhood, lower_index(at, indexing[1], neighborhood->size));
  if (!neighborhood->centre) return offset;
  return cell_beside(at, *neighborhood->centre, offset, indexing.span);
}

Operand lower_member(const Context& at, const Expression& member) {
  if (const auto state = lower_qualified_state(at, member)) return *state;
  const Operand base = lower(at, member[0]);
  const auto* cell = std::get_if<Cell>(&base);
  const auto* offset = cell && cell->offset ? &*cell->offset : std::get_if<Offset>(&base);
  if (const auto axis = axis_named(member.name.text, "d"); axis && offset)
    return Number{offset->along[*axis], int_type};
  if (!cell)
    at.fail(Mistake::UnknownMember, member.name.span, describe(at, base), member.name.text,
            hint_for_member(at, base));
  if (const auto axis = axis_named(member.name.text)) return Number{cell->at[*axis], int_type};
  return read(at, field_of(at, *cell, field_named(at, cell->grid, member.name)));
}

Memory locate_field(const Context& at, const Expression& expression) {
  const Operand operand = lower(at, expression);
  const auto* number = std::get_if<Number>(&operand);
  const Instruction* load = number ? &at.code()[number->value] : nullptr;
  if (!load || load->op != Op::Load)
    at.fail(Mistake::TypeMismatch, expression.span, "a field, like 'u', 'c.u' or 'f[0]'",
            number ? "a computed value" : describe(at, operand), "");
  const std::vector<Value>& place = load->operands;
  return {.type = {at.compilation->field_types[load->target].scalar},
          .field = load->field(),
          .cell = {place[1], place[2], place[3]},
          .first = place[0]};
}

}  // namespace gcac::sema
