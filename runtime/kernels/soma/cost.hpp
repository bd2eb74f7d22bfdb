#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gcac::soma {

// A start and a way must fit in the shared memory that every GPU has.
constexpr int most_dimensions = 5000;

struct Bounds {
  float low = 0, high = 0;
};

struct Cost {
  // Defines `template <class Argument> f32 cost(const Argument& x)` for both targets, where x[i] is a
  // coordinate. It may include the prelude.
  std::string source;
  int dimensions = 0;
  Bounds bounds;
};

// dejong, schwefel or griewank, with the paper's bounds.
std::optional<Cost> test_function(std::string_view name, int dimensions);

// The whole text that is compiled, for either target.
std::string kernel_source(const Cost& cost);

}  // namespace gcac::soma
