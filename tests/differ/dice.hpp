#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string_view>
#include <vector>

namespace gcac::differential {

// The same numbers with every standard library, so that a seed can be replayed anywhere. Each purpose has a
// stream of its own, so that shrinking a program changes nothing else about its trials.
class Dice {
 public:
  Dice(std::int64_t seed, std::string_view purpose) {
    std::vector<std::uint32_t> words(purpose.begin(), purpose.end());
    words.insert(words.end(), {std::uint32_t(seed), std::uint32_t(seed >> 32)});
    std::seed_seq sequence(words.begin(), words.end());
    engine_.seed(sequence);
  }

  std::uint64_t bits() { return engine_(); }
  std::int64_t below(std::int64_t count) { return std::int64_t(bits() % std::uint64_t(count)); }
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  bool one_in(std::int64_t count) { return below(count) == 0; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace gcac::differential
