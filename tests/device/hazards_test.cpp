// The whole of gcac when its surroundings fail. The cache's and the driver's own faults are in the other
// files.

#include <cmath>
#include <filesystem>
#include <sstream>

#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

// Runs a script in a folder of its own, with gcac as $0 and a cache that starts empty.
struct Shell : Scratch {
  Outcome run(const std::string& script, const std::string& argument = "") const {
    return execute({"bash", "-o", "pipefail", "-c", "cd \"$1\" && export GCAC_CACHE=$1/cache && " + script,
                    built("gcac"), path(""), argument});
  }

  void write_inputs() const {
    write("a.csv", "1,2\n3,4\n");
    write("a.aag", "aag 1 1 0 0 0 1\n2\n2\n");
  }
};

const std::string counter = R"(// */ #error in a comment \
program p;
parameter width = 3;
require width > 0, "*/ #error in a message \" \\ {} %s";
grid g[width] of a: int; end
step do foreach g do a <= a + x; end end
observe total = sum(c in g: c.a);
)";

}  // namespace

TEST_CASE_METHOD(Shell, "odd characters in paths and in a program's text reach no shell and no compiler") {
  const std::string odd = "-$(touch ran) `touch ran`; \"'*\\\n#error %s é";
  std::filesystem::create_directory(path(odd));
  write(odd + "/" + odd + ".rule", counter);
  const Outcome outcome = run(R"(export GCAC_CACHE=$PWD/$2/cache TMPDIR=$PWD/$2
    "$0" run "./$2/$2.rule" --backend cpu --steps 2 -o "./$2/$2.csv" --stats stats &&
    "$0" emit "./$2/$2.rule" --target cuda > source && "$0" emit "./$2/$2.rule" --target cpp >> source)",
                              odd);
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(outcome.out == "generation,total\n2,6\n");
  CHECK(read(odd + "/" + odd + ".csv") == "0\n2\n4\n");
  CHECK_FALSE(std::filesystem::is_empty(path(odd + "/cache")));
  CHECK_FALSE(std::filesystem::exists(path("ran")));
  CHECK_FALSE(contains(read("source"), "#error"));
}

TEST_CASE_METHOD(Shell, "runs that start together share a cache, and mend one that is damaged") {
  write("p.rule", counter);
  const Outcome outcome = run(R"(umask 0
    go() { "$0" run p.rule --backend cpu --steps 2 -q | tail -n 1; }
    go & go & wait
    for entry in cache/*; do truncate -s 100 "$entry"; done
    go
    find cache -perm /077 -o -name '*.part' -o -size 100c)");
  CHECK(outcome.out == "2,6\n2,6\n2,6\n");
  CHECK(outcome.err.empty());
}

TEST_CASE_METHOD(Shell, "each command finds an unwritable output before work that would take hours") {
  write_inputs();
  const std::string command =
      GENERATE("aig a.aag --patterns 1e9 --cycles 1e9 --witness no/a",
               "aig a.aag --patterns 1e9 --cycles 1e9 --vcd no/a",
               "ssd --random 3 --perturbation 0.1 --steps 1e10 --states no/a.csv",
               "soma dejong --dimensions 900 --migrations 1e9 --history no/a",
               // These two would fail in another way if they began.
               "matmul missing.csv a.csv -o no/a.npy", "build life --gpus none -o no/a");
  const Outcome outcome = run("CXX=false timeout 60 \"$0\" " + command);
  CAPTURE(command, outcome.err);
  CHECK(outcome.status == 3);
  CHECK(contains(outcome.err, "cannot write no/a"));
}

TEST_CASE_METHOD(Shell, "each command reports a full disk and a closed pipe") {
  write_inputs();
  const std::string command =
      GENERATE("aig a.aag --patterns 9 --backend cpu", "ssd --random 3 --perturbation 0.1 --exact",
               "soma dejong --dimensions 2 --migrations 1 --backend cpu", "emit life", "explain life", "list",
               "--help");
  CAPTURE(command);
  const Outcome full = run("\"$0\" " + command + " > /dev/full");
  CHECK(full.status == 3);
  CHECK(contains(full.err, "No space left"));
  // The pipe's only reader is gone before gcac starts.
  const Outcome closed = run("mkfifo pipe; exec 3<> pipe 4> pipe 3<&-; \"$0\" " + command + " >&4");
  CHECK(closed.status == 3);
  CHECK(contains(closed.err, "Broken pipe"));
}

TEST_CASE_METHOD(Shell, "a program's draws are uncorrelated across cells, sites, loops and generations") {
  write("p.rule", R"(program p;
    grid g[256, 256] of a: bool; b: bool; c: bool; d: bool[2]; old: bool; end
    function coin(): bool do return chance(0.5); end
    step do
      foreach g do old <= a; a <= coin(); b <= coin(); for k in 0..1 do d[k] <= coin(); end end
      foreach g do c <= coin(); end
    end
    observe ones = count(s in g: s.a);
    observe along_x = count(s in g: s.a == s[1, 0].a);
    observe along_y = count(s in g: s.a == s[0, 1].a);
    observe sites = count(s in g: s.a == s.b);
    observe foreaches = count(s in g: s.a == s.c);
    observe iterations = count(s in g: s.d[0] == s.d[1]);
    observe generations = count(s in g: s.a == s.old);)");
  const Outcome outcome = run("\"$0\" run p.rule --backend cpu --steps 2 | tail -n 1 | tr , ' '");
  CAPTURE(outcome.out, outcome.err);
  std::istringstream row(outcome.out.substr(1));
  int columns = 0;
  // Each is of 65,536 fair coins, so its standard deviation is 128.
  for (int count = 0; row >> count; ++columns) CHECK(std::abs(count - 32768) < 4 * 128);
  CHECK(columns == 7);
}

}  // namespace gcac::testing
