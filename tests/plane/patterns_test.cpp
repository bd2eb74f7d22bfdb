// Golly's patterns on the endless plane. Populations are bgolly's.

#include <filesystem>

#include "tests/plane/runs.hpp"

namespace gcac::testing {
namespace {

void check_classic_runs(const std::string& backend) {
  Runs runs = {backend};
  CHECK(runs.run({runs.pattern(acorn)}, 5206) == "5206,633");
  CHECK(runs.run({runs.pattern(acorn), "--every", "7"}, 5206) == "5206,633");
  CHECK(runs.run({runs.pattern(gosper_gun)}, 10'000) == "10000,1713");
  CHECK(runs.run({runs.pattern(gosper_gun)}, 1'000'000) == "1000000,166713");
  // The gun makes a glider of five cells in each 30 generations.
  CHECK(runs.run({runs.pattern(gosper_gun)}, 1'000'000 + (std::int64_t(30) << 40)) ==
        formatted("{},{}", 1'000'000 + (std::int64_t(30) << 40), 166'713 + (std::int64_t(5) << 40)));
}

}  // namespace

TEST_CASE("The classic runs of Life are right on the CPU") { check_classic_runs("cpu"); }
TEST_CASE("The classic runs of Life are right on a GPU", "[gpu]") { check_classic_runs("cuda"); }

TEST_CASE_METHOD(Runs,
                 "A soup gives the cells of a grid whose edges it cannot reach, by leaps or by passes") {
  backend = "cpu";
  const std::string soup = scratch.path("soup.rle");
  run({"--rule", "B3/S23", "--boundary", "endless", "--size", "700x700", "-o", soup}, 0);
  CHECK(run({soup}, 600) == run({soup, "--size", "2000x2000"}, 600));
}

TEST_CASE_METHOD(Runs, "A size, or a grid in the rule, gives a pattern edges") {
  CHECK(run({pattern(glider)}, 40) == "40,5");
  CHECK(run({pattern(glider), "--size", "8x8"}, 40) == "40,4");
  CHECK(run({pattern(glider), "-p", "width=8", "-p", "height=8"}, 40) == "40,4");
  CHECK(run({pattern(glider), "--rule", "B3/S23:P8,8"}, 40) == "40,4");
  CHECK(run({pattern(glider), "--size", "2x2", "--boundary", "endless"}, 40) == "40,5");
}

TEST_CASE_METHOD(Runs, "A saved pattern is cropped, names no grid, and lies where it has got to") {
  const std::string later = scratch.path("later.rle");
  run({pattern(glider), "-o", later}, 4'000'000'000'000);
  CHECK(contains(scratch.read("later.rle"), "#CXRLE Pos=999999999999,999999999999\n"));
  CHECK(contains(scratch.read("later.rle"), "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!"));
  run({pattern(glider), "--rule", "B3/S23:T0,8", "-o", later}, 64);
  CHECK(contains(scratch.read("later.rle"), "Pos=15,-4\n"));
  CHECK(contains(scratch.read("later.rle"), "x = 3, y = 8, rule = B3/S23:T0,8\n3$bo$2bo$3o!"));
  run({pattern("x = 1, y = 1\no!"), "-o", later}, 1);
  CHECK(run({later}, 1) == "1,0");
}

TEST_CASE_METHOD(Runs, "A macrocell file is saved and loaded without being expanded") {
  backend = "cpu";
  const std::string tree = scratch.path("later.mc");
  const std::int64_t steps = std::int64_t(30) << 40;
  run({pattern(gosper_gun), "-o", tree}, steps);
  CHECK(std::filesystem::file_size(tree) < 100'000);
  CHECK(run({tree}, 30) == formatted("30,{}", 36 + 5 + (std::int64_t(5) << 40)));
  CHECK(contains(run({pattern(glider), "--size", "9x9", "-o", tree}, 0), "save this grid as .rle"));

  backend = "interp";
  run({pattern("x = 4, y = 2, rule = 345/2/4\n2A.C$.BA!"), "-o", tree}, 0);
  run({tree, "-o", scratch.path("again.rle")}, 0);
  CHECK(contains(scratch.read("again.rle"), "\n2A.C$.BA!"));
}

TEST_CASE_METHOD(Runs, "A checkpoint holds the whole plane") {
  backend = "cpu";
  const std::string gun = pattern(gosper_gun), saved = scratch.path("saved.npz");
  run({gun, "--checkpoint", saved}, 600'000'001);
  CHECK(run({gun, "--resume", saved}, 901'000'000) == "901000000,150166713");
  run({pattern(glider), "--size", "8x8", "--checkpoint", saved}, 4);
  CHECK(run({pattern(glider), "--resume", saved}, 40) == "40,4");
}

TEST_CASE_METHOD(Runs, "A standalone executable has the endless plane") {
  const std::string gun = pattern(gosper_gun), program = scratch.path("life");
  REQUIRE(gcac({"build", gun, "--gpus", "none", "-o", program}).status == 0);
  CHECK(execute({program, "-i", gun, "--steps", "1000000"}).out == "generation,population\n1000000,166713\n");
}

TEST_CASE_METHOD(Runs, "A program with edges gets room for its true reach") {
  const std::string fast = rule(R"(parameter width = 8; parameter height = 8;
    grid g[width, height] boundary fixed of alive: bool; end
    step do for i in 1..2 do foreach g do alive <= self[-3, 0].alive; end end end
    observe population = count(c in g: c.alive);)");
  CHECK(run({fast, "-i", pattern("x = 1, y = 1\no!")}, 5) == "5,1");
  CHECK(contains(last.err, "chose a grid of 87x87, whose edge the pattern cannot reach in 7 steps"));
}

}  // namespace gcac::testing
