// Arrays as values: listing them, computing with them, and those whose length is known only when a run
// starts.

#include "compiler/sema/term.hpp"

namespace gcac::sema {
namespace {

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

Memory new_array(const Context& at, const DataType& length, DataType element, Span span) {
  if (element.open || (length.open && !element.shape.empty()))
    at.fail(Mistake::NotAvailable, span, "a length that is not constant", "a list of arrays", "");
  element.shape.insert(element.shape.begin(), length.open ? limits::array_elements : length.shape[0]);
  element.open = length.open;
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
  Memory array = new_array(at, {int_type, {std::ssize(elements)}}, std::get<DataType>(form), list.span);
  for (std::size_t n = 0; n < elements.size() && !at.checking(); ++n)
    write(at, {element_of(at, array, at.integer(std::int64_t(n)))}, elements[n], list[n].span,
          Passage::Conversion);
  return array;
}

Memory lower_comprehension(const Context& at, const Expression& list) {
  const Operand domain = lower(at, list[1]);
  const DataType length = length_of_domain(at, list[1], domain);
  Memory array;
  iterate(at, list[0].name, list[1], domain, {}, [&](const Context& inner) {
    const Operand element = lower_element(inner, list[2]);
    array = new_array(at, length, data_type_of(at, element, list[2].span), list.span);
    const Value index = at.emit(Op::Subtract, {inner.iteration->counter, inner.iteration->first});
    write(at, {element_of(at, array, index)}, element, list[2].span, Passage::Conversion);
  });
  return array;
}

// `setup` computes it, so it may use no local.
DataType open_length(const Context& at, const Expression& range) {
  Compilation& compilation = *at.compilation;
  if (const DataType* known = find_in(compilation.lengths, &range)) return *known;
  CodeUnit code_unit = at.new_code_unit(CodeUnit::Kind::Control, true);
  Context fixed = at.in(code_unit, Place::Setup);
  fixed.is_length = true;
  for (const Expression& end : range.operands) lower_integer(fixed, end);
  const Memory length = new_variable(at, "length", Variable::Kind::Derived, {int_type}, range.span);
  compilation.initialisers.push_back({length, &range, true});
  return compilation.lengths[&range] = {int_type, {limits::array_elements}, length.variable};
}

}  // namespace

Operand elementwise(const Context& at, const std::vector<Operand>& operands, const std::vector<Span>& spans,
                    const std::function<Number(const std::vector<Number>&)>& scalar) {
  std::optional<DataType> type;
  for (std::size_t n = 0; n < operands.size(); ++n) {
    const auto* array = std::get_if<Memory>(&operands[n]);
    if (!array) as_number(at, operands[n], spans[n]);
    if (array && type) expect_shape(at, *type, *array, spans[n]);
    if (array && !type) type = array->type;
  }
  const auto result_at = [&](Value index) {
    std::vector<Number> numbers;
    numbers.reserve(operands.size());
    for (const Operand& operand : operands) {
      const auto* array = std::get_if<Memory>(&operand);
      numbers.push_back(
          std::get<Number>(array ? read(at, element_of(at, flattened(*array), index)) : operand));
    }
    return scalar(numbers);
  };
  if (!type) return result_at({});
  Memory results;
  for_each_element(at, *type, [&](Value index) {
    const Number result = result_at(index);
    results = new_temporary(at, "elements", {result.type, type->shape, type->open}, spans[0]);
    write_scalar(at, element_of(at, flattened(results), index), result.value);
  });
  return results;
}

Operand lower_array(const Context& at, const Expression& array) {
  const Descent descent(at, array.span, 2);
  if (at.code_unit->kind != CodeUnit::Kind::Constant &&
      (at.compilation->constants.contains(&array) || is_constant(at, array)))
    return evaluate(at, array);
  return array.kind == Expression::Kind::Array ? lower_listing(at, array) : lower_comprehension(at, array);
}

DataType length_of_domain(const Context& at, const Expression& domain, const Operand& lowered) {
  if (const auto* array = std::get_if<Memory>(&lowered))
    return {int_type, {array->type.shape[0]}, array->type.open};
  const bool may_be_open = at.code_unit->kind == CodeUnit::Kind::Control && at.place != Place::Function;
  if (may_be_open && std::holds_alternative<Range>(lowered) && domain.kind == Expression::Kind::Binary &&
      !is_constant(at, domain))
    return open_length(at, domain);
  return {int_type, {constant_count(at, domain, lowered)}};
}

bool names_open_array(const Context& at, const Expression& expression) {
  if (expression.kind != Expression::Kind::Name) return false;
  if (const Local* local = find_local(at, expression.name.text)) {
    if (const auto* slot = std::get_if<Slot>(&local->meaning)) return bool(slot->memory.type.open);
    const auto* operand = std::get_if<Operand>(&local->meaning);
    const auto* array = operand ? std::get_if<Memory>(operand) : nullptr;
    return array && array->type.open;
  }
  Global* global = find_in(at.compilation->values, expression.name.text);
  return global && global->declaration->kind == Declaration::Kind::Parameter &&
         std::get<Memory>(resolve(at, *global, expression.span).meaning).type.open;
}

Value index_into_open(const Context& at, const Memory& array, const Expression& indexing) {
  const Term index(at, lower_integer(at, indexing[1])), last = Term(at, length_of(at, array.type)) - 1;
  const std::string name =
      indexing[0].kind == Expression::Kind::Name ? "'" + indexing[0].name.text + "'" : "this array";
  require(
      at, ((index >= 0) & (index <= last)).value(),
      {formatted("{} is read beyond its first and last indices", name), indexing.span.line, array.type.open});
  // Code may run before its check does, or under no condition.
  return index.apply(Op::Min, last).apply(Op::Max, 0).value();
}

}  // namespace gcac::sema
