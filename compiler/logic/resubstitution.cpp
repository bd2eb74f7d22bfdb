#include "compiler/logic/resubstitution.hpp"

#include <bit>

namespace gcac::logic {
namespace {

// The entries of a projection where the three divisors at `places` spell `row` of a Table. Place -1 is false.
std::uint32_t entries_of_row(const std::array<int, 3>& places, int row) {
  std::uint32_t entries = ~0U;
  for (int i = 0; i < 3; ++i) {
    std::uint32_t ones = places[i] < 0 ? 0 : variable_word(places[i], 0);
    entries &= row >> (2 - i) & 1 ? ones : ~ones;
  }
  return entries;
}

Table rows_meeting(const std::array<int, 3>& places, std::uint32_t entries) {
  Table rows = 0;
  for (int row = 0; row < 8; ++row) rows |= ((entries & entries_of_row(places, row)) != 0) << row;
  return rows;
}

}  // namespace

void Resubstitution::start(const Word* on, const Word* off, std::span<const NodeId> divisors) {
  on_ = on;
  off_ = off;
  divisors_ = divisors;
  pairs_.clear();
}

std::optional<Replacement> Resubstitution::find(int gates, Set given, Set allowed) {
  guesses_left_ = gates == 1 ? 1 << 20 : 200;
  return extend(given, allowed & ~given, 2 * gates + 1 - std::popcount(given));
}

std::optional<Replacement> Resubstitution::extend(Set chosen, Set allowed, int room) {
  for (;;) {
    // The last divisor must hit every pair that is left. Before that, branch on the hardest pair.
    Set candidates = allowed;
    int fewest = max_divisors + 1;
    for (Set pair : pairs_) {
      if (pair & chosen) continue;
      if (room <= 1) {
        fewest = 0, candidates &= pair;
      } else if (int count = std::popcount(pair & allowed); count < fewest) {
        fewest = count, candidates = pair & allowed;
      }
    }
    work_ += 10 + 2 * pairs_.size();
    if (fewest > int(max_divisors)) {
      if (std::optional<Projection> projection = project(chosen)) return decompose(*projection);
      continue;
    }
    if (room == 0) return {};
    for (int start = random_.below(max_divisors); candidates != 0 && guesses_left_-- > 0;) {
      Set divisor = Set(1) << (std::countr_zero(std::rotr(candidates, start)) + start) % max_divisors;
      candidates ^= divisor;
      allowed ^= divisor;
      if (std::optional<Replacement> found = extend(chosen | divisor, allowed, room - 1)) return found;
    }
    return {};
  }
}

// Fails, and records a pair, if the chosen divisors do not determine the function.
std::optional<Resubstitution::Projection> Resubstitution::project(Set chosen) {
  Projection projection;
  for (; chosen != 0; chosen &= chosen - 1)
    projection.divisors[projection.size++] = divisors_[std::countr_zero(chosen)];
  std::array<Word, 32> patterns;
  std::array<int, 32> on_word, off_word;
  int words = columns_.words();
  for (int left = words, word = random_.below(words); left > 0;
       --left, word = word + 1 == words ? 0 : word + 1) {
    Word on = on_[word], off = off_[word];
    patterns[0] = on | off;
    for (int i = 0; i < projection.size; ++i) {
      Word values = columns_[projection.divisors[i]][word];
      for (int entry = 0; entry < 1 << i; ++entry) {
        patterns[entry | 1 << i] = patterns[entry] & values;
        patterns[entry] &= ~values;
      }
    }
    for (int entry = 0; entry < 1 << projection.size; ++entry) {
      bool is_on = patterns[entry] & on, is_off = patterns[entry] & off;
      projection.on |= std::uint32_t(is_on) << entry;
      projection.off |= std::uint32_t(is_off) << entry;
      on_word[entry] = is_on ? word : on_word[entry];
      off_word[entry] = is_off ? word : off_word[entry];
    }
    work_ += 10 + (4 << projection.size);
    if (std::uint32_t both = projection.on & projection.off) {
      int entry = std::countr_zero(both);
      add_pair(projection, entry, on_word[entry], off_word[entry]);
      return {};
    }
  }
  return projection;
}

// Narrows the on and the off patterns of an entry to those that agree in one divisor after another.
void Resubstitution::add_pair(const Projection& projection, int entry, int on_word, int off_word) {
  Word on = on_[on_word], off = off_[off_word];
  for (int i = 0; i < projection.size; ++i) {
    const Word* values = columns_[projection.divisors[i]];
    Word flip = entry >> i & 1 ? 0 : ~Word(0);
    on &= values[on_word] ^ flip;
    off &= values[off_word] ^ flip;
  }
  Set differing = 0;
  for (std::size_t i = 0; i < divisors_.size(); ++i) {
    const Word* values = columns_[divisors_[i]];
    Word on_ones = on & values[on_word], off_ones = off & values[off_word];
    Word flip = -Word((on_ones == 0) | (off_ones == 0));
    Word on_side = on_ones ^ (on & flip), off_side = off_ones ^ (off & flip);
    Word differs = -Word((on_side == 0) | (off_side == 0));
    on = on_side | (on & differs);
    off = off_side | (off & differs);
    differing |= (differs & 1) << i;
  }
  pairs_.push_back(differing);
  work_ += 4 * divisors_.size();
}

// Entries that no pattern needs are random, so that the search drifts among functions as well as wirings.
Table Resubstitution::fill(Table on, Table off) { return on | (random_.next() & ~off); }

std::optional<Replacement> Resubstitution::decompose(const Projection& projection) {
  auto [divisors, size, on, off] = projection;
  if (size <= 3) {
    // A missing operand is false, and the table repeats so as to ignore it.
    Table table = fill(on, off) & ((1 << (1 << size)) - 1);
    for (int i = size; i < 3; ++i) table |= table << (1 << i);
    return Replacement{{{divisors[2], divisors[1], divisors[0]}, table}};
  }
  std::array<int, 5> order = {0, 1, 2, 3, 4};
  random_.shuffle(std::span(order).first(size));
  for (int b = 0; b < size; ++b)
    for (int c = b + 1; c < size; ++c) {
      std::array<int, 3> inner;
      for (int i = 0, count = 0; i < size; ++i)
        if (i != b && i != c) inner[count++] = order[i];
      // Of four divisors, one serves both gates.
      for (int shared = 0; shared < (size == 4 ? 2 : 1); ++shared) {
        if (size == 4) inner[2] = order[shared ? b : c];
        if (std::optional<Replacement> found = decompose(projection, inner, order[b], order[c])) return found;
      }
    }
  return {};
}

// For each value of the outer gate's b and c, the function must be a constant, the inner gate or its
// complement.
std::optional<Replacement> Resubstitution::decompose(const Projection& projection, std::array<int, 3> inner,
                                                     int b, int c) {
  work_ += 120;
  std::array<Table, 4> on, off;
  for (int side = 0; side < 4; ++side) {
    std::uint32_t entries = entries_of_row({-1, b, c}, side);
    on[side] = rows_meeting(inner, projection.on & entries);
    off[side] = rows_meeting(inner, projection.off & entries);
  }
  for (int attempt = 0, start = random_.below(8); attempt < 8; ++attempt) {
    Table inner_on = 0, inner_off = 0;
    for (int side = 0; side < 4; ++side) {
      if (on[side] == 0 || off[side] == 0) continue;
      bool inverted = (attempt ^ start) >> side & 1;
      inner_on |= inverted ? off[side] : on[side];
      inner_off |= inverted ? on[side] : off[side];
    }
    if (inner_on & inner_off) continue;
    Table table = fill(inner_on, inner_off);
    auto outer_rows = [table](const std::array<Table, 4>& sides) {
      Table rows = 0;
      for (int side = 0; side < 4; ++side)
        rows |= ((sides[side] & table) != 0) << (4 + side) | ((sides[side] & ~table) != 0) << side;
      return rows;
    };
    const auto& divisors = projection.divisors;
    return Replacement{{{0, divisors[b], divisors[c]}, fill(outer_rows(on), outer_rows(off))},
                       Gate{{divisors[inner[0]], divisors[inner[1]], divisors[inner[2]]}, table}};
  }
  return {};
}

}  // namespace gcac::logic
