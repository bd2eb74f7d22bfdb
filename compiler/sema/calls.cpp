// Calls of the program's own functions and procedures, and casts.

#include "compiler/sema/lower.hpp"
#include "runtime/support/words.hpp"

namespace gcac::sema {
namespace {

// A call takes about as much of the compiler's stack as this many levels of an expression.
constexpr int call_levels = 4;

// Functions of other languages that are not built in. A near name would be another function.
const ByName<std::string_view> missing_functions = {{"asinh", "log(x + hypot(x, 1))"},
                                                    {"acosh", "log(x + sqrt(x * x - 1))"},
                                                    {"atanh", "log((1 + x) / (1 - x)) / 2"},
                                                    {"erfc", "1 - erf(x)"},
                                                    {"exp2", "2 ** x"},
                                                    {"exp10", "10 ** x"},
                                                    {"expm1", "exp(x) - 1"},
                                                    {"log1p", "log(1 + x)"},
                                                    {"ln", "log(x)"},
                                                    {"cbrt", "x ** (1 / 3)"},
                                                    {"sqr", "x ** 2"},
                                                    {"cot", "1 / tan(x)"},
                                                    {"sinc", "sin(x) / x"},
                                                    {"sech", "1 / cosh(x)"},
                                                    {"coth", "1 / tanh(x)"},
                                                    {"rand", "uniform()"},
                                                    {"randn", "normal()"},
                                                    {"mod", "a % b"},
                                                    {"std", "sqrt(variance(a))"},
                                                    {"len", "size(a)"},
                                                    {"dot", "sum(a * b)"},
                                                    {"trunc", "int(x)"}};

std::string need_of_call(const syntax::Name& callee, Need need) {
  const std::string_view deed = need == Need::Draws      ? "draws random numbers"
                                : need == Need::Imports  ? "calls imported C++"
                                : need == Need::Printing ? "prints"
                                                         : "reads a parameter";
  return formatted("'{}', which {},", callee.text, deed);
}

Operand lower_argument(const Context& at, const Expression& argument, Role role, const DataType& type) {
  if (role == Role::Field) return locate_field(at, argument);
  Operand operand = lower(at, argument);
  if (role == Role::Data) return fit(at, operand, type, argument.span, Passage::Conversion);
  if (role == Role::Cell ? !std::holds_alternative<Cell>(operand) : !std::holds_alternative<GridId>(operand))
    mismatch(at, argument.span, role == Role::Cell ? "a cell" : "a grid", operand);
  return operand;
}

// All that checking can tell of the arguments.
std::string instance_key(const Context& at, const Signature& signature,
                         const std::vector<Operand>& arguments) {
  std::string key;
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    if (const auto* grid = std::get_if<GridId>(&arguments[n])) key += formatted("{};", grid->index);
    if (const auto* cell = std::get_if<Cell>(&arguments[n]))
      key += formatted("{} {};", cell->grid.index, cell->offset.has_value());
    if (const auto* field = std::get_if<Memory>(&arguments[n]); signature.roles[n] == Role::Field)
      key += formatted("{} {};", at.program()[field->field].grid.index, field->type.name());
  }
  return key;
}

struct Call {
  const Global& callee;  // An instance, where there are any.
  std::vector<Operand> arguments;
};

Call prepare_call(const Context& at, Global& routine, const syntax::Name& name,
                  const std::vector<Expression>& given, Span span) {
  const auto& signature = std::get<Signature>(resolve(at, routine, name.span).meaning);
  if (given.size() != signature.arguments.size())
    at.fail(Mistake::ArgumentCount, span, name.text, counted(std::ssize(signature.arguments), "argument"),
            given.size());
  for (const Need need : signature.needs) at.need(need, span, need_of_call(name, need));
  std::vector<Operand> arguments;
  arguments.reserve(given.size());
  for (std::size_t n = 0; n < given.size(); ++n)
    arguments.push_back(lower_argument(at, given[n], signature.roles[n], signature.arguments[n]));
  if (!signature.is_generic()) return {routine, std::move(arguments)};

  const auto [entry, is_new] =
      at.compilation->instances.try_emplace({&routine, instance_key(at, signature, arguments)});
  Instance& instance = entry->second;
  if (is_new)
    instance = {*routine.declaration, {.declaration = &instance.declaration, .examples = arguments}};
  diagnostics::Report& report = at.compilation->report;
  const std::size_t mistakes = report.size();
  if (!at.attempt([&] { resolve(at, instance.global, span); })) {
    report.remark(mistakes, formatted(" (called from {})",
                                      report.line_from(instance.declaration.name().span, span.line)));
    throw Abandoned();
  }
  for (const Need need : std::get<Signature>(instance.global.meaning).needs)
    at.need(need, span, need_of_call(name, need));
  return {instance.global, std::move(arguments)};
}

Operand call_function(const Context& at, const Expression& call, Global& function) {
  const Descent descent(at, call.span, call_levels);
  if (function.declaration->kind == Declaration::Kind::Procedure)
    at.fail(Mistake::TypeMismatch, call.name.span, "a function", "a procedure",
            "; it gives no value, so call it as a statement");
  const auto [callee, arguments] = prepare_call(at, function, call.name, call.operands, call.span);
  if (!at.checking()) return apply_function(at, callee, arguments);
  return read(at, new_temporary(at, call.name.text, std::get<Signature>(callee.meaning).result, call.span));
}

Number lower_cast(const Context& at, const Expression& call, const Scalar& type) {
  expect_arguments(at, call, 1);
  const Number number = lower_number(at, call[0]);
  if (type == int_type) return {convert(at, number, type), type};
  if (type.is_real() && type != f16_type && number.type.is_real())
    return {convert(at, number, type, Conversion::Cast), type};
  if (!type.enumeration || number.type.enumeration)
    return fit(at, number, type, call[0].span, Passage::Conversion);
  return {as_index(at, number, call[0], std::ssize(type.enumeration->states)), type};
}

[[noreturn]] void unknown_function(const Context& at, const syntax::Name& name) {
  if (at.compilation->imports_failed) throw Abandoned();
  std::vector<std::string_view> known = {"int", "f32", "f64"};
  for (const Builtin& builtin : builtins()) known.push_back(builtin.name);
  for (const auto& entry : at.compilation->functions) known.push_back(entry.first);
  for (const auto& entry : at.compilation->imports) known.push_back(entry.first);
  for (const auto& entry : at.compilation->enumerations) known.push_back(entry.first);
  if (const std::string_view* formula = find_in(missing_functions, name.text))
    at.fail(Mistake::UnknownFunction, name.span, name.text, formatted("; write '{}'", *formula));
  at.fail(Mistake::UnknownFunction, name.span, name.text, diagnostics::suggestion(name.text, known));
}

}  // namespace

