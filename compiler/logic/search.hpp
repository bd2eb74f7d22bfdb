#pragma once

// What the parts of resynthesis have in common.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/logic/network.hpp"

namespace gcac::logic {

using Word = std::uint64_t;

// Effort is counted in these steps, each of a nanosecond or two.
using Work = std::int64_t;

// SplitMix64. The standard library's distributions differ between implementations.
class Random {
 public:
  Word next() {
    Word mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
  }
  int below(std::size_t bound) { return (next() >> 32) * bound >> 32; }

  template <class Item>
  void shuffle(std::span<Item> items) {
    for (std::size_t i = 1; i < items.size(); ++i) std::swap(items[i], items[below(i + 1)]);
  }

 private:
  Word state_ = 0;
};

// The values of some nodes in each of 64 * words() patterns.
class Columns {
 public:
  Columns(std::size_t count, int words) : words_(words), values_(count * words) {}

  int words() const { return words_; }
  Word* operator[](std::size_t column) { return values_.data() + column * words_; }
  const Word* operator[](std::size_t column) const { return values_.data() + column * words_; }
  void resize(std::size_t count) { values_.resize(count * words_); }

  void compute(std::size_t column, Table table, const Word* a, const Word* b, const Word* c) {
    Word* result = (*this)[column];
    for (int i = 0, words = words_; i < words; ++i) result[i] = apply(table, a[i], b[i], c[i]);
  }
  void compute(std::size_t column, Table table, const std::array<NodeId, 3>& fanins) {
    compute(column, table, (*this)[fanins[0]], (*this)[fanins[1]], (*this)[fanins[2]]);
  }

 private:
  int words_;
  std::vector<Word> values_;
};

// Word `word` of the column in which pattern p has bit `variable` of p.
constexpr Word variable_word(int variable, std::size_t word) {
  constexpr Word within[] = {0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC, 0xF0F0F0F0F0F0F0F0,
                             0xFF00FF00FF00FF00, 0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};
  return variable < 6 ? within[variable] : -Word(word >> (variable - 6) & 1);
}

}  // namespace gcac::logic
