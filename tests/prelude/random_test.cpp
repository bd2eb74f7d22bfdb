#include "runtime/prelude/random.hpp"

#include <Random123/philox.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "runtime/prelude/transcendental.hpp"
#include "tests/support/catch.hpp"

namespace gcac::prelude {
namespace {

using Words = std::array<u32, 4>;

Words words_of(const Block& block) { return std::to_array(block.word); }

Words random123(u64 key, const Words& counter) {
  const philox4x32_ctr_t result =
      philox4x32_R(10, {{counter[0], counter[1], counter[2], counter[3]}}, {{u32(key), u32(key >> 32)}});
  return std::to_array(result.v);
}

// Everything that a draw depends on.
enum Axis { Seed, Generation, Foreach, Site, Iteration, X, Y, Z, axis_count };
using Place = std::array<i64, axis_count>;

i64 stream_at(const Place& place) {
  i64 stream = place[Seed];
  for (const Axis axis : {Generation, Foreach, Site, Iteration}) stream = substream(stream, place[axis]);
  return stream;
}

// Pearson's statistic for bins of equal chance, in standard deviations from its mean.
double unevenness(int bins, int samples, const std::function<i64(int)>& bin_of) {
  std::vector<int> counts(bins);
  for (int sample = 0; sample < samples; ++sample) ++counts.at(bin_of(sample));
  const double expected = double(samples) / bins;
  double statistic = 0;
  for (const int count : counts) statistic += (count - expected) * (count - expected) / expected;
  return std::abs(statistic - (bins - 1)) / std::sqrt(2.0 * (bins - 1));
}

TEST_CASE("Philox gives Random123's known answers") {
  CHECK(words_of(philox(0, 0, 0, 0, 0)) == Words{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8});
  CHECK(words_of(philox(~u64(0), ~0u, ~0u, ~0u, ~0u)) ==
        Words{0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD});
  CHECK(words_of(philox(0x299F31D0A4093822, 0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344)) ==
        Words{0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1});
}

TEST_CASE("Counters are packed as the manual says") {
  const auto joined = [](const Words& words) { return i64(u64(words[1]) << 32 | words[0]); };
  for (u32 trial = 0; trial < 500; ++trial) {
    const auto [x, y, z, high] = random123(trial, {});
    const u64 key = u64(high) << 32 | trial;
    REQUIRE(substream(key, i64(u64(y) << 32 | x)) == joined(random123(key, {x, y, 0, 65})));
    REQUIRE(draw_words(key, x, y, z) == joined(random123(key, {x, y, z, 64})));
    u64 digits = 0;
    for (u32 digit = 0; digit < 64; ++digit)
      digits = 2 * digits + (random123(key, {x / 128, y, z, digit})[x % 4] >> (x % 128 / 4) & 1);
    REQUIRE(u64(draw_digits(key, x, y, z, 32)) == digits >> 32);
    REQUIRE(u64(draw_digits(key, x, y, z, 3)) == digits >> 61);
    for (const u64 threshold : {u64(0), digits, digits + 1, u64(high) << 32})
      REQUIRE(draw_chance(key, x, y, z, threshold) == (digits < threshold));
    REQUIRE(draw_chance(key, x, y, z, certain));
    const u64 n = trial % most_choices + 1;
    REQUIRE(draw_below(key, x, y, z, n) == i64(__uint128_t(digits) * n >> 64));
  }
}

TEST_CASE("The manual's test vectors hold") {
  const i64 stream = substream(substream(substream(42, 7), 1), 2), words = draw_words(stream, 300, 5, 0);
  CHECK(u64(stream) == 0x95B2A530174337EF);
  CHECK(u64(words) == 0xF031CB1A92F3DFB7);
  CHECK(draw_digits(stream, 300, 5, 0, 32) == 0x70B5062B);
  CHECK(!draw_chance(stream, 300, 5, 0, 0x70B5062B198B93D5));
  CHECK(draw_chance(stream, 300, 5, 0, 0x70B5062B198B93D6));
  CHECK(draw_below(stream, 300, 5, 0, 6) == 2);
  CHECK(words_below(words, 1000) == 938);
  CHECK(words_to_uniform(words) == 0.57403368f);
  CHECK(words_to_normal(words) == 0.97534007f);
}

TEST_CASE("Thresholds and ranges hold at their edges") {
  CHECK(u64(chance_threshold(0.3)) == 0x4CCCCCCC00000000);
  CHECK(chance_threshold(0x1p-16 + 0x1p-40) == i64(1) << 48);
  CHECK(chance_threshold(0x1p-17 + 0x1p-40) == (i64(1) << 47) + (i64(1) << 24));
  CHECK(chance_threshold(1e-10) == 1844674407);
  CHECK(chance_threshold(1 - 0x1p-40) == -(i64(1) << 24));
  CHECK(chance_threshold(7) == certain);
  for (const f64 never : {0.0, -1.0, 0x1p-65, f64(NAN)}) CHECK(chance_threshold(never) == 0);
  CHECK(words_below(-1, 10) == 9);
  CHECK(words_below(-1, -3) == 0);
  CHECK(words_to_uniform(-1) < 1);
  CHECK(words_to_normal(0xFFFFFFFF) == 0);
}

TEST_CASE("Pairs of draws are uniform, whatever sets them apart") {
  constexpr int samples = 8192;
  const auto digits = [](const Place& p) { return draw_digits(stream_at(p), p[X], p[Y], p[Z], 3); };
  const auto below = [](const Place& p) {
    return words_below(draw_words(stream_at(p), p[X], p[Y], p[Z]), 8);
  };
  const auto uniform = [](const Place& p) {
    return i64(8 * words_to_uniform(draw_words(stream_at(p), p[X], p[Y], p[Z])));
  };
  for (const auto draw : {+digits, +below, +uniform})
    for (int axis = 0; axis < axis_count; ++axis)
      // Along x these reach the next word, the next bit and the next call.
      for (const int lag : {1, 4, 128}) {
        CAPTURE(axis, lag);
        CHECK(unevenness(64, samples, [&](int sample) {
                Place first = {}, second = {};
                first[axis] = sample / lag * 2 * lag + sample % lag;
                second[axis] = first[axis] + lag;
                return 8 * draw(first) + draw(second);
              }) < 4.5);
      }
}

TEST_CASE("chance comes true as often as it should") {
  constexpr int samples = 200'000;
  for (const f64 p : {0.001, 0.3, 0.5, 0.875}) {
    int hits = 0;
    for (u32 cell = 0; cell < samples; ++cell)
      hits += draw_chance(1, cell % 500, cell / 500, 0, chance_threshold(p));
    CHECK(std::abs(hits - p * samples) < 4 * std::sqrt(p * (1 - p) * samples));
  }
}

TEST_CASE("normal is Box and Muller's transform, and has the normal distribution") {
  u64 digest = 0;
  for (u32 cell = 0; cell < 20'000; ++cell) {
    const i64 words = draw_words(3, cell, 0, 0);
    const f64 radius = std::sqrt(-2 * std::log((u32(words) + 0.5) * 0x1p-32));
    const f64 exact = radius * std::cos(2 * std::numbers::pi * f64(u64(words) >> 32) * 0x1p-32);
    REQUIRE(std::abs(words_to_normal(words) - exact) < 1e-5);
    digest = substream(digest, reinterpret<u32>(words_to_normal(words)));
  }
  CHECK(digest == 0x988B60A6AFDDF140);
  CHECK(unevenness(256, 200'000, [](int sample) {
          return i64(128 * std::erfc(words_to_normal(draw_words(4, sample, 0, 0)) / std::numbers::sqrt2));
        }) < 4.5);
}

}  // namespace
}  // namespace gcac::prelude
