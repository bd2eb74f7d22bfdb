#include "runtime/core/scalar_type.hpp"

#include <cmath>
#include <cstring>

#include "runtime/prelude/f16.hpp"
#include "runtime/support/format.hpp"

namespace gcac {
namespace {

template <class Real>
std::string real_text(Real value) {
  if (std::isnan(value)) return "nan";
  return formatted("{}", value);
}

}  // namespace

ScalarType ScalarType::of(Type type) {
  switch (type) {
    case Type::Bool: return {Kind::Bool, 1};
    case Type::F32: return {Kind::F32, 32};
    case Type::F64: return {Kind::F64, 64};
    default: return {Kind::Signed, 64};
  }
}

Type ScalarType::computed() const {
  switch (kind) {
    case Kind::Bool: return Type::Bool;
    case Kind::F16:
    case Kind::F32: return Type::F32;
    case Kind::F64: return Type::F64;
    default: return Type::Int;
  }
}

std::int64_t ScalarType::lowest() const { return kind == Kind::Signed ? -highest() - 1 : 0; }

std::int64_t ScalarType::highest() const {
  if (kind == Kind::Enum) return std::int64_t(states.size()) - 1;
  return std::int64_t((std::uint64_t(1) << (kind == Kind::Signed ? width - 1 : width)) - 1);
}

int ScalarType::bytes() const { return int(std::bit_ceil(unsigned(width + 7) / 8)); }

std::string ScalarType::name() const {
  switch (kind) {
    case Kind::Bool: return "bool";
    case Kind::Unsigned: return formatted("u{}", width);
    case Kind::Signed: return width == 64 ? "int" : formatted("i{}", width);
    case Kind::Enum: return formatted("({})", joined(states, ", "));
    default: return formatted("f{}", width);
  }
}

static_assert(std::endian::native == std::endian::little);

Bits ScalarType::encoded(Bits value) const {
  return kind == Kind::F16 ? prelude::f16(as_f32(value)).bits : value;
}

Bits ScalarType::load(const std::byte* memory) const {
  Bits value = 0;
  switch (bytes()) {
    case 1: std::memcpy(&value, memory, 1); break;
    case 2: std::memcpy(&value, memory, 2); break;
    case 4: std::memcpy(&value, memory, 4); break;
    default: std::memcpy(&value, memory, 8);
  }
  if (kind == Kind::F16) return bits_of(prelude::value_of_f16_bits<float>(std::uint32_t(value)));
  return kind == Kind::Signed ? prelude::wrap_signed(value, 8 * bytes()) : value;
}

void ScalarType::store(std::byte* memory, Bits value) const {
  value = encoded(value);
  std::memcpy(memory, &value, bytes());
}

std::vector<Bits> ScalarType::load_all(std::span<const std::byte> memory) const {
  std::vector<Bits> values(memory.size() / bytes());
  for (std::size_t n = 0; n < values.size(); ++n) values[n] = load(&memory[n * bytes()]);
  return values;
}

std::vector<std::byte> ScalarType::store_all(std::span<const Bits> values) const {
  std::vector<std::byte> memory(values.size() * bytes());
  for (std::size_t n = 0; n < values.size(); ++n) store(&memory[n * bytes()], values[n]);
  return memory;
}

std::string value_text(Type type, Bits value) {
  if (type == Type::F32) return real_text(as_f32(value));
  if (type == Type::F64) return real_text(as_f64(value));
  return std::to_string(value);
}

std::string typed_text(const ScalarType& type, Bits value) {
  if (type.kind == ScalarType::Kind::Enum) return type.states[value];
  if (type.kind == ScalarType::Kind::Bool) return value != 0 ? "true" : "false";
  return value_text(type.computed(), value);
}

}  // namespace gcac
