#include "compiler/sema/context.hpp"

#include <algorithm>

namespace gcac::sema {

Value Context::emit(Op op, std::vector<Value> operands, std::int32_t target, Bits immediate) const {
  return code().add(op, std::move(operands), target, immediate);
}

Value Context::integer(std::int64_t value) const { return code().integer(value); }

CodeUnit Context::new_code_unit(CodeUnit::Kind kind, bool only_checks) const {
  CodeUnit result = {kind, only_checks, ir::Builder(program()), code_unit};
  result.code.line = code().line;
  return result;
}

Context Context::in(CodeUnit& inner, Place inner_place) const {
  Context result = *this;
  result.code_unit = &inner;
  result.place = inner_place;
  result.lists_offsets = false;
  if (inner_place == Place::Rule && place == Place::Control) result.branches = 0;
  return result;
}

Context Context::in(Scope& inner) const {
  Context result = *this;
  inner.outer = scope;
  result.scope = &inner;
  return result;
}

Context Context::in_branch() const {
  Context result = *this;
  ++result.branches;
  return result;
}

bool Context::attempt(const std::function<void()>& work) const {
  try {
    work();
    return true;
  } catch (const Abandoned&) {
    ++compilation->abandoned;
    return false;
  }
}

std::string_view Context::place_name() const {
  switch (place) {
    case Place::Setup: return "a value that is computed before the run";
    case Place::Function: return "a function";
    case Place::Control: return "control code";
    case Place::Observation: return "an observation";
    case Place::Rule: return "a rule";
    case Place::View: return "a view";
    default: return "a constant";
  }
}

void Context::need(Need needed, Span span, std::string_view what) const {
  if (place == Place::Size || (needed == Need::Checks && place != Place::Function)) return;
  if (place == Place::Constant) fail(Mistake::NotConstant, span, what);
  if (place == Place::Function) {
    if (needed == Need::RunState)
      fail(Mistake::NotAvailable, span, what, place_name(), "; pass what it needs as an argument");
    if (needs && std::ranges::count(*needs, needed) == 0) needs->push_back(needed);
    return;
  }
  if (needed == Need::Parameters) return;
  if (is_length) fail(Mistake::NotFixed, span, what);
  if (place == Place::Setup) fail(Mistake::NotAvailable, span, what, place_name(), "; use it in 'init'");
  if (needed == Need::Draws && place != Place::Control && place != Place::Rule)
    fail(Mistake::NotAvailable, span, what, place_name(), "; draw in 'init' or 'step', and keep the result");
  if (needed == Need::Printing && place != Place::Control && place != Place::Rule)
    fail(Mistake::NotAvailable, span, what, place_name(), "; print in 'init' or 'step'");
  if (needed == Need::Imports && code_unit->kind != CodeUnit::Kind::Rule)
    fail(Mistake::NotAvailable, span, what, place_name(), "; call it in a rule");
}

// The control code is waiting just before the instruction that runs the rule, so it can still be told to
// put the value in a variable.
Value Context::capture(Value value, CodeUnit* owner) const {
  if (owner == code_unit) return value;
  const Instruction original = owner->code[value];
  if (original.op == Op::Constant || checking()) return code().constant(original.type, original.immediate);

  ensure(owner == code_unit->outer, "a rule captures only from its own control code");
  VariableId& variable = code_unit->captures[value];
  if (!variable) {
    variable = {std::int32_t(program().variables.size())};
    program().variables.push_back({.name = original.name.empty() ? "captured" : original.name,
                                   .kind = Variable::Kind::Control,
                                   .type = ScalarType::of(original.type),
                                   .line = original.line});
    owner->code.add(Op::Set, {owner->code.integer(0), value}, variable.index);
  }
  return emit(Op::Get, {integer(0)}, variable.index);
}

Descent::Descent(const Context& at, Span span, int levels) : at_(at), levels_(levels), line_(at.code().line) {
  Compilation& compilation = *at.compilation;
  compilation.depth += levels;
  if (compilation.depth > limits::depth) compilation.report.abort(Mistake::DepthLimit, span, limits::depth);
  if ((at.inlined || at.is_copy) && ++compilation.inlined_terms > limits::inlined_terms)
    compilation.report.abort(Mistake::InliningLimit, span, limits::inlined_terms);
  at.code().line = span.line;
}

Descent::~Descent() {
  at_.compilation->depth -= levels_;
  at_.code().line = line_;
}

}  // namespace gcac::sema
