#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gcac {

// The type of a computed value. Every integer is computed in 64 bits.
enum class Type : std::uint8_t { Void, Bool, Int, F32, F64 };

// Any value: a Bool is 0 or 1, an Int is itself, and a real is its IEEE bits (an F32's in the low half).
using Bits = std::int64_t;

inline Bits bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
inline Bits bits_of(double value) { return std::bit_cast<Bits>(value); }
inline float as_f32(Bits bits) { return std::bit_cast<float>(std::uint32_t(bits)); }
inline double as_f64(Bits bits) { return std::bit_cast<double>(bits); }
inline bool is_real(Type type) { return type == Type::F32 || type == Type::F64; }
// For either type of real.
inline Bits bits_of(Type type, double value) {
  return type == Type::F32 ? bits_of(float(value)) : bits_of(value);
}
inline double as_real(Type type, Bits bits) { return type == Type::F32 ? as_f32(bits) : as_f64(bits); }

// The type of something stored: a field or a variable. Only a field is F16, and its values are F32s.
struct ScalarType {
  enum class Kind : std::uint8_t { Bool, Unsigned, Signed, Enum, F16, F32, F64 };

  Kind kind = Kind::Signed;
  int width = 64;                   // In bits; for an enum, enough for its last state.
  std::vector<std::string> states;  // An enum's names.

  static ScalarType of(Type type);

  Type computed() const;
  // Only a field stores an f16.
  ScalarType in_variable() const { return kind == Kind::F16 ? of(Type::F32) : *this; }
  // The extremes of a type that is not real.
  std::int64_t lowest() const;
  std::int64_t highest() const;
  // The size of the smallest C type that holds it: 1, 2, 4 or 8.
  int bytes() const;
  std::string name() const;

  // The bits that memory holds for a value.
  Bits encoded(Bits value) const;
  // Reads and writes that C type.
  Bits load(const std::byte* memory) const;
  void store(std::byte* memory, Bits value) const;
  std::vector<Bits> load_all(std::span<const std::byte> memory) const;
  std::vector<std::byte> store_all(std::span<const Bits> values) const;

  bool operator==(const ScalarType&) const = default;
};

// As the CSV shows it: a real has the fewest digits that round-trip, or is nan, inf or -inf.
std::string value_text(Type type, Bits value);
// As a user would type it: an enum's state by name, and `true` or `false`.
std::string typed_text(const ScalarType& type, Bits value);

}  // namespace gcac
