#include "runtime/io/npy.hpp"
#include "tests/ssd/networks.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {

TEST_CASE("Formulas mean what C++ takes them to mean") {
  const ssd::Network network = tabulated(
      "a, a | b & !c\nb, !(a | b) || !!c && d\nc, 1\nd, false\ne, maj(a, b, c, d)\nf, sumgt(a, b, c, 1)\n"
      "g, sumlt(a, b, c, 2) & sumlt(a, 9)\nh, sumis(a, b, !c, 1)\ni, all(a, any(b, c), d) | sumgt(a, b, "
      "2)\n");
  REQUIRE(network.table.size() == 512);
  for (unsigned state = 0; state < 512; ++state) {
    const bool a = state & 1, b = state & 2, c = state & 4, d = state & 8;
    const bool next[] = {a || (b && !c), !(a || b) || (c && d), true,
                         false,          a + b + c + d > 2,     a + b + c > 1,
                         a + b + c < 2,  a + b + !c == 1,       a && (b || c) && d};
    unsigned expected = 0;
    for (int gene = 0; gene < 9; ++gene) expected |= unsigned(next[gene]) << gene;
    REQUIRE(network.table[state] == expected);
  }
}

TEST_CASE("Genes without a rule come last, in order of mention, and keep their values") {
  const ssd::Network network = tabulated("b, z & NF-kB & y\nNF-kB, b\n");
  CHECK(network.genes == std::vector<std::string>{"b", "NF-kB", "z", "y"});
  CHECK(network.inputs == 2);
  CHECK(network.table[0b1110] == 0b1101);
  CHECK(network.table[0b0101] == 0b0110);
}

TEST_CASE("Other spellings give the same network") {
  const std::string text =
      GENERATE("a,!b\nb,a&b", "\n# about\nTargets , Functions\n\na, ! b # why\nb, (a & b)\n",
               "targets;factors\na;!b\n;\nb;a & b;\n", "targets\tfactors\na\t!b\nb\ta & b\n",
               "My model,\n\n\"targets\",\"factors\"\n\"a\",\"!b\"\n\"b\",\"a &\xC2\xA0"
               "b\"\n",
               "targets, factors, probabilities\na, !b, 1\nb, a & b, 1.0\n");
  const ssd::Network network = tabulated(text);
  CHECK(network.genes == std::vector<std::string>{"a", "b"});
  CHECK(network.table == std::vector<ssd::u32>{1, 1, 0, 2});
}

TEST_CASE("A malformed network is refused with its place") {
  using Case = std::pair<std::string, std::string>;
  const auto [text, message] = GENERATE(values<Case>({
      {"# nothing\ntargets, factors\n", "net.bnet: error: the file has no rules"},
      {"a, b\nb, a\na, 1\n", "net.bnet:3:1: error: gene a has two rules, on lines 1 and 3"},
      {"a, (b & !a\n", "net.bnet:1:4: error: the closing bracket"},
      {"a, b)\n", ":1:5: error: expected & or |, but found ')'"},
      {"a, b and c\n", ":1:6: error: expected & or |, but found 'and'"},
      {"a, b &\n", ":1:7: error: expected a gene, 0, 1, ! or (, but the line ends"},
      {"a = b\n", ":1:3: error: expected a comma"},
      {"a, b, c\n", ":1:7: error: expected &, | or the end"},
      {"a, b, 0.5\n", "probabilistic"},
      {"a, b[-2]\n", "time delays"},
      {"a, 2\n", "2 cannot name a gene"},
      {"1, a\n", "1 cannot name a gene"},
      {"a, xor(a, b)\n", "xor is not one of"},
      {"a, sumgt(a, b)\n", "must be a whole number"},
      {"a, b\ntargets, factors\nb, a\n", ":1:1: error: this may be a rule or a title"},
      {"a, " + std::string(100000, '('), "nested more than"},
      {"a, maj(" + joined(std::vector<std::string>(5000, "a"), ",") + ")", "limit of"},
  }));
  const std::string error = error_of([&text = text] { tabulated(text); });
  INFO(error);
  CHECK(contains(error, message));
}

TEST_CASE("The ssd command prints genes and saves states") {
  const Scratch scratch;
  // It turns off at the rate p, and always turns on again, so it is on for 1 / (1 + p) of the time.
  const std::string network = scratch.write("net.bnet", "\xEF\xBB\xBFtargets, factors\r\non, 1\r\n");
  const Outcome exact =
      gcac({"ssd", network, "--perturbation", "0.1", "--exact", "--states", scratch.path("s.csv")});
  CHECK(exact.out == "gene,probability_on,standard_error\non,0.909090909091,0\n");
  CHECK(scratch.read("s.csv").starts_with("on,probability\n1,0.90909090909"));

  const std::string table = scratch.write("t.npy", io::npy_header('u', 1, {2}) + "\1\1");
  const Outcome sampled = gcac({"ssd", table, "--perturbation", "0.1", "--backend", "cpu", "--states",
                                scratch.path("s.npy"), "--stats", scratch.path("stats.json")});
  CHECK(contains(sampled.out, "\ng0,0.90"));
  CHECK(contains(sampled.err, "Kolmogorov-Smirnov"));
  CHECK(contains(scratch.read("stats.json"), "\"converged\": true"));
  CHECK(io::open_array(scratch.path("s.npy"))->read_all<double>().at(1) > 0.9);
}

TEST_CASE("The ssd command refuses what it cannot do") {
  const Scratch scratch;
  const auto status = [](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"ssd", "--perturbation", "0.01"});
    return gcac(arguments).status;
  };
  const std::string large = scratch.write("large.bnet", random_rules(25));
  CHECK(status({}) == 2);
  CHECK(status({large, "--random", "3"}) == 2);
  CHECK(status({large, "--exact"}) == 2);
  CHECK(status({large, "--states", scratch.path("s.npy")}) == 2);
  CHECK(gcac({"ssd", "--random", "3", "--perturbation", "0"}).status == 2);
  CHECK(status({scratch.write("three.npy", io::npy_header('u', 1, {3}) + "\1\1\1")}) == 1);
  CHECK(status({scratch.write("range.npy", io::npy_header('u', 1, {2}) + "\1\2")}) == 1);
  CHECK(status({scratch.write("square.npy", io::npy_header('u', 1, {2, 2}) + "\1\1\1\1")}) == 1);
}

}  // namespace gcac::testing
