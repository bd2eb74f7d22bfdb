// Sweeps over Golly's rules and over the density of their soups, and cropped patterns.

#include "tests/run/pattern_calls.hpp"

using namespace gcac;
using namespace gcac::testing;

TEST_CASE_METHOD(PatternCalls, "Each row of a sweep over rules is that of the single run") {
  const std::string common = " --size 24x24 --steps 2";
  const auto single = [&](const std::string& rule, int seed) {
    return formatted("{},2,{}\n", seed,
                     last_values(formatted("--rule {} --seed {}{}", rule, seed, common), "population"));
  };
  CHECK(csv("--sweep rule=B3/S23,345/2/4 --runs 2" + common) ==
        "rule,seed,generation,population\nB3/S23," + single("B3/S23", 0) + "B3/S23," + single("B3/S23", 1) +
            "345/2/4," + single("345/2/4", 0) + "345/2/4," + single("345/2/4", 1));
  const std::string larger = "R2,C0,M1,S5..9,B6..8,NM";
  const std::string wanted = "rule,seed,generation,population\n\"" + larger + "\"," + single(larger, 0) +
                             "Seeds," + single("Seeds", 0);
  CHECK(csv("--sweep rule=" + larger + ";Seeds" + common) == wanted);
  write("rules.csv", "Rule\n\"" + larger + "\"\nSeeds\n");
  CHECK(csv("--sweep @rules.csv" + common) == wanted);
}

TEST_CASE_METHOD(PatternCalls, "A pattern runs under each swept rule and its grid, with files of its own") {
  const std::string sweep = "@glider.rle --sweep rule=B3/S23:T6,6;B3/S2;B3/S23 --checkpoint @{run}.npz ";
  CHECK(csv(sweep + "--steps 4 -o @{rule}.rle") ==
        "rule,seed,generation,population\n\"B3/S23:T6,6\",0,4,5\nB3/S2,0,4,0\nB3/S23,0,4,5\n");
  CHECK(contains(read("B3_S23_T6,6.rle"), "x = 6, y = 6, rule = B3/S23:T6,6\n"));
  CHECK(contains(read("B3_S23.rle"), "x = 3, y = 3, rule = B3/S23\n"));
  CHECK(contains(csv(sweep + "--steps 8 --resume @{run}.npz"), "\",0,8,5\nB3/S2,0,8,0\nB3/S23,0,8,5\n"));
}

TEST_CASE_METHOD(PatternCalls, "The rules that a resumed sweep never began need its size") {
  const std::string sweep = "@glider.rle --sweep rule=B3/S23,B36/S23 --steps 20 ";
  const std::string whole = csv(sweep + "--size 5x5 --checkpoint @{run}.npz");
  std::filesystem::remove(path("1.npz"));
  check_refusal(sweep + "--resume @{run}.npz", Status::BadCall, "the same --size");
  CHECK(csv(sweep + "--size 5x5 --resume @{run}.npz") == whole);
}

TEST_CASE_METHOD(PatternCalls, "A wrong list of rules is refused before any runs") {
  check_refusal("--sweep rule=B3/S23,B9/S", Status::BadInput, "the swept rule 'B9/S'");
  check_refusal("--sweep rule=R5,C0,M1,S34..58,B34..45,NM", Status::BadCall, "semicolon");
  check_refusal("--sweep rule=B3/S23:T30,20", Status::BadCall, "semicolon");
  check_refusal("--sweep rule=B3/S23,", Status::BadCall, "empty");
  check_refusal("--sweep rule=B3/S23 --rule B2/S", Status::BadCall, "no --rule");
  write("rules.csv", "rule,density\n,0.5\n");
  check_refusal("--sweep @rules.csv", Status::BadInput, "rules.csv:2: error: the rule is empty");
  check_refusal("life --sweep rule=B3/S23", Status::BadCall, "no scalar parameter 'rule'");
}

TEST_CASE_METHOD(PatternCalls, "A program's own parameter named rule is swept as any other") {
  write("p.rule", "program p; parameter rule = 0; step do end observe twice = 2 * rule;");
  CHECK(csv("@p.rule --steps 0 --sweep rule=30:90:60") ==
        "rule,seed,generation,twice\n30,0,0,60\n90,0,0,180\n");
}

TEST_CASE_METHOD(PatternCalls, "A soup has the density that is asked for") {
  const std::string rule = GENERATE("B3/S23", "345/2/4", "WireWorld", "JvN29");
  const std::string soup = "--steps 0 --size 64x64 --rule " + rule;
  CHECK(csv(soup + " --sweep density=0,1") == "density,seed,generation,population\n0,0,0,0\n1,0,0,4096\n");
  write("settings.json", R"({"density": 0.25})");
  CHECK(std::abs(std::stoi(last_values(soup + " --parameters @settings.json", "population")) - 1024) < 110);
}

TEST_CASE_METHOD(PatternCalls, "A soup keeps its cells at the default density, and resumes with its own") {
  const std::string soup = "--rule B3/S23 --size 32x32 ";
  csv(soup + "--steps 0 -o @default.npy");
  csv(soup + "--steps 0 -p density=0.3 -o @named.npy");
  CHECK(read("default.npy") == read("named.npy"));
  csv(soup + "--steps 2 -p density=0.6 --checkpoint @c.npz");
  CHECK(csv("--rule B3/S23 --resume @c.npz --steps 5") == csv(soup + "--steps 5 -p density=0.6"));
  check_refusal(soup + "-p density=30", Status::BadInput, "from 0 to 1");
  check_refusal("@glider.rle -p density=0.5", Status::BadCall, "starts from");
}

TEST_CASE_METHOD(PatternCalls,
                 "A cropped pattern has no grid, and is whole where it crosses a torus's edge") {
  const int steps = GENERATE(0, 12, 16, 20);
  const int corner = (3 + steps / 4) % 8 - 4;
  csv(formatted("life -i @glider.rle --size 8x8 --steps {} --crop -o @a.rle", steps));
  CHECK(contains(read("a.rle"), formatted("Pos={0},{0}\n", corner)));
  CHECK(contains(read("a.rle"), "\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"));
}

TEST_CASE_METHOD(PatternCalls,
                 "Cropping goes round no edge that is fixed, and leaves nothing of an empty grid") {
  write_pattern("corners", "o6bo", "B3/S23:P8,3");
  csv("@corners.rle --steps 0 --crop -o @a.rle");
  CHECK(contains(read("a.rle"), "\nx = 8, y = 1, rule = B3/S23\no6bo!\n"));
  csv("@corners.rle --steps 1 --crop -o @b.rle");
  CHECK(contains(read("b.rle"), "\nx = 0, y = 0, rule = B3/S23\n!\n"));
  write_pattern("tube", "3o", "B3/S23:T0,9");
  csv("@tube.rle --steps 1 --crop -o @c.rle");
  CHECK(contains(read("c.rle"), "\nx = 1, y = 3, rule = B3/S23\no$o$o!\n"));
}
