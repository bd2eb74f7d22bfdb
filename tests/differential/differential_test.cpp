#include <filesystem>
#include <set>

#include "compiler/sema/analyze.hpp"
#include "runtime/support/files.hpp"
#include "tests/differ/check.hpp"
#include "tests/differ/generator.hpp"
#include "tests/differ/shrink.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::differential {
namespace {

using testing::contains;

void check_slice(const std::string& backend, const std::string& count,
                 const std::vector<std::string>& expected) {
  const testing::Outcome outcome = testing::execute(
      {testing::built("gcac-differ"), "--backend", backend, "--seed", "1", "--count", count});
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out.starts_with(count + " programs"));
  for (const std::string& what : expected) CHECK(contains(outcome.out, formatted(" {} {}\n", backend, what)));
}

// `faults` has programs that were once compiled wrongly, and `forms` those that are seldom drawn.
void check_folder(const std::string& folder, Target target, const std::vector<std::string>& expected = {}) {
  std::set<std::string> paths, exercised;
  for (const auto& file : std::filesystem::directory_iterator("tests/differential/" + folder))
    paths.insert(file.path());
  REQUIRE(!paths.empty());
  for (const std::string& path : paths) {
    INFO(path);
    const Verdict verdict = check(read_text(path, 1 << 16), 1, {.targets = {target}});
    INFO(verdict.fault.value_or(""));
    CHECK(!verdict.fault);
    exercised.insert(verdict.exercised.begin(), verdict.exercised.end());
  }
  for (const std::string& what : expected) {
    INFO(what);
    CHECK(exercised.contains(formatted("{} {}", target == Target::Cuda ? "cuda" : "cpu", what)));
  }
}

Settings planting(const std::string& right, const std::string& wrong) {
  return {.tamper = [=](std::string& source) {
    const std::size_t at = source.rfind(right);
    REQUIRE(at != source.npos);
    source.replace(at, right.size(), wrong);
  }};
}

TEST_CASE("drawn programs are well typed, and depend on the seed alone") {
  std::set<std::string> sources;
  for (int seed = 0; seed < 200; ++seed) {
    const std::string source = generate_program(seed);
    INFO(source);
    CHECK(testing::error_of([&] { sema::analyze({"drawn.rule", source}); }) == "no error");
    CHECK(source == generate_program(seed));
    sources.insert(source);
  }
  CHECK(sources.size() == 200);
}

TEST_CASE("drawn programs give the interpreter's bits on the CPU") {
  check_slice("cpu", "100",
              {"general", "bit-planes", "inferred invariants", "invariants broken by a load", "standalone",
               "endless, by leaps", "idle tiles, bit-planes", "tuned kernels"});
}

TEST_CASE("drawn programs give the interpreter's bits on the GPU", "[gpu]") {
  check_slice("cuda", "40", {"general", "bit-planes", "streamed", "exchanges", "standalone", "in a batch"});
}

TEST_CASE("faults that were found stay mended on the CPU") { check_folder("faults", Target::Cpu); }

TEST_CASE("faults that were found stay mended with Clang", "[clang]") {
  std::vector<std::string> command = {"env", "CXX=" + testing::clang(), testing::built("gcac-differ"), ""};
  for (const auto& file : std::filesystem::directory_iterator("tests/differential/faults")) {
    command.back() = file.path();
    const testing::Outcome outcome = testing::execute(command);
    INFO(file.path() << outcome.out << outcome.err);
    CHECK(outcome.status == 0);
  }
}

TEST_CASE("a mask of bytes widens to all ones where char is unsigned, as on Arm", "[clang]") {
  const testing::Outcome outcome =
      testing::execute({"env", "CXX=" + testing::clang() + " -funsigned-char", testing::built("gcac-differ"),
                        "tests/differential/faults/mask_of_bytes.rule"});
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE("faults that were found stay mended on the GPU", "[gpu]") { check_folder("faults", Target::Cuda); }

TEST_CASE("rare forms of kernel give the interpreter's bits on the CPU") {
  check_folder("forms", Target::Cpu,
               {"histograms", "histograms of planes", "tallies", "endless, by leaps", "idle tiles, general"});
}

TEST_CASE("rare forms of kernel give the interpreter's bits on the GPU", "[gpu]") {
  check_folder("forms", Target::Cuda,
               {"histograms", "histograms of planes", "tallies", "endless, by leaps",
                "idle tiles, bit-planes", "idle tiles, streamed", "idle tiles, general"});
}

TEST_CASE("a CPU calls the moves of a step that has many, with the same bits") {
  const std::string source = R"(program many_moves;
    parameter width = 8;
    parameter height = 8;
    parameter depth = 8;
    grid g[width, height, depth] of n: u7; end
    step do foreach g do n <= self[1, 1, 0].n ^ (self[-1, -1, 1].n & self[2, 1, -1].n); end end)";
  bool calls = false;
  const Verdict verdict =
      check(source, 1, {.tamper = [&](std::string& code) { calls |= contains(code, "= call_shifted<"); }});
  INFO(verdict.fault.value_or(""));
  CHECK(!verdict.fault);
  CHECK(calls);
}

TEST_CASE("a planted bug is found") {
  const std::string source = R"(program drift;
    parameter width = 8;
    parameter height = 8;
    grid g[width, height] of on: bool; end
    step do foreach g do on <= self[1, 0].on ^ self[-1, 1].on; end end
    observe lit = count(c in g: c.on);)";
  CHECK(!check(source, 1, {}).fault);
  // Wrong only where a row is wider than one run of a bit plane.
  const Verdict in_cells = check(source, 1, planting("return (lane + 1) % own_lanes;", "return lane;"));
  CHECK(in_cells.fault.value_or("").starts_with("differs: on[0] at"));
  const Verdict in_rows = check(source, 1, planting("cells.words[k])) << n", "cells.words[k])) << (n + 1)"));
  CHECK(in_rows.fault.value_or("").starts_with("differs: a row is"));
}

TEST_CASE("shrinking keeps only what the fault needs") {
  const std::string start = "program big;\ngrid g[4] of\n  n: u8;\n";
  const std::string source =
      start +
      "  m: u8;\nend\nstep do\n  foreach g do\n    m <= 2;\n    if (m == 1) then\n      m <= 3;\n"
      "    else\n      n <= (min(m, (n ^ 77)) + 1);\n    end\n  end\nend\n";
  CHECK(shrink(source, [](const std::string& smaller) { return contains(smaller, "77"); }) ==
        start + "end\nstep do\n  foreach g do\n      n <= (n ^ 77);\n  end\nend\n");
}

}  // namespace
}  // namespace gcac::differential
