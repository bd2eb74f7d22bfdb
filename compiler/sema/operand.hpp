#pragma once

// The language's types, and what an expression stands for once it is lowered. The IR has only scalars, so
// everything else exists here alone.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "runtime/core/program.hpp"

namespace gcac::sema {

struct Enumeration {
  std::string name;
  std::vector<std::string> states;
  std::unordered_map<std::string_view, std::int64_t> numbers;
  std::int32_t line = 0;
};

struct Scalar {
  using Kind = ScalarType::Kind;

  Kind kind = Kind::Signed;
  int width = 64;
  const Enumeration* enumeration = nullptr;
  bool untyped = false;  // An F64 that gives way to an F32.

  static Scalar of(Type type);
  static Scalar of(const Enumeration& enumeration);
  static std::optional<Scalar> named(std::string_view name);

  bool is_bool() const { return kind == Kind::Bool; }
  bool is_integer() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
  bool is_real() const { return kind == Kind::F16 || kind == Kind::F32 || kind == Kind::F64; }
  Type computed() const;
  // The type of an expression that reads it: every integer is an `int`, and an `f16` an `f32`.
  Scalar widened() const { return is_integer() || kind == Kind::F16 ? of(computed()) : *this; }
  ScalarType stored() const;
  std::string name() const;

  bool operator==(const Scalar&) const = default;
};

constexpr Scalar int_type;
constexpr Scalar bool_type = {Scalar::Kind::Bool, 1};
constexpr Scalar f16_type = {Scalar::Kind::F16, 16};
constexpr Scalar f32_type = {Scalar::Kind::F32, 32};
constexpr Scalar f64_type = {Scalar::Kind::F64, 64};
constexpr Scalar untyped_real = {Scalar::Kind::F64, 64, nullptr, true};

// A scalar, or an array of them.
struct DataType {
  Scalar scalar;
  std::vector<std::int64_t> shape;
  // Of an open array: the variable that holds its first length. `shape` then has the most that this can be.
  VariableId open;

  std::int64_t length() const { return element_count(shape); }
  std::string name() const;
};

using Axes = std::array<Value, 3>;

// Any scalar: a bool and an enum's state too.
struct Number {
  Value value;
  Scalar type;
};

// Elements of a variable, or of a field of one cell. As an operand it is an array.
// As a local's meaning it may be a scalar too: an argument of the type `field`.
struct Memory {
  DataType type;
  VariableId variable;
  FieldId field;
  Axes cell;
  Value first;  // The number of its first element, or none for 0.
  // The types that an element passes through, from that in memory, before it takes `type`. So an array is
  // converted as it is read, and passing a table to a function copies nothing.
  std::vector<Scalar> earlier;
  bool stable = true;  // Nothing assigns it while it is in use.
};

struct Offset {
  int rank = 1;
  Axes along;
  bool square = false;  // From a neighborhood that a hexagonal grid refuses.
};

struct Cell {
  GridId grid;
  Axes at;
  std::optional<Offset> offset;  // Of a cell that ranges over a neighborhood.
};

struct Neighborhood {
  int rank = 1;
  std::int64_t size = 0;
  std::array<VariableId, 3> tables;
  bool square = false;
  std::optional<Cell> centre;  // Of `cell[neighborhood]`.
};

struct Range {
  Number first;
  Number last;
};

using Operand = std::variant<Number, Memory, Offset, Cell, Neighborhood, Range, GridId>;

// The type of something that a variable can hold. An Offset or a Cell here has no values.
using Form = std::variant<DataType, Offset, Cell>;

// Holds an operand across regions.
struct Slot {
  Form form;
  Memory memory;
};

// Every IR value that the operand is made of.
std::vector<Value*> values_of(Operand& operand);

}  // namespace gcac::sema
