#include "runtime/core/code.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "runtime/prelude/color.hpp"
#include "runtime/prelude/f16.hpp"
#include "runtime/prelude/random.hpp"
#include "runtime/prelude/transcendental.hpp"
#include "runtime/support/error.hpp"

namespace gcac {
namespace {

using namespace prelude;

template <class Real>
Bits evaluate_real(const Instruction& instruction, Real a, Real b, Real c) {
  switch (instruction.op) {
    case Op::Add: return bits_of(a + b);
    case Op::Subtract: return bits_of(a - b);
    case Op::Multiply: return bits_of(a * b);
    case Op::Divide: return bits_of(a / b);
    case Op::Negate: return bits_of(-a);
    case Op::Abs: return bits_of(absolute(a));
    case Op::Min: return bits_of(minimum(a, b));
    case Op::Max: return bits_of(maximum(a, b));
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Convert:
      if (instruction.type == Type::Int) return to_integer(a);
      return instruction.type == Type::F32 ? bits_of(f32(a)) : bits_of(f64(a));
    case Op::Sqrt: return bits_of(square_root(a));
    case Op::Fma: return bits_of(fused(a, b, c));
    case Op::Floor: return bits_of(round_down(a));
    case Op::Ceil: return bits_of(round_up(a));
    case Op::Round: return bits_of(round_even(a));
    case Op::RoundF16: return bits_of(round_f16(f32(a)));
    case Op::Exp: return bits_of(exponential(a));
    case Op::Log: return bits_of(logarithm(a));
    case Op::Log2: return bits_of(logarithm2(a));
    case Op::Pow: return bits_of(power(a, b));
    case Op::Sin: return bits_of(sine(a));
    case Op::Cos: return bits_of(cosine(a));
    case Op::Tan: return bits_of(tangent(a));
    case Op::Tanh: return bits_of(hyperbolic_tangent(a));
    case Op::Atan2: return bits_of(arc_tangent2(a, b));
    case Op::Rgb: return rgb(f32(a), f32(b), f32(c));
    case Op::Hsv: return hsv(f32(a), f32(b), f32(c));
    case Op::Viridis: return viridis(f32(a));
    case Op::Threshold: return chance_threshold(a);
    default: throw std::logic_error(formatted("{} takes no real", name_of(instruction.op)));
  }
}

Bits evaluate_integer(const Instruction& instruction, i64 a, i64 b) {
  switch (instruction.op) {
    case Op::Add: return wrapping_add(a, b);
    case Op::Subtract: return wrapping_subtract(a, b);
    case Op::Multiply: return wrapping_multiply(a, b);
    case Op::FloorDivide: return floor_divide(a, b);
    case Op::Modulo: return modulo(a, b);
    case Op::Negate: return wrapping_negate(a);
    case Op::Abs: return wrapping_abs(a);
    case Op::Min: return minimum(a, b);
    case Op::Max: return maximum(a, b);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return instruction.type == Type::Bool ? a ^ 1 : ~a;
    case Op::ShiftLeft: return shift_left(a, b);
    case Op::ShiftRight: return shift_right(a, b);
    case Op::Popcount: return count_ones(a);
    case Op::IntegerLog2: return integer_log2(a);
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Convert:
      if (instruction.type == Type::Int) return a;
      return instruction.type == Type::F32 ? bits_of(f32(a)) : bits_of(f64(a));
    case Op::WrapUnsigned: return wrap_unsigned(a, int(instruction.immediate));
    case Op::WrapSigned: return wrap_signed(a, int(instruction.immediate));
    case Op::ClampIndex: return clamp_index<i64>(a, instruction.immediate);
    case Op::Substream: return substream(a, b);
    case Op::WordsBelow: return words_below(a, b);
    case Op::WordsUniform: return bits_of(words_to_uniform(a));
    case Op::WordsNormal: return bits_of(words_to_normal(a));
    default: throw std::logic_error(formatted("{} takes no integer", name_of(instruction.op)));
  }
}

// The minimum or maximum of folds and link writes: NaN is ignored, and -0 is below +0.
Bits extreme(bool lowest, Type type, Bits a, Bits b) {
  if (!is_real(type)) return lowest ? std::min(a, b) : std::max(a, b);
  const double first = as_real(type, a), second = as_real(type, b);
  if (std::isnan(first) || std::isnan(second)) return std::isnan(first) ? b : a;
  const bool first_is_lower = first < second || (first == second && std::signbit(first));
  return first_is_lower == lowest ? a : b;
}

}  // namespace

const char* name_of(Op op) {
  // clang-format off
  static constexpr const char* names[] = {
      "constant", "add", "subtract", "multiply", "divide", "floor_divide", "modulo", "negate", "abs", "min",
      "max", "and", "or", "xor", "not", "shift_left", "shift_right", "popcount", "integer_log2", "equal",
      "not_equal", "less", "less_equal", "select", "convert", "wrap_unsigned", "wrap_signed", "clamp_index",
      "sqrt", "fma", "floor", "ceil", "round", "round_f16", "exp", "log", "log2", "pow", "sin", "cos", "tan",
      "tanh", "atan2", "rgb", "hsv", "viridis", "substream", "threshold", "words_below", "words_uniform",
      "words_normal", "seed", "generation", "ordinal", "given", "loaded", "coordinate",
      "draw_chance", "draw_digits", "draw_below", "draw_words", "bound", "load", "load_near", "shifted", "get", "call",
      "set", "store", "link_write", "foreach", "fold", "bin", "collect", "length", "require", "print", "trace",
       "stop", "if", "else", "loop", "block", "exit", "end"};
  // clang-format on
  static_assert(std::size(names) == std::size_t(Op::End) + 1);
  return names[std::size_t(op)];
}

Bits combined(Combine how, const ScalarType& type, Bits old, Bits value) {
  switch (how) {
    case Combine::Add: {
      const Op wrap = type.kind == ScalarType::Kind::Signed ? Op::WrapSigned : Op::WrapUnsigned;
      return evaluate({wrap, Type::Int, -1, type.width}, Type::Int, Bits(std::uint64_t(old) + value), 0, 0);
    }
    case Combine::Min:
    case Combine::Max: return extreme(how == Combine::Min, type.computed(), old, value);
    case Combine::And: return old & value;
    case Combine::Or: return old | value;
    case Combine::Xor: return old ^ value;
    default: return value;
  }
}

bool Code::has(Op op) const { return std::ranges::count(instructions, op, &Instruction::op) > 0; }

Bits evaluate(const Instruction& instruction, Type operand_type, Bits a, Bits b, Bits c) {
  if (instruction.op == Op::Select) return a ? b : c;
  if (operand_type == Type::F32) return evaluate_real(instruction, as_f32(a), as_f32(b), as_f32(c));
  if (operand_type == Type::F64) return evaluate_real(instruction, as_f64(a), as_f64(b), as_f64(c));
  return evaluate_integer(instruction, a, b);
}

}  // namespace gcac
