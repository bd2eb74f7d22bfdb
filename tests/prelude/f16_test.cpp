#include "runtime/prelude/f16.hpp"

#include <bit>
#include <cmath>

#include "tests/support/catch.hpp"

namespace gcac::prelude {
namespace {

constexpr u32 infinity = 0x7C00;

// By the definition, for any number up to infinity's, which stands for 2^16.
float value_of(u32 bits) {
  const int exponent = int(bits >> 10);
  return std::ldexp(float((bits & 1023) + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
}

TEST_CASE("every f16 has its value, and each real goes to the nearest, with ties to even") {
  int faults = 0;
  for (const u32 sign : {0U, 0x8000U})
    for (u32 bits = 0; bits < infinity; ++bits) {
      const float side = sign == 0 ? 1 : -1, low = side * value_of(bits),
                  tie = (low + side * value_of(bits + 1)) / 2;
      const auto goes_to = [&](float value, u32 wanted) { return f16(value).bits == (sign | wanted); };
      faults +=
          int(std::bit_cast<u32>(value_of_f16_bits<f32>(sign | bits)) != std::bit_cast<u32>(low) ||
              !goes_to(low, bits) || !goes_to(std::nextafter(tie, 0.0F), bits) ||
              !goes_to(tie, bits + bits % 2) || !goes_to(std::nextafter(tie, side * INFINITY), bits + 1));
    }
  CHECK(faults == 0);
}

TEST_CASE("an f16 keeps infinities and NaN") {
  CHECK(round_f16(1e30F) == INFINITY);
  CHECK(round_f16(-INFINITY) == -INFINITY);
  CHECK(std::isnan(round_f16(NAN)));
  CHECK(std::isnan(round_f16(std::bit_cast<float>(0x7F800001))));
}

}  // namespace
}  // namespace gcac::prelude
