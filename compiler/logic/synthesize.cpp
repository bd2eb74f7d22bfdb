// A decision diagram in which each node is one gate: it splits a function on a variable, into two of its
// cofactors and their difference. The order of the variables and the kind of each split are found by search.

#include "compiler/logic/synthesize.hpp"

#include <bit>
#include <stdexcept>
#include <tuple>

#include "compiler/logic/copy.hpp"
#include "compiler/logic/optimize.hpp"
#include "compiler/logic/search.hpp"

namespace gcac::logic {
namespace {

enum class Split { Cofactors, LowAndDifference, HighAndDifference };

// Level 0 is split last.
struct Level {
  int input = 0;
  Split split = Split::Cofactors;
};

// A function of the lowest levels, with the highest as the top bit of an entry's number.
struct Partial {
  std::vector<Word> value, care;

  Partial half(int levels, bool high) const {
    if (levels > 6) {
      std::size_t size = value.size() / 2, start = high ? size : 0;
      return {{value.begin() + start, value.begin() + start + size},
              {care.begin() + start, care.begin() + start + size}};
    }
    int size = 1 << (levels - 1), shift = high ? size : 0;
    return {{value[0] >> shift}, {care[0] >> shift & ((Word(1) << size) - 1)}};
  }

  bool agrees_with(const Partial& other, bool complemented) const {
    for (std::size_t i = 0; i < value.size(); ++i)
      if ((value[i] ^ other.value[i] ^ -Word(complemented)) & care[i] & other.care[i]) return false;
    return true;
  }

  void absorb(const Partial& other, bool complemented) {
    for (std::size_t i = 0; i < value.size(); ++i) {
      value[i] = (value[i] & care[i]) | ((other.value[i] ^ -Word(complemented)) & ~care[i]);
      care[i] |= other.care[i];
    }
  }
};

// Works down a level at a time, so that functions which agree where both matter become one before they split.
class Diagram {
 public:
  Diagram(std::span<const Level> levels, Work& work)
      : levels_(levels), work_(work), layers_(levels.size() + 1) {}

  Circuit build(std::span<const TruthTable> tables, const TruthTable& care) {
    std::vector<Signal> roots;
    std::vector<std::size_t> entries = {0};
    for (const Level& level : levels_)
      for (std::size_t i = 0, size = entries.size(); i < size; ++i)
        entries.push_back(entries[i] | 1 << level.input);
    for (const TruthTable& table : tables)
      roots.push_back(intern(levels_.size(), reordered(table, care, entries)));
    for (int level = levels_.size(); level > 0; --level)
      for (Vertex& vertex : layers_[level]) split(vertex, level);

    Circuit circuit;
    for (std::size_t i = 0; i < levels_.size(); ++i) circuit.network.input();
    for (Vertex& vertex : layers_[0]) vertex.signal = Signal::constant(vertex.function.value[0] & 1);
    for (std::size_t level = 1; level <= levels_.size(); ++level)
      for (Vertex& vertex : layers_[level])
        vertex.signal =
            circuit.network.lut(vertex.table, Signal(levels_[level - 1].input + 1),
                                signal_of(level - 1, vertex.first), signal_of(level - 1, vertex.second));
    for (Signal root : roots) circuit.outputs.push_back(signal_of(levels_.size(), root));
    return circuit;
  }

 private:
  struct Vertex {
    Partial function;
    Table table = 0;       // Of the level's variable, `first` and `second`.
    Signal first, second;  // Places in the layer below.
    Signal signal;
  };

  Partial reordered(const TruthTable& table, const TruthTable& care,
                    const std::vector<std::size_t>& entries) {
    std::vector<Word> zeros((entries.size() + 63) / 64);
    Partial function = {zeros, zeros};
    for (std::size_t i = 0; i < entries.size(); ++i) {
      function.value[i / 64] |= Word(table[entries[i]]) << i % 64;
      function.care[i / 64] |= Word(care.empty() || care[entries[i]]) << i % 64;
    }
    work_ += 4 * entries.size();
    return function;
  }

  Signal signal_of(int level, Signal place) const {
    return layers_[level][place.node()].signal ^ place.complemented();
  }

  Signal intern(int level, Partial function) {
    std::vector<Vertex>& layer = layers_[level];
    work_ += 300 + 4 * layer.size();
    for (NodeId place = 0; place < layer.size(); ++place)
      for (bool complemented : {false, true})
        if (layer[place].function.agrees_with(function, complemented)) {
          layer[place].function.absorb(function, complemented);
          return Signal(place, complemented);
        }
    layer.push_back({std::move(function)});
    return Signal(layer.size() - 1);
  }

