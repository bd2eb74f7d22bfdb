#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "steps.hpp"

#define TWICE(name) \
  inline int name(int n) { return 2 * n; }
TWICE(twice)

template <class T>
T square(T value) {
  return value * value;
}

struct Point {
  float x, y;
  float length() const { return std::sqrt(square(x) + square(y)); }
};

inline float distance(float x, float y) { return Point{x, y}.length(); }

inline std::uint64_t mix(std::uint64_t bits) { return (bits * UINT64_C(0x9E3779B97F4A7C15)) >> 60; }

inline int width(float /*value*/) { return 32; }
inline int width(const double& /*value*/) { return 64; }

namespace shapes {

constexpr double limit = 2.5;

inline double held(double value, double low = 0) {
  const auto whole = [](double part) { return floor(part * M_PI / M_PI); };
  return std::clamp(value, low, limit) + whole(std::pow(2, 3) + 0.5);
}

}  // namespace shapes

inline bool is_odd(std::uint8_t byte, bool invert) { return (byte % 2 == 1) != invert; }
