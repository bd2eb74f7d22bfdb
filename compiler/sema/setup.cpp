// The code that runs before the grids exist.

#include "compiler/sema/term.hpp"

namespace gcac::sema {
namespace {

void set_length(const Context& at, const Memory& length, const Expression& range) {
  const Term first(at, lower_integer(at, range[0])), last(at, lower_integer(at, range[1])),
      more = last - first;
  require(at, ((first <= last) & (more >= 0) & (more < double(limits::array_elements))).value(),
          {formatted("'{}' is an array's length, so it must have from 1 to {} values",
                     at.compilation->report.text_at(range.span), limits::array_elements),
           range.span.line});
  write_scalar(at, length, (more + 1).value());
}

void set_parameter(const Context& at, const Memory& parameter, const Expression* value) {
  const Variable declared = at.program()[parameter.variable];
  const DataType& type = parameter.type;
  const Term is_given(at, at.emit(Op::Given, {}, parameter.variable.index));
  if (!value) {
    require(at, is_given.value(),
            {formatted("the parameter '{0}' has no default; give it, as in {1} {0}={2}", declared.name,
                       type.shape.empty() ? "-p" : "-i", type.shape.empty() ? "VALUE" : "FILE"),
             declared.line});
  } else {
    (!is_given).then([&] {
      const Operand operand = lower(at, *value);
      Memory filled = parameter;
      if (const auto* rows = std::get_if<Memory>(&operand); rows && type.open)
        filled.type = {type.scalar, rows->type.shape, rows->type.open};
      write(at, {filled}, operand, value->span, Passage::Store);
    });
  }
  if (!type.open) return;
  const Term elements(at, at.emit(Op::Length, {}, parameter.variable.index));
  const std::int64_t row = type.length() / type.shape[0];
  write_scalar(at, {{int_type}, type.open}, (elements / double(row)).value());
}

void initialise(const Context& at, const Initialiser& initialiser) {
  const auto& [memory, value, is_length] = initialiser;
  const Descent descent(at, value ? value->span : Span{.line = at.program()[memory.variable].line});
  if (is_length)
    set_length(at, memory, *value);
  else if (at.program()[memory.variable].kind == Variable::Kind::Parameter)
    set_parameter(at, memory, value);
  else
    write(at, {memory}, lower(at, *value), value->span, Passage::Store);
}

}  // namespace

void lower_setup(const Context& at, const syntax::File& file) {
  // What is there came from constants, which have been computed.
  at.program().requirements.clear();
  // They were checked as they were resolved.
  if (!at.checking())
    for (const Initialiser& initialiser : at.compilation->initialisers)
      at.attempt([&] { initialise(at, initialiser); });
  for (const Declaration& requirement : file.declarations)
    if (requirement.kind == Declaration::Kind::Requirement)
      at.attempt([&] {
        const Expression& condition = *requirement.binding.value;
        const Descent descent(at, condition.span);
        require(at, lower_condition(at, condition), {requirement.name().text, condition.span.line});
      });
}

}  // namespace gcac::sema
