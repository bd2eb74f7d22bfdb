#pragma once

// Whole packets of a bit plane to and from the host's orders. Cell i of a packet is bit i / 4 of word i % 4.

#include <cstdint>
#include <span>

namespace gcac {

// One bit of each cell, where a cell is a byte.
void packet_from_bytes(const std::byte* cells, int bit, std::uint32_t* words);
// A cell whose bit is set gains those of `mask`.
void packet_to_bytes(const std::uint32_t* words, std::uint8_t mask, std::byte* cells);

// In place, from and to the order of core/packed_bits.hpp. A packet is two of these words.
void packets_from_bits(std::span<std::uint64_t> words);
void packets_to_bits(std::span<std::uint64_t> words);

}  // namespace gcac
