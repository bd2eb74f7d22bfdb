#pragma once

#include <cstdint>
#include <string>

namespace gcac::strategy {

// Why a rule cannot take a strategy, in words for its author.
struct Refusal {
  std::int32_t line = 0;
  std::string reason;
};

}  // namespace gcac::strategy
