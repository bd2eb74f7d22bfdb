#include "runtime/kernels/aig/trace.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::aig {
namespace {

using namespace std::string_literals;
using testing::contains;

// The ANDs are out of order.
const std::string half_adder =
    "aag 7 2 0 2 3\n2\n4\n6\n12\n6 13 15\n12 2 4\n14 3 5\ni0 x\ni1 y\no0 sum\no1 carry out\nc\nany text\n";
// A shift register whose three bits must not all be 1. Its second input must stay 1.
const std::string shifter = "aag 7 2 3 0 2 1 1\n2\n4\n6 2\n8 6\n10 8\n14\n4\n12 6 8\n14 12 10\nb0 full\n";

std::string outputs_for(const std::string& aiger, const std::string& stimulus) {
  const Circuit circuit = parse_aiger(aiger, "circuit");
  return trace(circuit, parse_stimulus(circuit, stimulus, "stimulus"), circuit.results()).bits;
}

TEST_CASE("ASCII and binary files give their outputs") {
  CHECK(outputs_for(half_adder, "00\n01\n10\n11\n") == "00101001");
  CHECK(outputs_for("aig 5 2 0 2 3\n10\n6\n\x02\x02\x03\x02\x01\x02o0 sum\n", "00\n01\n10\n11\n") ==
        "00101001");
  // A difference of 198 takes two bytes.
  CHECK(outputs_for("aig 101 100 0 1 1\n202\n\x02\xC6\x01", "1" + std::string(98, '0') + "1") == "1");
  // Resets: none, 1, 0 and unknown.
  CHECK(outputs_for("aag 4 0 4 4 0\n2 3\n4 2 1\n6 4 0\n8 6 8\n2\n4\n6\n8\n", "\n\n\n") == "010010100101");
  CHECK(outputs_for("aag 1 1 0 1 0 1 0 2 1\n2\n1\n3\n2\n1\n2\n3\n2\n3\nj1 live\n", "0\n1\n") == "1110");
}

TEST_CASE("files are read as people save them") {
  CHECK(outputs_for("\xEF\xBB\xBF"
                    "aag 3  2 0 1 1 \r\n\r\n2\r\n4\r\n6\r\n6\t2 4",
                    "# a b\r\n1, 1\r\n\r\nX 1\r\n.\r\n") == "10");
}

TEST_CASE("a fault in a circuit is named with its place") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "expected an AIGER header"},
      {"aag 1 1 0 0\n", "f:1: error: expected an AIGER header"},
      {"aig 4000000 4000000 0 0 0\n", "I in the header is 4000000, and the limit"},
      {"aig 5 1 0 0 0\n", "M in the header is 5, but I + L + A is 1"},
      {"aag 2 2 0 0 0\n2\n", "ends before input 1"},
      {"aag 2 2 0 0 0\n2\n2\n", "f:3: error: 2 is already defined on line 2"},
      {"aag 2 1 0 0 0\n3\n", "f:2: error: cannot define 3"},
      {"aag 2 1 0 1 0\n2\n5\n", "f:3: error: literal 5 is not an input"},
      {"aig 1 1 0 1 0\n4\n", "f:2: error: literal 4 is beyond"},
      {"aag 2 1 0 0 1\n2\n4 2 -2\n", "f:3: error: expected 3 numbers for AND 0"},
      {"aag 1 0 1 0 0\n2 2 3\n", "f:2: error: latch 2 has reset 3"},
      {"aag 2 0 0 0 2\n2 5 1\n4 1 2\n", "f:2: error: combinational cycle through the ANDs 2, 4"},
      {"aig 1 0 0 0 1\n\0\0"s, "combinational cycle through the AND 2"},
      {"aig 3 1 0 0 2\n\x01\x01\x81", "ends inside the AND section, in gate 2 of 2"},
      {"aig 2 1 0 0 1\n\x05\x01", "operand below 0"},
      {"aag 3 1 0 0 0\n2\n4 2 2\n", "f:3: error: expected a symbol"},
      {"aag 1 1 0 0 0\n2\ni1 x\n", "f:3: error: there is no i1"},
  };
  for (const auto& [text, message] : cases) {
    const std::string report = testing::error_of([&, bytes = text] { parse_aiger(bytes, "f"); });
    CAPTURE(text, report);
    CHECK(contains(report, message));
  }
}

