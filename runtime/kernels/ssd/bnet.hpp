#pragma once

#include <string_view>

#include "runtime/kernels/ssd/network.hpp"

namespace gcac::ssd {

constexpr std::size_t bnet_size_limit = 64'000'000;

// Reads BoolNet's text format, to formulas. Lines end in '\n'; `path` is for messages.
Network parse_bnet(std::string_view text, const std::string& path);

}  // namespace gcac::ssd
