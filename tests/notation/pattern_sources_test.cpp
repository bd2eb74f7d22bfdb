// The ways in which a pattern and its rule reach `gcac run`.

#include "runtime/support/words.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using testing::contains;

namespace {

// A cell is born beside exactly one live cell, so one becomes 5, and then 9.
const std::string sprout = "@TABLE\nn_states:2\nneighborhood:vonNeumann\nsymmetries:rotate4\n0,1,0,0,0,1\n";

struct Sources {
  // The last row, or else the message.
  std::string run(std::vector<std::string> arguments, int steps = 2) {
    arguments.insert(arguments.begin(), "run");
    arguments.insert(arguments.end(), {"--backend", "interp", "--steps", std::to_string(steps)});
    last = testing::gcac(arguments);
    return last.status == 0 ? nonempty_parts(last.out, '\n').back() : last.err;
  }

  // `members` are names and texts in turn.
  std::string zipped(const std::string& name, std::vector<std::string> members) const {
    members.insert(members.begin(),
                   {"python3", "-c",
                    "import sys, zipfile\n"
                    "with zipfile.ZipFile(sys.argv[1], 'w', zipfile.ZIP_DEFLATED) as archive:\n"
                    "  for member in zip(sys.argv[2::2], sys.argv[3::2]): archive.writestr(*member)",
                    scratch.path(name)});
    REQUIRE(testing::execute(members).status == 0);
    return scratch.path(name);
  }

  testing::Scratch scratch;
  testing::Outcome last;
};

}  // namespace

TEST_CASE_METHOD(Sources, "an embedded rule comes before any other, and is saved with the pattern") {
  const std::string start = scratch.write("p.rle", "x = 1, y = 1, rule = Seeds\no!\n@RULE Seeds\n" + sprout);
  CHECK(run({start}) == "2,9");
  CHECK(run({scratch.write("above.rle", "@RULE Seeds\n" + sprout + "x = 1, y = 1, rule = Seeds\no!")}) ==
        "2,9");
  CHECK(run({start, "--rule", "B2/S"}) == "2,0");
  CHECK(run({start, "--size", "9x9", "-o", scratch.path("later.rle"), "-o", scratch.path("later.cells")},
            1) == "1,5");
  CHECK(run({scratch.path("later.rle")}, 1) == "1,9");
  CHECK(contains(run({scratch.path("later.cells")}), "no name"));
  CHECK(contains(run({scratch.write("bad.rle", "x = 1, y = 1, rule = R\no!\n@RULE R\n" + sprout + "0,1\n")}),
                 "bad.rle:9: error: a transition needs"));
}

TEST_CASE_METHOD(Sources, "a zip archive brings its pattern and its rule") {
  const std::string dot = "x = 1, y = 1, rule = Sprout\no!", rule = "@RULE Sprout\n" + sprout;
  const std::string one = zipped(
      "one.zip", {"dot.rle", dot, "__MACOSX/._dot.rle", "?", "rules/Sprout.rule", rule, "init.lua", ""});
  CHECK(run({one, "-o", scratch.path("later.rle")}) == "2,9");
  CHECK(contains(scratch.read("later.rle"), "!\n" + rule));

  const std::string two = zipped("two.zip", {"a/dot.rle", dot, "row.rle", "3o!", "Sprout.rule", rule});
  CHECK(contains(run({two}), R"("a/dot.rle", "row.rle"; choose one)"));
  CHECK(run({two + ":a/dot.rle"}) == "2,9");
  CHECK(run({"life", "-i", two + ":row.rle"}) == "2,3");
  CHECK(contains(run({two + ":gone.rle"}), "there is no pattern"));
  CHECK(contains(run({zipped("none.zip", {"init.lua", ""})}), "no pattern"));
  CHECK(contains(run({scratch.write("cut.zip", scratch.read("one.zip").substr(0, 99))}), "cut short"));
}

TEST_CASE_METHOD(Sources, "a member that claims more than the limit is refused before it is unpacked") {
  std::string noise;
  for (int n = 0; n < 100'000; ++n) noise += char('!' + std::hash<std::string>()(std::to_string(n)) % 90);
  zipped("big.zip", {"R.rule", noise, "p.rle", "x = 1, y = 1, rule = R\no!"});
  std::string bytes = scratch.read("big.zip");
  // The unpacked size, in the directory's first record, becomes 65,011,712.
  bytes.replace(bytes.find("PK\1\2") + 24, 4, std::string("\0\0\xE0\x03", 4));
  CHECK(contains(run({scratch.write("big.zip", bytes)}), "big.zip:R.rule: error: unpacked, this is larger"));
}

TEST_CASE_METHOD(Sources, "a pattern may be in a .txt or on standard input") {
  const std::string pasted = scratch.write("p.txt",
                                           "\xEF\xBB\xBF"
                                           "A blinker\r\n\r\nx = 3, y = 1\r\n3o!\r\n");
  CHECK(run({pasted}) == "2,3");
  CHECK(run({pasted, "--rule", "B2/S"}, 1) == "1,4");
  CHECK(run({"life", "-i", pasted}) == "2,3");
  CHECK(run({"life", "-i", scratch.write("table.txt", "0 1 1 0\n0 1 1 0\n0 0 0 0\n0 0 0 0\n")}) == "2,4");
  for (const std::string call : {"-", "/dev/stdin", "life -i - --runs 2"}) {
    const auto outcome = testing::execute(
        {"sh", "-c", "echo '3o!' | \"$0\" run $1 --backend interp --steps 2", testing::built("gcac"), call});
    INFO(call << outcome.err);
    CHECK(outcome.out.ends_with("2,3\n"));
  }
}

// gcac 0.1.0 saved these after 3 steps, and printed these rows when it went on.
TEST_CASE_METHOD(Sources, "a run that 0.1.0 began keeps its meaning of the rule") {
  const std::string cells = "\nb2o$2o$bo!\n", later = scratch.path("later-{}.npz");
  const std::string literal = scratch.write("b0.rle", "x = 3, y = 3, rule = B017/S1" + cells);
  CHECK(run({literal, "--resume", "tests/notation/literal_b0.npz", "--checkpoint", later}, 5) == "5,617");
  CHECK(run({literal, "--resume", later, "-o", scratch.path("end.rle")}, 7) == "7,611");
  CHECK(contains(last.err, "0.1.0 began"));
  CHECK_FALSE(contains(scratch.read("end.rle"), "rule ="));
  const std::string shadowed =
      scratch.write("s.rle", "x = 3, y = 3, rule = Seeds" + cells + "@RULE Seeds\n" + sprout);
  CHECK(run({shadowed, "--resume", "tests/notation/without_embedded_rule.npz"}, 7) == "7,8");
}

TEST_CASE_METHOD(Sources, "a checkpoint keeps the phase of a B0 rule") {
  const std::string start =
      scratch.write("p.rle", "#CXRLE Gen=1\nx = 3, y = 3, rule = B017/S1:T20,20\nb2o$2o$bo!");
  run({start, "--checkpoint", scratch.path("c.npz")}, 3);
  CHECK(run({"--rule", "B017/S1:T20,20", "--resume", scratch.path("c.npz")}, 6) == run({start}, 6));
  CHECK(run({start, "-p", "pattern_phase=0"}, 6) != run({start}, 6));
}