TEST_CASE("a fault in a stimulus is named with its place") {
  auto report = [](const std::string& text) {
    return testing::error_of([&] { outputs_for(shifter, text); });
  };
  CHECK(contains(report("01\n011\n"), "stimulus:2: error: the number of values on this line is 3"));
  CHECK(contains(report("\n"), "the stimulus is empty"));
  CHECK(contains(report("01\n02\n"), "stimulus:2: error: value 2"));
  CHECK(contains(report("1\nb0\n010\n11\n.\n"), "starts latch 1 at 1, but it resets to 0"));
  CHECK(contains(report("1\nb0\n000\n11\n"), "cut short"));
  CHECK(contains(report("2\nb0\n.\n"), "holds no trace"));
}

TEST_CASE("a witness sets an uninitialised latch") {
  CHECK(outputs_for("aag 1 0 1 0 0 1\n2 0 2\n2\n", "1\nb0\n1\n\n\n.\n") == "10");
}

TEST_CASE("random simulation finds a witness that replays") {
  const testing::Scratch scratch;
  const std::string circuit = scratch.write("shifter.aag", shifter), witness = scratch.path("witness");
  const testing::Outcome found =
      testing::gcac({"aig", circuit, "--patterns", "5000", "--cycles", "6", "--witness", witness});
  CHECK(found.status == 0);
  CHECK(found.out.starts_with("output,probability_one\nfull,0.06"));
  CHECK(contains(found.err, "bad state full is reached in cycle 3"));
  CHECK(scratch.read("witness").starts_with("1\nb0\n000\n11\n11\n11\n"));

  const testing::Outcome replayed = testing::gcac({"aig", circuit, "--stimulus", witness});
  CHECK(replayed.out == "0\n0\n0\n1\n");
  CHECK(replayed.err == "bad state full is reached in cycle 3\n");
  CHECK(testing::gcac({"aig", circuit, "--stimulus", witness, "--latches"}).out == "000\n100\n110\n111\n");
  CHECK(contains(testing::gcac({"aig", circuit, "--stimulus", scratch.write("loose", "11\n10\n")}).err,
                 "constraint c0 is broken in cycle 1"));

  CHECK(testing::gcac({"aig", circuit, "--patterns", "5000", "--cycles", "3", "--witness", witness}).status ==
        0);
  CHECK(scratch.read("witness") == "2\nb0\n.\n");
}

TEST_CASE("the command describes a circuit and dumps its waves") {
  const testing::Scratch scratch;
  const std::string circuit = scratch.write("adder.aag", half_adder);
  CHECK(contains(testing::gcac({"aig", circuit, "--info"}).out, "ands 3\nlevels 2\nclusters 1\n"));
  testing::gcac(
      {"aig", circuit, "--stimulus", scratch.write("two", "01\n11\n"), "--vcd", scratch.path("waves.vcd")});
  CHECK(contains(scratch.read("waves.vcd"), "$var wire 1 D carry_out $end\n"));
  CHECK(scratch.read("waves.vcd").ends_with("#0\n$dumpvars\n0A\n1B\n1C\n0D\n$end\n#1\n1A\n0C\n1D\n#2\n"));
  CHECK(contains(testing::gcac({"aig", circuit, "--patterns", "64", "--outputs-are-bad"}).err,
                 "is reached in cycle 0"));
  CHECK(testing::gcac({"aig", scratch.write("odd.aag", "aag 0 0 0 1 0\n1\no0 =a,\"b\"\n"), "--patterns", "1"})
            .out == "output,probability_one\n\"'=a,\"\"b\"\"\",1\n");
  CHECK(testing::gcac({"aig", circuit}).status == 2);
  CHECK(testing::gcac({"aig", circuit, "--patterns", "1", "--witness", scratch.path("none")}).status == 2);
}

}  // namespace
}  // namespace gcac::aig
