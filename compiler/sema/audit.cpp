// The search for NaN and infinities that ends a run. It is a fold, so it runs where the cells are.

#include <limits>
#include <ranges>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

// Whether any element passes the test.
Value any_element(const Context& at, const Cell& cell, FieldId field,
                  const std::function<Value(Value)>& test) {
  const Memory elements = field_of(at, cell, field);
  if (elements.type.shape.empty()) return test(read_scalar(at, elements));
  const Memory found = new_flag(at, "found", {});
  for_each_element(at, elements.type, [&](Value index) {
    const Value passes = test(read_scalar(at, element_of(at, flattened(elements), index)));
    write_scalar(at, found, at.emit(Op::Or, {read_scalar(at, found), passes}));
  });
  return read_scalar(at, found);
}

Value least_flaw(const Context& at, const std::vector<FieldId>& fields) {
  const Cell cell = own_cell(at);
  const Value place = at.emit(Op::ShiftLeft, {cell_number(at, cell), at.integer(Flaw::cell_shift)});
  const auto is_nan = [&](Value real) { return at.emit(Op::NotEqual, {real, real}); };
  const auto is_infinite = [&](Value real) {
    const Value infinity = at.code().constant(Type::F64, bits_of(std::numeric_limits<double>::infinity()));
    return at.emit(Op::Equal, {at.code().convert(infinity, at.code()[real].type), at.emit(Op::Abs, {real})});
  };
  Value key = at.integer(Flaw::none);
  for (const bool infinite : {true, false})
    for (const FieldId field : std::views::reverse(fields)) {
      const Value found =
          infinite ? any_element(at, cell, field, is_infinite) : any_element(at, cell, field, is_nan);
      key = at.emit(Op::Select,
                    {found, at.integer(std::int64_t(infinite) << Flaw::infinity_shift | field.index), key});
    }
  return at.emit(Op::Or, {key, place});
}

}  // namespace

Code lower_audit(const Context& top) {
  CodeUnit control = top.new_code_unit(CodeUnit::Kind::Control, false);
  std::vector<Value> results;
  for (GridId id{0}; id.index < std::ssize(top.program().grids); ++id.index) {
    std::vector<FieldId> reals = top.program()[id].fields;
    std::erase_if(reals, [&](FieldId field) { return !is_real(top.program()[field].type.computed()); });
    if (reals.empty()) continue;
    CodeUnit code_unit = top.new_code_unit(CodeUnit::Kind::Rule, false);
    Context at = top.in(code_unit, Place::Observation);
    at.grid = id;
    code_unit.code.line = top.program()[id].line;
    const Value key = least_flaw(at, reals);
    const RuleId rule =
        add_rule(at, ir::Rule::Kind::Min, id, code_unit.code.finish({key}), {.line = code_unit.code.line});
    results.push_back(control.code.add({Op::Fold, Type::Int, rule.index}));
  }
  return control.code.finish(std::move(results));
}

}  // namespace gcac::sema
