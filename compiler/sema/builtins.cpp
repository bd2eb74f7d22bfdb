// The built-in functions.

#include <algorithm>
#include <bit>

#include "compiler/sema/formulas.hpp"

namespace gcac::sema {
namespace {

// Applies `scalar` to the arguments, element by element, once they are all in the type in which they meet
// each other and `least`.
Operand apply_alike(const Context& at, const Expression& call, const Scalar& least,
                    const std::function<Number(const std::vector<Value>&, const Scalar&)>& scalar) {
  std::vector<Operand> operands;
  std::vector<Span> spans;
  for (const Expression& argument : call.operands) {
    Operand& operand = operands.emplace_back(lower(at, argument));
    if (const auto* number = std::get_if<Number>(&operand))
      operand = as_arithmetic(at, *number, argument.span);
    spans.push_back(argument.span);
  }
  return elementwise(at, operands, spans, [&](std::vector<Number> numbers) {
    Scalar type = least;
    for (std::size_t n = 0; n < numbers.size(); ++n) {
      numbers[n] = as_arithmetic(at, numbers[n], spans[n]);
      type = common_type(at, type, numbers[n].type, spans[n]);
    }
    std::vector<Value> values;
    values.reserve(numbers.size());
    for (const Number& number : numbers) values.push_back(convert(at, number, type));
    return scalar(values, type);
  });
}

Operand real_function(const Context& at, const Expression& call, const Builtin& builtin) {
  return apply_alike(at, call, untyped_real, [&](const std::vector<Value>& values, const Scalar& type) {
    return Number{at.emit(builtin.op, values), type};
  });
}

template <Formula Of>
Operand real_formula(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  return apply_alike(at, call, untyped_real, [&](const std::vector<Value>& values, const Scalar& type) {
    std::vector<Term> arguments;
    arguments.reserve(values.size());
    for (const Value value : values) arguments.emplace_back(at, value);
    return Number{Of(at, arguments).value(), type};
  });
}

Operand integer_function(const Context& at, const Expression& call, const Builtin& builtin) {
  return apply_alike(at, call, int_type, [&](const std::vector<Value>& values, const Scalar& type) {
    return Number{at.emit(builtin.op, {as_integer(at, {values[0], type}, call[0].span)}), int_type};
  });
}

Operand absolute_value(const Context& at, const Expression& call, const Builtin& builtin) {
  return apply_alike(at, call, int_type, [&](const std::vector<Value>& values, const Scalar& type) {
    return Number{at.emit(builtin.op, values), type};
  });
}

Operand sign_of(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  return apply_alike(at, call, int_type, [&](const std::vector<Value>& values, const Scalar& /*type*/) {
    const Term x(at, values[0]);
    return Number{((x > 0).as(Type::Int) - (x < 0).as(Type::Int)).value(), int_type};
  });
}

Operand extreme(const Context& at, const Expression& call, const Builtin& builtin) {
  if (call.operands.size() == 1) return fold_elements(at, call);
  if (call.operands.empty())
    at.fail(Mistake::ArgumentCount, call.span, builtin.name, "at least 2 arguments", 0);
  return apply_alike(at, call, int_type, [&](const std::vector<Value>& values, const Scalar& type) {
    Value result = values[0];
    for (std::size_t n = 1; n < values.size(); ++n) result = at.emit(builtin.op, {result, values[n]});
    return Number{result, type};
  });
}

Operand fold_of_array(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  if (call.operands.size() != 1) at.fail(Mistake::BadFold, call.name.span);
  return fold_elements(at, call);
}

Operand clamped(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  return apply_alike(at, call, int_type, [&](const std::vector<Value>& values, const Scalar& type) {
    return Number{at.emit(Op::Min, {at.emit(Op::Max, {values[0], values[1]}), values[2]}), type};
  });
}

Operand rounded(const Context& at, const Expression& call, const Builtin& builtin) {
  return apply_alike(at, call, int_type, [&](const std::vector<Value>& values, const Scalar& type) {
    return Number{type.is_real() ? at.code().convert(at.emit(builtin.op, values), Type::Int) : values[0],
                  int_type};
  });
}

Operand one_bit(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  const Value shifted = at.emit(Op::ShiftRight, {lower_integer(at, call[0]), lower_integer(at, call[1])});
  return Number{at.emit(Op::NotEqual, {at.emit(Op::And, {shifted, at.integer(1)}), at.integer(0)}),
                bool_type};
}

Operand color(const Context& at, const Expression& call, const Builtin& builtin) {
  std::vector<Value> channels;
  channels.reserve(call.operands.size());
  for (const Expression& argument : call.operands)
    channels.push_back(convert(at, lower_arithmetic(at, argument), f32_type));
  return Number{at.emit(builtin.op, std::move(channels)), int_type};
}

Operand cell_inside(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  const Operand cell = lower(at, call[0]);
  if (!std::holds_alternative<Cell>(cell)) mismatch(at, call[0].span, "a cell", cell);
  return Number{is_inside(at, std::get<Cell>(cell)), bool_type};
}

FieldId lower_field_name(const Context& at, const Expression& name) {
  if (name.kind == Expression::Kind::Name)
    if (const auto field = find_own_field(at, name.name.text)) return *field;
  const Operand base = lower(at, name.kind == Expression::Kind::Member ? name[0] : name);
  if (name.kind != Expression::Kind::Member || !std::holds_alternative<GridId>(base))
    at.fail(Mistake::TypeMismatch, name.span, "the name of a field, like 'grid.field'", describe(at, base),
            "");
  return field_named(at, std::get<GridId>(base), name.name);
}

Operand field_loaded(const Context& at, const Expression& call, const Builtin& builtin) {
  return Number{at.emit(builtin.op, {}, lower_field_name(at, call[0]).index), bool_type};
}

Operand size_of(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  if (!at.compilation->sizes.contains(&call)) {
    CodeUnit code_unit = at.new_code_unit(CodeUnit::Kind::Control, true);
    const Operand operand = lower(at.in(code_unit, Place::Size), call[0]);
    const auto* array = std::get_if<Memory>(&operand);
    const auto* neighborhood = std::get_if<Neighborhood>(&operand);
    if (!array && !neighborhood) mismatch(at, call[0].span, "an array or a neighborhood", operand);
    at.compilation->sizes[&call] = array ? array->type : DataType{int_type, {neighborhood->size}};
  }
  const DataType& type = at.compilation->sizes[&call];
  if (type.open) at.need(Need::Parameters, call.span, "the size of this array");
  return Number{length_of(at, type), int_type};
}

Operand neighborhood_of_radius(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  const std::int64_t radius = evaluate_integer(at, call[0]);
  if (radius < 1 || radius > limits::radius)
    at.fail(Mistake::RadiusLimit, call[0].span, "a radius", 1, limits::radius, radius);
  return builtin_neighborhood(at, call.name, radius);
}

Value within_loops(const Context& at, Value stream, const Iteration* iteration) {
  if (!iteration) return stream;
  stream = within_loops(at, stream, iteration->outer);
  const Value number = at.emit(Op::Subtract, {at.capture(iteration->counter, iteration->code_unit),
                                              at.capture(iteration->first, iteration->code_unit)});
  return at.emit(Op::Substream, {stream, number});
}

Operand draw_chance(const Context& at, const Expression& call, const Builtin& builtin) {
  const Value stream = new_stream(at);
  const Value threshold = at.emit(Op::Threshold, {convert(at, lower_arithmetic(at, call[0]), f64_type)});
  return Number{at.emit(builtin.op, {stream, threshold}), bool_type};
}

Operand draw_below(const Context& at, const Expression& call, const Builtin& builtin) {
  const Value stream = new_stream(at);
  const bool constant = is_constant(at, call[0]);
  const std::int64_t known = constant ? evaluate_integer(at, call[0]) : 0;
  if (known > 0 && std::has_single_bit(std::uint64_t(known)))
    return Number{at.emit(Op::DrawDigits, {stream}, -1, std::countr_zero(std::uint64_t(known))), int_type};
  const Value bound = constant ? at.integer(known) : lower_integer(at, call[0]);
  return Number{at.emit(builtin.op, {at.emit(Op::DrawWords, {stream}), bound}), int_type};
}

Operand draw_real(const Context& at, const Expression& /*call*/, const Builtin& builtin) {
  return Number{at.emit(builtin.op, {at.emit(Op::DrawWords, {new_stream(at)})}), f32_type};
}

Operand draw_by_weights(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  const Value stream = new_stream(at);
  const Operand operand = lower(at, call[0]);
  const auto* weights = std::get_if<Memory>(&operand);
  if (!weights || weights->type.shape.size() != 1 || weights->type.scalar.enumeration)
    mismatch(at, call[0].span, "a list of weights", operand);
  return Number{draw_weighted(at, stream, *weights).value(), int_type};
}

Term lower_f64(const Context& at, const Expression& expression) {
  return {at, convert(at, lower_arithmetic(at, expression), f64_type)};
}

Operand draw_events(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  const Value stream = new_stream(at);
  return Number{draw_poisson(at, stream, lower_f64(at, call[0])).value(), int_type};
}

Operand draw_successes(const Context& at, const Expression& call, const Builtin& /*builtin*/) {
  const Value stream = new_stream(at);
  const Term trials(at, lower_integer(at, call[0]));
  return Number{draw_binomial(at, stream, trials, lower_f64(at, call[1])).value(), int_type};
}

}  // namespace

// Takes the next site. Seeded results are promised to users, so the order of these steps must not change.
Value new_stream(const Context& at) {
  if (at.checking()) return at.integer(0);
  Value stream =
      at.emit(Op::Substream, {at.emit(Op::Seed), at.initialising ? at.integer(-1) : at.emit(Op::Generation)});
  stream = at.emit(Op::Substream, {stream, at.emit(Op::Ordinal)});
  stream = at.emit(Op::Substream, {stream, at.integer(at.compilation->sites++)});
  if (at.inlined)
    for (const Iteration* iteration = at.iteration; iteration; iteration = iteration->outer)
      ++at.compilation->inlined_terms;
  return within_loops(at, stream, at.iteration);
}

const std::vector<Builtin>& builtins() {
  static const std::vector<Builtin> table = {
      {"abs", absolute_value, 1, Op::Abs},
      {"min", extreme, -1, Op::Min},
      {"max", extreme, -1, Op::Max},
      {"clamp", clamped, 3},
      {"popcount", integer_function, 1, Op::Popcount},
      {"ilog2", integer_function, 1, Op::IntegerLog2},
      {"bit", one_bit, 2},
      {"floor", rounded, 1, Op::Floor},
      {"ceil", rounded, 1, Op::Ceil},
      {"round", rounded, 1, Op::Round},
      {"sqrt", real_function, 1, Op::Sqrt},
      {"fma", real_function, 3, Op::Fma},
      {"exp", real_function, 1, Op::Exp},
      {"log", real_function, 1, Op::Log},
      {"log2", real_function, 1, Op::Log2},
      {"pow", real_function, 2, Op::Pow},
      {"sin", real_function, 1, Op::Sin},
      {"cos", real_function, 1, Op::Cos},
      {"tan", real_function, 1, Op::Tan},
      {"tanh", real_function, 1, Op::Tanh},
      {"atan2", real_function, 2, Op::Atan2},
      {"asin", real_formula<arc_sine>, 1},
      {"acos", real_formula<arc_cosine>, 1},
      {"atan", real_formula<arc_tangent>, 1},
      {"hypot", real_formula<hypotenuse>, 2},
      {"sinh", real_formula<hyperbolic_sine>, 1},
      {"cosh", real_formula<hyperbolic_cosine>, 1},
      {"log10", real_formula<logarithm10>, 1},
      {"erf", real_formula<error_function>, 1},
      {"sign", sign_of, 1},
      {"sum", fold_of_array, -1},
      {"mean", fold_of_array, -1},
      {"variance", fold_of_array, -1},
      {"count", fold_of_array, -1},
      {"any", fold_of_array, -1},
      {"all", fold_of_array, -1},
      {"rgb", color, 3, Op::Rgb},
      {"hsv", color, 3, Op::Hsv},
      {"viridis", color, 1, Op::Viridis},
      {"size", size_of, 1},
      {"moore", neighborhood_of_radius, 1},
      {"von_neumann", neighborhood_of_radius, 1},
      {"disk", neighborhood_of_radius, 1},
      {"inside", cell_inside, 1},
      {"loaded", field_loaded, 1, Op::Loaded, Need::RunState},
      {"chance", draw_chance, 1, Op::DrawChance, Need::Draws},
      {"random", draw_below, 1, Op::WordsBelow, Need::Draws},
      {"uniform", draw_real, 0, Op::WordsUniform, Need::Draws},
      {"normal", draw_real, 0, Op::WordsNormal, Need::Draws},
      {"weighted", draw_by_weights, 1, Op::Constant, Need::Draws},
      {"poisson", draw_events, 1, Op::Constant, Need::Draws},
      {"binomial", draw_successes, 2, Op::Constant, Need::Draws},
  };
  return table;
}

const Builtin* find_builtin(std::string_view name) {
  const auto found = std::ranges::find(builtins(), name, &Builtin::name);
  return found == builtins().end() ? nullptr : &*found;
}

}  // namespace gcac::sema
