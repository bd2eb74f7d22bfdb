#pragma once

// The instruction set. The compiler's IR is made of it, and a Module's control program stays in this form.

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/core/scalar_type.hpp"

namespace gcac {

// An index that says what it indexes.
template <class Tag>
struct Id {
  std::int32_t index = -1;

  explicit operator bool() const { return index >= 0; }
  auto operator<=>(const Id&) const = default;  // NOLINT(modernize-use-nullptr): a fault of that check
};

using Value = Id<struct Instruction>;
using VariableId = Id<struct Variable>;
using GridId = Id<struct Grid>;
using FieldId = Id<struct Field>;
using RuleId = Id<struct RuleTag>;

// In the comments, [t] is the instruction's target, #i its immediate and (a, b) its operands. Operands of
// arithmetic all have one type. No operation can fail, so any that has no effect may be computed early.
// The arithmetic itself is in runtime/prelude.
enum class Op : std::uint8_t {
  Constant,  // #bits

  // Functions of their operands alone.
  Add,           // Int wraps; reals follow IEEE 754.
  Subtract,      //
  Multiply,      //
  Divide,        // Reals only.
  FloorDivide,   // Int only; rounds down; 0 for a divisor of 0.
  Modulo,        // Int only; has the divisor's sign; 0 for a divisor of 0.
  Negate,        //
  Abs,           //
  Min,           // b < a ? b : a
  Max,           // a < b ? b : a
  And,           // Int or Bool, as are the next three.
  Or,            //
  Xor,           //
  Not,           //
  ShiftLeft,     // The count is taken modulo 64.
  ShiftRight,    // Arithmetic.
  Popcount,      // Of all 64 bits.
  IntegerLog2,   // -1 below 1.
  Equal,         // Any type.
  NotEqual,      //
  Less,          // Int or real.
  LessEqual,     //
  Select,        // (condition, a, b)
  Convert,       // Bool to Int, or among Int and reals. To Int: toward zero, saturating, NaN gives 0.
  WrapUnsigned,  // #width. A target of 1 marks a store, which --check reports if it changes the value.
  WrapSigned,    // Likewise.
  ClampIndex,    // #length. --check reports it if it changes the value.
  Sqrt,          // From here to Atan2, real to real.
  Fma,           //
  Floor,         //
  Ceil,          //
  Round,         // Half to even.
  RoundF16,      // An F32 to the nearest number that an f16 holds.
  Exp,           //
  Log,           //
  Log2,          //
  Pow,           //
  Sin,           //
  Cos,           //
  Tan,           //
  Tanh,          //
  Atan2,         //
  Rgb,           // (F32, F32, F32) to the Int 0xRRGGBB.
  Hsv,           // Likewise.
  Viridis,       // (F32)
  Substream,     // (stream, number): another stream of random numbers.
  Threshold,     // (F64 p): its binary digits, or all ones if it is certain.
  WordsBelow,    // (words, n): in 0..n-1.
  WordsUniform,  // (words): an F32 in [0, 1).
  WordsNormal,   // (words): an F32.

  // The same in every cell.
  Seed,        //
  Generation,  // Finished steps.
  Ordinal,     // How many foreaches this step, or init, has finished.
  Given,       // [parameter]: whether the user set it.
  Loaded,      // [field]: whether a file filled it.

  // Of the current cell: a foreach's, a fold's or a view's. Control code draws as a reserved cell.
  Coordinate,  // #axis
  DrawChance,  // (stream, threshold): Bool. The first #digits of both are equal, unless it is 0 or certain.
  DrawDigits,  // #count (stream)
  DrawBelow,   // (stream, n): in 0..n-1, from the digits. 0 unless n is in 1..64.
  DrawWords,   // (stream): 64 random bits.

  Bound,     // [grid] #axis (coordinate): applies the axis's boundary; `fixed` leaves it as it is.
  Load,      // [field] (element, x, y, z), coordinates after Bound. Outside the grid: the field's default.
  LoadNear,  // [field] #element (dx, dy, dz), all constant: at self + offset, by the rule's boundary.
  Shifted,   // (dx, dy, dz, a): a as the cell at that constant offset has it. Only strips can do this.
  Get,       // [variable] (element). The element is in range, here and wherever there is one.
  Call,      // [import] (reached, arguments): 0, with no call, unless `reached`. C++ may fail.

  // Effects. Stored values already fit their type.
  Set,        // [variable] (element, value)
  Store,      // [field] (element, value): the cell's own assignment.
  LinkWrite,  // [field] #Combine (element, x, y, z, value). Dropped outside the grid. Control code only
              // assigns.
  Foreach,    // [rule], with #hidden_foreach if it is none of the user's.
  Fold,       // [rule]: the result of the fold; of a histogram, the count in its first bin.
  Bin,        // (fold, number): a count of that histogram, which is the latest fold.
  Collect,    // [tally]: combines its copies into its variable.
  Length,     // [variable]: how many elements an open array holds. Only `setup` asks.
  Require,    // [requirement] (condition)
  Print,      // [message] (values...)
  Trace,      // [trace]: runs a rule's prints.
  Stop,       //

  // Regions. A value is visible only until the End, or the Else, of the region that made it.
  If,     // (condition)
  Else,   //
  Loop,   // (first, last), both included. Its value is the counter.
  Block,  // A region that can be left early: an inlined function.
  Exit,   // Leaves the innermost Loop or Block.
  End,    //
};

// Ordinal does not count such a foreach, so that it changes no draw.
constexpr std::int64_t hidden_foreach = 1;

inline bool is_arithmetic(Op op) { return op >= Op::Add && op <= Op::WordsNormal; }
inline bool is_comparison(Op op) { return op >= Op::Equal && op <= Op::LessEqual; }
inline bool is_draw(Op op) { return op >= Op::DrawChance && op <= Op::DrawWords; }
inline bool is_write(Op op) { return op == Op::Store || op == Op::LinkWrite; }
inline bool has_effect(Op op) { return op >= Op::Set; }
inline bool opens_region(Op op) { return op == Op::If || op == Op::Loop || op == Op::Block; }
const char* name_of(Op op);

// How a write through a link meets the other writes to its cell.
// AddReal is for a tally: it adds a real to the limbs of an exact sum, which begin at that cell.
enum class Combine : std::uint8_t { Assign, Add, Min, Max, And, Or, Xor, AddReal };
Bits combined(Combine how, const ScalarType& type, Bits old, Bits value);

struct Instruction {
  Op op = Op::Constant;
  Type type = Type::Void;
  std::int32_t target = -1;
  std::int64_t immediate = 0;
  std::vector<Value> operands;
  std::int32_t line = 0;  // See support/lines.hpp.
  std::string name;       // What the user called the value, if anything.

  VariableId variable() const { return {target}; }
  GridId grid() const { return {target}; }
  FieldId field() const { return {target}; }
  RuleId rule() const { return {target}; }
};

struct Code {
  std::vector<Instruction> instructions;
  std::vector<Value> results;

  const Instruction& operator[](Value value) const { return instructions[value.index]; }
  std::int32_t size() const { return std::int32_t(instructions.size()); }
  bool has(Op op) const;
};

// Whether control code does what the host must do, there and then: it prints, sets a cell, or collects a
// tally.
inline bool needs_host(const Code& code) {
  return code.has(Op::Print) || code.has(Op::Trace) || code.has(Op::LinkWrite) || code.has(Op::Collect);
}

// The result of an arithmetic instruction. `operand_type` is that of its last operand.
Bits evaluate(const Instruction& instruction, Type operand_type, Bits a, Bits b, Bits c);

}  // namespace gcac
