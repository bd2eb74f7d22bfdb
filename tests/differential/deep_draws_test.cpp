// Drawn programs all but never compare a 29th digit, so these thresholds are made from a cell's own draw.

#include <cmath>

#include "runtime/prelude/random.hpp"
#include "runtime/support/format.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::differential {
namespace {

using prelude::u32;
using prelude::u64;

constexpr u32 side = 1024;

void check_deep_draws(const std::string& backend) {
  const std::string guard = GENERATE("true", "(x + y) % 2 == 0");
  const testing::Scratch scratch;
  const std::string rule = scratch.write("deep.rule", formatted(R"(program deep;
    parameter p = 0.5;
    parameter column = 0;
    parameter row = 0;
    grid g[{0}, {0}] of on: bool; end
    step do foreach g do if {1} then on <= chance(on ? 0.25 : p); end end end
    observe chosen = g[column, row].on ? 1 : 0;)",
                                                                side, guard));
  REQUIRE(testing::contains(testing::gcac({"explain", rule}).out, ": bit-planes"));
  // Of seed 0, generation 0, the first foreach and the first site.
  const auto stream = prelude::substream(prelude::substream(prelude::substream(0, 0), 0), 0);
  int found = 0;
  for (u32 y = 0; y < side && found < 2; ++y) {
    for (u32 x = y % 2; x < side; x += 2) {
      // Only so small a chance keeps all its 64 digits.
      if (prelude::draw_digits(stream, x, y, 0, 16) != 0) continue;
      ++found;
      const auto drawn = u64(prelude::draw_digits(stream, x, y, 0, 64));
      const auto is_below = [&](u64 threshold) {
        const testing::Outcome outcome =
            testing::gcac({"run", rule, "--backend", backend, "--steps", "1", "--seed", "0", "-p",
                           formatted("p={}", std::ldexp(double(threshold), -64)), "-p",
                           formatted("column={}", x), "-p", formatted("row={}", y)});
        INFO(outcome.err);
        REQUIRE(outcome.status == 0);
        return outcome.out.ends_with(",1\n");
      };
      for (const int kept_digits : {28, 29, 33, 57, 64}) {
        CAPTURE(guard, x, y, kept_digits);
        const u64 unit = u64(1) << (64 - kept_digits), cut = drawn - drawn % unit;
        CHECK(!is_below(cut));
        CHECK(is_below(cut + unit));
      }
    }
  }
  CHECK(found >= 2);
}

TEST_CASE("a draw on bit planes is compared to its last digit on the CPU") { check_deep_draws("cpu"); }

TEST_CASE("a draw on bit planes is compared to its last digit on the GPU", "[gpu]") {
  check_deep_draws("cuda");
}

}  // namespace
}  // namespace gcac::differential
