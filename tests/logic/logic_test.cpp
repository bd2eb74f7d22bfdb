#include "tests/logic/examples.hpp"
#include "tests/support/catch.hpp"

namespace gcac::logic {
namespace {

// Exhaustive for up to 18 inputs, and random beyond.
bool agree(const Example& example, const Circuit& circuit) {
  std::vector<Signal> wanted = example.outputs;
  wanted.push_back(example.care);
  std::vector<Word> inputs(example.network.inputs().size());
  Random random;
  int words = inputs.size() > 18 ? 256 : 1 << std::max(int(inputs.size()) - 6, 0);
  for (int word = 0; word < words; ++word) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      inputs[i] = inputs.size() > 18 ? random.next() : variable_word(i, word);
    std::vector<Word> before = simulate(example.network, wanted, inputs);
    std::vector<Word> after = simulate(circuit.network, circuit.outputs, inputs);
    for (std::size_t i = 0; i < example.outputs.size(); ++i)
      if ((before[i] ^ after.at(i)) & before.back()) return false;
  }
  return true;
}

Circuit optimized(const Example& example, Effort effort = Effort::Normal) {
  Circuit circuit = optimize(example.network, example.outputs, example.care, effort);
  REQUIRE(agree(example, circuit));
  return circuit;
}

int optimized_cost(const Example& example, Effort effort = Effort::Normal) {
  Circuit circuit = optimized(example, effort);
  return cost(circuit.network, circuit.outputs);
}

TEST_CASE("a gate computes its table of any operands") {
  Example example;
  std::vector<Signal> operands = {false_signal, true_signal};
  for (Signal input : example.inputs(3)) operands.insert(operands.end(), {input, ~input});
  const std::vector<Word> inputs = {table_a, table_b, table_c};
  int wrong = 0;
  for (int choice = 0; choice < 256 * 512; ++choice) {
    std::vector<Signal> signals = {operands[choice & 7], operands[choice >> 3 & 7],
                                   operands[choice >> 6 & 7]};
    signals.push_back(example.network.lut(choice >> 9, signals[0], signals[1], signals[2]));
    std::vector<Word> values = simulate(example.network, signals, inputs);
    for (int bit = 0; bit < 8; ++bit) {
      int row = (values[0] >> bit & 1) * 4 + (values[1] >> bit & 1) * 2 + (values[2] >> bit & 1);
      wrong += int(values[3] >> bit & 1) != (choice >> 9 >> row & 1);
    }
  }
  CHECK(wrong == 0);
  // A node for each function and its complement.
  CHECK(example.network.size() == 128);
}

TEST_CASE("Life takes 6 gates beside its row sums") {
  Circuit circuit = optimized(life_like(1 << 3, 1 << 2 | 1 << 3));
  CHECK(cost(circuit.network, circuit.outputs) == 6);
  CHECK_FALSE(circuit.outputs[0].complemented());
  int row_sums = 0;
  for (NodeId id = 0; id < circuit.network.size(); ++id) {
    const Node& node = circuit.network[id];
    if (!node.kept) continue;
    ++row_sums;
    CHECK((node.table == 0x96 || node.table == 0xE8));
    CHECK(node.fanins == std::array<NodeId, 3>{node.fanins[0], node.fanins[0] + 1, node.fanins[0] + 2});
  }
  CHECK(row_sums == 6);
}

TEST_CASE("rules and tables become few gates") {
  Random random;
  for (int i = 0; i < 8; ++i) {
    unsigned birth = random.below(512), survival = random.below(512);
    CHECK(optimized_cost(life_like(birth, survival)) <= 9);
  }
  CHECK(optimized_cost(wireworld()) <= 6);
  CHECK(optimized_cost(tabulated(8, 8, [](unsigned x) { return x / 7 * 8 + x % 7; })) <= 22);

  int collisions = 0;
  for (unsigned state = 0; state < 128; ++state) collisions += fhp_collision(state) != state;
  REQUIRE(collisions == 76);
  CHECK(optimized_cost(tabulated(9, 7, fhp_collision)) <= 60);
}

TEST_CASE("codes that cannot occur cost nothing") {
  Example example;
  for (int cell = 0; cell < 10; ++cell) {
    std::vector<Signal> state = example.inputs(3);
    example.care = example.network.and_(example.care, example.is_one_of(state, 0b11111));
    example.outputs.push_back(example.is_one_of(state, 1 << 4));
  }
  CHECK(optimized_cost(example, Effort::Map) == 10);
  CHECK(optimized_cost(example, Effort::Quick) == 0);
}

TEST_CASE("gates of uniform inputs are free") {
  Example example;
  Signal varying = example.network.input(), all = true_signal;
  for (int i = 0; i < 9; ++i) all = example.network.and_(all, example.network.input(true));
  example.outputs = {example.network.xor_(varying, all)};
  CHECK(optimized_cost(example, Effort::Quick) == 1);
}

TEST_CASE("random networks keep their function") {
  Random random;
  int given = 0, mapped = 0, resynthesised = 0;
  for (int round = 0; round < 60; ++round) {
    CAPTURE(round);
    Example example = random_example(random, 1 + round % 20, 10 * (round % 31), 1 + round % 7);
    for (int term = 0; term < round % 4; ++term)
      example.care = example.network.and_(example.care, Signal(random.below(example.network.size()), true));
    given += cost(example.network, example.outputs);
    mapped += optimized_cost(example, Effort::Map);
    resynthesised += optimized_cost(example, Effort::Quick);
  }
  // In sum only: a gate that is free below a kept one begins to cost if that one goes out of use.
  CHECK(mapped < given);
  CHECK(resynthesised < mapped);
}

TEST_CASE("a long chain maps to half as many gates") {
  Example example;
  example.outputs = {example.network.input()};
  for (int i = 0; i < 100'000; ++i)
    example.outputs[0] = example.network.xor_(example.outputs[0], example.network.input());
  Circuit circuit = optimize(example.network, example.outputs, true_signal, Effort::Quick);
  CHECK(cost(circuit.network, circuit.outputs) == 50'000);
}

TEST_CASE("synthesis matches a table where it matters") {
  Random random;
  for (int inputs = 0; inputs <= max_table_inputs; ++inputs) {
    std::vector<TruthTable> tables = tables_of(inputs, 4, [&](unsigned) { return random.next(); });
    TruthTable care = inputs % 2 ? tables.back() : TruthTable();
    Example example;
    example.outputs = synthesize(example.network, example.inputs(inputs), tables, care);
    std::vector<Word> words(inputs), values;
    int wrong = 0;
    for (int entry = 0; entry < 1 << inputs; ++entry) {
      for (int i = 0; i < inputs; ++i) words[i] = variable_word(i, entry / 64);
      if (entry % 64 == 0) values = simulate(example.network, example.outputs, words);
      for (std::size_t i = 0; i < tables.size(); ++i)
        wrong += (care.empty() || care[entry]) && bool(values[i] >> entry % 64 & 1) != tables[i][entry];
    }
    CHECK(wrong == 0);
  }
}

}  // namespace
}  // namespace gcac::logic
