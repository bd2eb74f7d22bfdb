#pragma once

// Values with C++'s operators, for the formulas that the compiler itself writes. A plain number takes the
// type of the term that it meets.

#include <span>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {

class Term {
 public:
  Term(const Context& at, Value value) : at_(&at), value_(value) {}

  Value value() const { return value_; }
  Type type() const { return at_->code()[value_].type; }
  Term constant(double number) const {
    return {*at_, at_->code().constant(type(), is_real(type()) ? bits_of(type(), number) : Bits(number))};
  }
  Term as(Type type) const { return {*at_, at_->code().convert(value_, type)}; }

  template <class... Others>
  Term apply(Op op, const Others&... others) const {
    return {*at_, at_->emit(op, {value_, like(others).value_...})};
  }
  // This is the condition.
  Term select(const Term& yes, const Term& no) const { return apply(Op::Select, yes, no); }
  Term select(double yes, const Term& no) const { return select(no.constant(yes), no); }
  Term select(const Term& yes, double no) const { return select(yes, yes.constant(no)); }

  // Emits `body` under this condition.
  void then(const std::function<void()>& body) const {
    at_->emit(Op::If, {value_});
    body();
    at_->emit(Op::End);
  }

 private:
  static Term like(const Term& other) { return other; }
  Term like(double number) const { return constant(number); }

  const Context* at_;
  Value value_;
};

#define GCAC_TERM_OPERATOR(symbol, formula)                                               \
  inline Term operator symbol(const Term& a, const Term& b) { return formula; }           \
  inline Term operator symbol(const Term& a, double b) { return a symbol a.constant(b); } \
  inline Term operator symbol(double a, const Term& b) { return b.constant(a) symbol b; }
GCAC_TERM_OPERATOR(+, a.apply(Op::Add, b))
GCAC_TERM_OPERATOR(-, a.apply(Op::Subtract, b))
GCAC_TERM_OPERATOR(*, a.apply(Op::Multiply, b))
GCAC_TERM_OPERATOR(/, a.apply(is_real(a.type()) ? Op::Divide : Op::FloorDivide, b))
GCAC_TERM_OPERATOR(&, a.apply(Op::And, b))
GCAC_TERM_OPERATOR(|, a.apply(Op::Or, b))
GCAC_TERM_OPERATOR(<<, a.apply(Op::ShiftLeft, b))
GCAC_TERM_OPERATOR(>>, a.apply(Op::ShiftRight, b))
GCAC_TERM_OPERATOR(<, a.apply(Op::Less, b))
GCAC_TERM_OPERATOR(<=, a.apply(Op::LessEqual, b))
GCAC_TERM_OPERATOR(>, b.apply(Op::Less, a))
GCAC_TERM_OPERATOR(>=, b.apply(Op::LessEqual, a))
#undef GCAC_TERM_OPERATOR

inline Term operator-(const Term& a) { return a.apply(Op::Negate); }
inline Term operator!(const Term& a) { return a.apply(Op::Not); }

// The coefficients begin with the constant one.
inline Term polynomial(const Term& x, std::span<const double> coefficients) {
  Term sum = x.constant(coefficients.back());
  for (std::size_t n = coefficients.size() - 1; n-- > 0;) sum = sum.apply(Op::Fma, x, coefficients[n]);
  return sum;
}

// A scalar that is kept across regions.
class TermVariable {
 public:
  TermVariable(const Context& at, std::string_view name, const Term& first)
      : at_(at), memory_(new_temporary(at, name, {Scalar::of(first.type())}, {.line = at.code().line})) {
    set(first);
  }

  void set(const Term& term) const { write_scalar(at_, memory_, term.value()); }
  Term operator*() const { return {at_, read_scalar(at_, memory_)}; }

 private:
  const Context& at_;
  Memory memory_;
};

}  // namespace gcac::sema