  void split(Vertex& vertex, int level) {
    Partial low = vertex.function.half(level, false), high = vertex.function.half(level, true);
    for (bool complemented : {false, true})
      if (low.agrees_with(high, complemented)) {
        low.absorb(high, complemented);
        vertex.table = complemented ? table_a ^ table_b : table_b;
        vertex.first = vertex.second = intern(level - 1, std::move(low));
        return;
      }
    Split kind = levels_[level - 1].split;
    Table selects_second = kind == Split::HighAndDifference ? ~table_a : table_a;
    if (kind == Split::HighAndDifference) std::swap(low, high);
    vertex.table = kind == Split::Cofactors ? 0xAC : table_b ^ (selects_second & table_c);
    if (kind != Split::Cofactors)
      for (std::size_t i = 0; i < low.value.size(); ++i) {
        high.value[i] ^= low.value[i];
        low.care[i] |= high.care[i];
      }
    vertex.first = intern(level - 1, std::move(low));
    vertex.second = intern(level - 1, std::move(high));
  }

  std::span<const Level> levels_;
  Work& work_;
  std::vector<std::vector<Vertex>> layers_;  // Layer n holds functions of n levels.
};

void change_at_random(std::vector<Level>& levels, Random& random) {
  auto from = levels.begin() + random.below(levels.size());
  Level level = *from;
  if (random.below(3) == 0) {
    from->split = Split(random.below(3));
    return;
  }
  levels.erase(from);
  levels.insert(levels.begin() + random.below(levels.size() + 1), level);
}

Circuit smallest_diagram(int inputs, std::span<const TruthTable> tables, const TruthTable& care) {
  constexpr Work budget = 25'000'000;
  std::vector<Level> levels(inputs);
  for (int i = 0; i < inputs; ++i) levels[i].input = i;
  Work work = 0;
  Random random;
  Circuit best = Diagram(levels, work).build(tables, care);
  for (int attempts = inputs > 3 ? 4 * inputs * inputs : 0; attempts > 0 && work < budget; --attempts) {
    std::vector<Level> changed = levels;
    change_at_random(changed, random);
    Circuit circuit = Diagram(changed, work).build(tables, care);
    if (cost(circuit.network, circuit.outputs) > cost(best.network, best.outputs)) continue;
    best = std::move(circuit);
    levels = std::move(changed);
  }
  return best;
}

void walsh_transform(std::vector<std::int64_t>& values) {
  for (std::size_t bit = 1; bit < values.size(); bit *= 2)
    for (std::size_t i = 0; i < values.size(); ++i)
      if (!(i & bit))
        std::tie(values[i], values[i | bit]) =
            std::pair(values[i] + values[i | bit], values[i] - values[i | bit]);
}

// The set of two or more inputs whose flipping together most nearly leaves each table alone or complements
// it: the peak of the autocorrelation.
std::size_t nearest_symmetry(std::size_t entries, std::span<const TruthTable> tables,
                             const TruthTable& care) {
  std::vector<std::int64_t> scores(entries), values(entries);
  for (const TruthTable& table : tables) {
    for (std::size_t i = 0; i < entries; ++i) values[i] = care.empty() || care[i] ? 2 * table[i] - 1 : 0;
    walsh_transform(values);
    for (std::int64_t& value : values) value *= value;
    walsh_transform(values);
    for (std::size_t i = 0; i < entries; ++i) scores[i] += std::popcount(i) > 1 ? std::abs(values[i]) : 0;
  }
  return std::ranges::max_element(scores) - scores.begin();
}

// Takes the inputs of a symmetry relative to one of them, on which the tables then hardly depend. This halves
// the diagram of a lattice gas, which treats holes as it does particles.
Circuit relative_diagram(int inputs, std::span<const TruthTable> tables, const TruthTable& care) {
  const std::size_t symmetry = nearest_symmetry(std::size_t(1) << inputs, tables, care);
  const std::size_t others = symmetry & (symmetry - 1), pivot = symmetry ^ others;
  auto relative = [&](const TruthTable& table) {
    TruthTable result(table.size());
    for (std::size_t i = 0; i < table.size(); ++i) result[i] = table[i & pivot ? i ^ others : i];
    return result;
  };
  std::vector<TruthTable> relative_tables(tables.size());
  std::ranges::transform(tables, relative_tables.begin(), relative);
  Circuit circuit;
  std::vector<Signal> signals(inputs);
  for (Signal& signal : signals) signal = circuit.network.input();
  for (int i = 0; i < inputs; ++i)
    if (others >> i & 1) signals[i] = circuit.network.xor_(signals[i], signals[std::countr_zero(pivot)]);
  circuit.outputs =
      append(circuit.network, smallest_diagram(inputs, relative_tables, relative(care)), signals);
  return circuit;
}

}  // namespace

std::vector<Signal> synthesize(Network& network, std::span<const Signal> inputs,
                               std::span<const TruthTable> tables, const TruthTable& care) {
  auto fits = [&](const TruthTable& table) { return table.size() == std::size_t(1) << inputs.size(); };
  if (inputs.size() > max_table_inputs || !std::ranges::all_of(tables, fits) || !(care.empty() || fits(care)))
    throw std::logic_error("a truth table has an entry for each value of at most 12 inputs");
  const Circuit plain = smallest_diagram(inputs.size(), tables, care),
                relative = relative_diagram(inputs.size(), tables, care);
  return append(
      network,
      cost(relative.network, relative.outputs) < cost(plain.network, plain.outputs) ? relative : plain,
      inputs);
}

}  // namespace gcac::logic
