#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "runtime/prelude/f16.hpp"

namespace gcac::io {

// The type of an array's elements. A Bool is a byte that holds 0 or 1.
enum class Element : std::uint8_t { Bool, U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64 };

// Calls `visitor` with a zero of the element's C type.
template <class Visitor>
constexpr auto with_type(Element element, const Visitor& visitor) {
  switch (element) {  // NOLINTBEGIN(bugprone-branch-clone): the types differ
    case Element::U16: return visitor(std::uint16_t());
    case Element::U32: return visitor(std::uint32_t());
    case Element::U64: return visitor(std::uint64_t());
    case Element::I8: return visitor(std::int8_t());
    case Element::I16: return visitor(std::int16_t());
    case Element::I32: return visitor(std::int32_t());
    case Element::I64: return visitor(std::int64_t());
    case Element::F16: return visitor(prelude::f16());
    case Element::F32: return visitor(float());
    case Element::F64: return visitor(double());
    default: return visitor(std::uint8_t());
  }  // NOLINTEND(bugprone-branch-clone)
}

constexpr int bytes_of(Element element) {
  return with_type(element, [](auto zero) { return int(sizeof zero); });
}

// NumPy's letter for the element: 'b', 'u', 'i' or 'f'.
constexpr char kind_of(Element element) { return "buuuuiiiifff"[int(element)]; }

// The element of that kind and size, which must exist.
constexpr Element element_of(char kind, int bytes) {
  auto element = Element::Bool;
  while (element != Element::F64 && (kind_of(element) != kind || bytes_of(element) != bytes))
    element = Element(int(element) + 1);
  return element;
}

template <class Number>
constexpr Element element_of() {
  return element_of(std::is_floating_point_v<Number> ? 'f'
                    : std::is_signed_v<Number>       ? 'i'
                                                     : 'u',
                    sizeof(Number));
}

// Element `index` of memory that need not be aligned.
template <class Number>
Number load(const void* memory, std::size_t index) {
  Number value;
  std::memcpy(&value, static_cast<const char*>(memory) + index * sizeof value, sizeof value);
  return value;
}

template <class Number>
void store(void* memory, std::size_t index, Number value) {
  std::memcpy(static_cast<char*>(memory) + index * sizeof value, &value, sizeof value);
}

}  // namespace gcac::io