void expect_arguments(const Context& at, const Expression& call, std::size_t count) {
  if (call.operands.size() != count)
    at.fail(Mistake::ArgumentCount, call.span, call.name.text, counted(std::int64_t(count), "argument"),
            call.operands.size());
}

void lower_invocation(const Context& at, const Statement& invocation) {
  const syntax::Name& name = invocation.keyword;
  const Descent descent(at, name.span, call_levels);
  Global* procedure = find_in(at.compilation->functions, name.text);
  if (!procedure && !find_builtin(name.text)) unknown_function(at, name);
  if (!procedure || procedure->declaration->kind != Declaration::Kind::Procedure)
    at.fail(Mistake::TypeMismatch, name.span, "a procedure", "a function",
            "; use its value, as in 'let v = ...'");
  if (at.place != Place::Control)
    at.fail(Mistake::MisplacedStatement, name.span, name.text, "control code, as it is a procedure");
  const auto [callee, arguments] = prepare_call(at, *procedure, name, invocation.expressions, name.span);
  if (!at.checking()) apply_procedure(at, callee, arguments);
}

Operand lower_call(const Context& at, const Expression& call) {
  const std::string& name = call.name.text;
  if (Global* function = find_in(at.compilation->functions, name)) return call_function(at, call, *function);
  const Builtin* builtin = find_builtin(name);
  // A header's own template, such as `clamp`, hides nothing.
  if (auto* imported = find_in(at.compilation->imports, name);
      imported && !(builtin && imported->overloads.empty()))
    return call_import(at, call, *imported);
  if (const std::optional<Scalar> type = find_type(at, name)) return lower_cast(at, call, *type);
  if (!builtin) unknown_function(at, call.name);
  if (builtin->need) at.need(*builtin->need, call.span, "'" + name + "'");
  if (builtin->arguments >= 0) expect_arguments(at, call, builtin->arguments);
  return builtin->lower(at, call, *builtin);
}

}  // namespace gcac::sema
