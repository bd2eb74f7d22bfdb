#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace gcac::strategy {

// Why a rule cannot take a strategy, in words for its author.
struct Refusal {
  std::int32_t line = 0;
  std::string reason;
  std::vector<std::pair<std::int32_t, std::string>> others;  // That would still stand in the way.
};

}  // namespace gcac::strategy
