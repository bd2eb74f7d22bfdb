// --until-periodic, against the known periods of Life's patterns.

#include "tests/run/pattern_calls.hpp"

using namespace gcac;
using namespace gcac::testing;

namespace {

class PeriodCalls : public PatternCalls {
 public:
  std::string found(const std::string& arguments) const {
    return last_values("--until-periodic " + arguments, "period,settled,dx,dy,escaping");
  }

  // A program of one row, whose first cell starts at 1.
  std::string of_step(const std::string& step, const std::string& boundary = "wrap") const {
    write("p.rule", formatted("program p; central k: int; grid g[4, 1] boundary {} of n: u2; end\n"
                              "init do foreach g do n <= x == 0; end end\nstep do {} end",
                              boundary, step));
    return "@p.rule --steps 200";
  }
};

}  // namespace

TEST_CASE_METHOD(PeriodCalls, "Oscillators and ships have their known period, displacement and box") {
  const auto [cells, rule, wanted] = GENERATE(table<std::string, std::string, std::string>({
      {"2o$2o", "B3/S23", "1,0,0,0,0,2,2"},
      {"3o", "B3/S23", "2,0,0,0,0,3,1"},
      {"2b3o3b3o2$o4bobo4bo$o4bobo4bo$o4bobo4bo$2b3o3b3o2$2b3o3b3o$o4bobo4bo$o4bobo4bo$o4bobo4bo2$2b3o3b3o",
       "B3/S23", "3,0,0,0,0,13,13"},
      {"2bo4bo$2ob4ob2o$2bo4bo", "B3/S23", "15,0,0,0,0,10,3"},
      {"bo$2bo$3o", "B3/S23", "4,0,1,1,0,3,3"},
      {"o2bo$4bo$o3bo$b4o", "B3/S23", "4,0,2,0,0,5,4"},
      {"6bo$2o$bo3b3o", "B3/S23", "1,130,0,0,0,0,0"},                  // Diehard.
      {"bo4bo$b2ob3o$2o3bo$2bobo", "B013568/S01", "168,0,7,8,0,7,4"},  // Eppstein's knightship.
      {"2A$2B", "/2/3", "1,0,0,-1,0,2,2"},                             // Brian's Brain.
      {"3o5bo$8bo$8bo", "B3/S23", "2,0,0,0,0,9,3"},  // The cells' surroundings never change.
  }));
  write_pattern("p", cells, rule);
  CHECK(last_values("@p.rle --backend cpu --until-periodic --steps 1000",
                    "period,settled,dx,dy,escaping,box_width,box_height") == wanted);
}

TEST_CASE_METHOD(PeriodCalls, "The R-pentomino settles at generation 1103, with six gliders") {
  write_pattern("r", "b2o$2o$bo");
  CHECK(contains(compiled("@r.rle --until-periodic --steps 2000"), "\n1111,116,4,1103,0,0,6,"));
}

TEST_CASE_METHOD(PeriodCalls, "A ship escapes only if it will never meet another part") {
  write_pattern("hit", "bo$2bo$3o38$40b2o$40b2o");
  CHECK(found("@hit.rle --backend cpu --steps 100") == "0,0,0,0,0");
  CHECK(std::stoi(last_values("@hit.rle --backend cpu --until-periodic --steps 2000", "settled")) > 140);
  write_pattern("miss", "bo$2bo$3o38$70b2o$70b2o");
  CHECK(found("@miss.rle --backend cpu --steps 100") == "4,0,0,0,1");
  write_pattern("head_on", "o2bo77bo2bo$4bo75bo$o3bo75bo3bo$b4o75b4o");
  CHECK(found("@head_on.rle --backend cpu --steps 60") == "0,0,0,0,0");
  CHECK(found("@gun.rle --backend cpu --steps 100") == "0,0,0,0,0");
}

TEST_CASE_METHOD(PeriodCalls, "On a bounded grid the cells must be back in their places") {
  CHECK(csv("life -i @glider.rle --size 8x8 --until-periodic --every 40") ==
        "generation,population,period,settled,dx,dy,escaping,box_x,box_y,box_width,box_height\n"
        "0,5,0,0,0,0,0,3,3,3,3\n40,5,0,0,0,0,0,5,5,3,3\n64,5,32,0,0,0,0,3,3,3,3\n");
}

TEST_CASE_METHOD(PeriodCalls, "A period allows for central variables, the generation and the position") {
  const std::string shift = "foreach g do n <= self[-1, 0].n; end";
  CHECK(found(of_step(shift)) == "4,0,0,0,0");
  CHECK(found(of_step(shift, "endless")) == "1,0,1,0,0");
  CHECK(found(of_step("k = (k + 1) % 3; " + shift)) == "12,0,0,0,0");
  CHECK(found(of_step("k += 1; " + shift)) == "0,0,0,0,0");
  CHECK(found(of_step("if generation % 5 == 4 then " + shift + " end")) == "20,0,0,0,0");
  CHECK(
      found(of_step("let t = generation + 1; foreach g do if bit(t, 2) then n <= self[-1, 0].n; end end")) ==
      "8,0,0,0,0");
  CHECK(found(of_step("g[0, 0].n <= g[0, 0].n + 1;")) == "4,0,0,0,0");
  // It looks like a ship until it dies at a wall.
  CHECK(found(of_step("foreach g do n <= x < 30 ? self[-1, 0].n : 0; end", "endless")) == "1,30,0,0,0");
}

TEST_CASE_METHOD(PeriodCalls, "A run that can have no period is refused, with the reason") {
  const auto check = [&](const std::string& step, const std::string& cause) {
    check_refusal(of_step(step) + " --until-periodic", Status::BadCall, cause);
  };
  check("foreach g do n <= chance(0.001); end", "draws random numbers, at " + path("p.rule:3"));
  check("k = random(2);", "draws random numbers");
  check("foreach g do n <= generation == 50; end", "depends on the generation");
  check("k = max(c in g: generation) div 100;", "depends on the generation");
  check_refusal("life --until-periodic --average-after 2", Status::BadCall, "not both");
}

TEST_CASE_METHOD(PeriodCalls, "A refusal has the line of the draw, even where the module is in the cache") {
  const std::string text = "program p; central k: int; step do k = random(2); end";
  for (const int line : {1, 3}) {
    write("p.rule", std::string(line - 1, '\n') + text);
    check_refusal("@p.rule --backend cpu --until-periodic", Status::BadCall, formatted("p.rule:{}", line));
  }
}

TEST_CASE_METHOD(PeriodCalls, "Each run of a sweep ends at its own period, and no two columns share a name") {
  write("p.rule",
        "program p; parameter period = 1; central k: int; step do k = (k + 1) % period; end\n"
        "observe settled = k;");
  CHECK(csv("@p.rule --until-periodic --sweep period=2,5") ==
        "parameter.period,seed,generation,observe.settled,period,settled,escaping\n"
        "2,0,4,0,2,0,0\n5,0,10,0,5,0,0\n");
}

TEST_CASE_METHOD(PeriodCalls, "A standalone executable finds periods") {
  const Outcome outcome =
      shell("gcac build glider.rle --gpus none -o life && ./life -i glider.rle --until-periodic");
  CAPTURE(outcome.err);
  CHECK(contains(outcome.out, "\n8,5,4,0,1,1,0,"));
}
