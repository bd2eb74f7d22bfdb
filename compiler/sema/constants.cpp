// What is computed at compile time. It is lowered like any code, and run by the runtime's own Machine.

#include <algorithm>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

class Constancy {
 public:
  explicit Constancy(const Context& at) : at_(at) {}

  bool holds(const Expression& expression) {
    const Descent descent(at_, expression.span);
    switch (expression.kind) {
      using enum Expression::Kind;
      case Name: return holds_for_name(expression.name.text);
      case Call: return holds_for_call(expression);
      case Fold:
      case Comprehension: return holds_for_loop(expression);
      case Member:
        if (expression[0].kind == Name && at_.compilation->enumerations.contains(expression[0].name.text) &&
            !find_local(at_, expression[0].name.text))
          return true;
        break;
      default: break;
    }
    return holds_for_operands(expression);
  }

 private:
  bool holds_for_operands(const Expression& expression) {
    return std::ranges::all_of(expression.operands,
                               [this](const Expression& operand) { return holds(operand); });
  }

  bool holds_for_name(const std::string& name) const {
    if (std::ranges::count(bound_, name) > 0) return true;
    if (find_local(at_, name) || find_own_field(at_, name) || own_axis(at_, name)) return false;
    if (const Global* global = find_in(at_.compilation->values, name))
      return global->declaration->kind == Declaration::Kind::Constant ||
             global->declaration->kind == Declaration::Kind::Neighborhood;
    return at_.compilation->states.contains(name) || is_builtin_constant(name);
  }

  bool holds_for_call(const Expression& call) {
    if (Global* function = find_in(at_.compilation->functions, call.name.text))
      return std::ranges::all_of(std::get<Signature>(resolve(at_, *function, call.name.span).meaning).needs,
                                 [](Need need) { return need == Need::Checks; }) &&
             holds_for_operands(call);
    const ImportedName* imported = find_in(at_.compilation->imports, call.name.text);
    if (imported && !imported->overloads.empty()) return false;
    if (find_type(at_, call.name.text)) return holds_for_operands(call);
    const Builtin* builtin = find_builtin(call.name.text);
    if (builtin && builtin->name == "size") return !is_of_open_array(call);
    return builtin && !builtin->need && holds_for_operands(call);
  }

  bool is_of_open_array(const Expression& size) const {
    if (const DataType* known = find_in(at_.compilation->sizes, &size)) return bool(known->open);
    return size.operands.size() == 1 && std::ranges::count(bound_, size[0].name.text) == 0 &&
           names_open_array(at_, size[0]);
  }

  // Of a domain that is constant.
  bool is_neighborhood(const Expression& domain) const {
    const std::string& name = domain.name.text;
    if (domain.kind == Expression::Kind::Call) return names_neighborhood(at_, domain);
    if (domain.kind != Expression::Kind::Name || std::ranges::count(bound_, name) > 0) return false;
    const Global* global = find_in(at_.compilation->values, name);
    return !global || global->declaration->kind == Declaration::Kind::Neighborhood;
  }

  bool holds_for_loop(const Expression& loop) {
    // In a rule, what ranges over a neighborhood is a cell.
    if (!holds(loop[1]) || (at_.has_self() && is_neighborhood(loop[1]))) return false;
    bound_.push_back(loop[0].name.text);
    const bool result = std::all_of(loop.operands.begin() + 2, loop.operands.end(),
                                    [this](const Expression& part) { return holds(part); });
    bound_.pop_back();
    return result;
  }

  const Context& at_;
  std::vector<std::string_view> bound_;
};

struct Computation {
  Code code;
  Memory result;
};

Computation lower_constant(const Context& at, const Expression& expression,
                           const std::optional<DataType>& type, bool checking) {
  CodeUnit code_unit = at.new_code_unit(CodeUnit::Kind::Constant, checking);
  Context inner = at.in(code_unit, Place::Constant);
  inner.lists_offsets = at.lists_offsets;
  const Operand value = lower(inner, expression);
  Memory result = new_temporary(inner, "constant", type ? *type : data_type_of(inner, value, expression.span),
                                expression.span);
  write(inner, {result}, value, expression.span, Passage::Store);
  return {code_unit.code.finish(), std::move(result)};
}

std::vector<Bits> run(const Context& at, const Computation& computation, Span span) {
  Compilation& compilation = *at.compilation;
  State& state = compilation.evaluation;
  state.add_variables(at.program());
  Machine machine(at.program(), computation.code);
  machine.fuel = compilation.fuel;
  try {
    machine.run(state);
  } catch (const Machine::OutOfFuel&) {
    compilation.report.abort(Mistake::EvaluationLimit, span, compilation.options.constant_steps);
  }
  compilation.fuel = machine.fuel;
  return std::move(state[computation.result.variable]);
}

}  // namespace

bool is_constant(const Context& at, const Expression& expression) { return Constancy(at).holds(expression); }

DataType data_type_of(const Context& at, const Operand& operand, Span span) {
  if (const auto* number = std::get_if<Number>(&operand)) return {number->type};
  const auto* array = std::get_if<Memory>(&operand);
  if (!array) mismatch(at, span, "a value or an array", operand);
  return {array->type.scalar.widened(), array->type.shape, array->type.open};
}

Memory evaluate(const Context& at, const Expression& expression, const std::optional<DataType>& type,
                std::string_view name) {
  if (const Memory* known = find_in(at.compilation->constants, &expression)) return *known;
  const Descent descent(at, expression.span, 4);
  lower_constant(at, expression, type, true);
  const Computation computation = lower_constant(at, expression, type, false);
  std::vector<Bits> values = run(at, computation, expression.span);
  return at.compilation->constants[&expression] =
             new_constant(at, name, computation.result.type, std::move(values), expression.span);
}

std::int64_t evaluate_integer(const Context& at, const Expression& expression) {
  if (expression.kind == Expression::Kind::Integer) return expression.bits;
  const VariableId variable = evaluate(at, expression, DataType{int_type}).variable;
  return at.program()[variable].values[0];
}

std::optional<Certainty> certainty_of(const Context& at, const Expression& expression) {
  if (is_constant(at, expression)) {
    const std::int64_t value = evaluate_integer(at, expression);
    return Certainty{value, value, at.branches};
  }
  const Local* local =
      expression.kind == Expression::Kind::Name ? find_local(at, expression.name.text) : nullptr;
  if (!local || !local->certainty) return std::nullopt;
  const Certainty& sure = *local->certainty;
  return sure.low == sure.high || (local->code_unit == at.code_unit && sure.branches == at.branches)
             ? local->certainty
             : std::nullopt;
}

std::int64_t constant_count(const Context& at, const Expression& domain, const Operand& lowered) {
  if (const auto* neighborhood = std::get_if<Neighborhood>(&lowered)) return neighborhood->size;
  if (!std::holds_alternative<Range>(lowered))
    mismatch(at, domain.span, "a range, a neighborhood or an array", lowered);
  if (domain.kind != Expression::Kind::Binary) at.fail(Mistake::NotConstant, domain.span, "this range");
  const std::int64_t first = evaluate_integer(at, domain[0]), last = evaluate_integer(at, domain[1]);
  if (last < first) return 0;
  return std::int64_t(
             std::min<std::uint64_t>(std::uint64_t(last) - std::uint64_t(first), limits::array_elements)) +
         1;
}

}  // namespace gcac::sema
