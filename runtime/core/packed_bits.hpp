#pragma once

// Bools as bits: cell n is bit n % 8 of byte n / 8.

#include <cstdint>
#include <cstring>
#include <span>

namespace gcac {

inline void unpack_bits(std::span<const std::byte> bits, std::byte* cells) {
  constexpr std::uint64_t lowest = 0x0101010101010101;
  for (const std::byte byte : bits) {
    const std::uint64_t spread = (std::uint64_t(byte) * lowest & 0x8040201008040201) + 0x7F * lowest;
    const std::uint64_t eight = spread >> 7 & lowest;
    std::memcpy(cells, &eight, 8);
    cells += 8;
  }
}

inline void pack_bits(const std::byte* cells, std::span<std::byte> bits) {
  for (std::byte& byte : bits) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, cells, 8);
    byte = std::byte(eight * 0x0102040810204080 >> 56);
    cells += 8;
  }
}

}  // namespace gcac
