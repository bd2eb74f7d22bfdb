// `gcac run` against Golly's own command-line program, cell for cell.

#include <random>

#include "runtime/patterns/placement.hpp"
#include "runtime/support/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using testing::contains;

namespace {

const std::string golly_folder = "/usr/share/golly/";

// The live cells, from the corner of the box around them: bgolly does not save a pattern's position.
std::string shape_of(const std::string& path) {
  patterns::Pattern pattern = patterns::read_pattern(path);
  pattern.origin.reset();
  std::string shape;
  if (pattern.live.empty()) return shape;
  const std::int64_t width = pattern.live.length(0);
  pattern.frame = pattern.live;
  patterns::visit_rows(pattern, {width, pattern.live.length(1)},
                       [&](std::int64_t, std::span<const std::uint8_t> cells) {
                         for (std::size_t i = 0; i < cells.size(); ++i)
                           shape += formatted("{}{}", cells[i], (i + 1) % width ? ' ' : '\n');
                       });
  return shape;
}

class Race {
 public:
  int below(int limit) { return int(random_() % limit); }

  std::string some_of(std::string_view letters) {
    std::string chosen;
    for (const char letter : letters)
      if (below(5) < 2) chosen += letter;
    return chosen;
  }

  std::string shapes() {
    constexpr std::string_view letters[] = {"ce", "aceikn", "aceijknqry", "aceijknqrtwyz"};
    std::string text;
    for (int count = 1; count <= 7; ++count)
      if (const std::string chosen = some_of(letters[std::min(count, 8 - count) - 1]); !chosen.empty())
        text += formatted("{}{}{}", count, below(2) ? "-" : "", chosen);
    return text;
  }

  std::string grid() { return formatted(":{}{},{}", "TP"[below(2)], 24 + below(9), 20 + below(9)); }

  // A soup of 20 by 18 cells, off the centre.
  std::string soup(const std::string& rule, int states, int generation = 0) {
    std::string text = formatted("#CXRLE Pos=-12,-9 Gen={}\nx = 20, y = 18, rule = {}\n", generation, rule);
    for (int cell = 1; cell <= 20 * 18; ++cell)
      text += formatted("{}{}", below(2) ? '.' : char('A' + (below(2) ? 0 : below(std::min(states - 1, 24)))),
                        cell % 20 ? "" : "$\n");
    return scratch.write("start.rle", text + "!\n");
  }

  std::string bgolly(const std::string& algorithm, const std::string& pattern, int steps,
                     const std::string& result = "golly.rle") {
    // bgolly counts from the generation that the file records.
    const std::string text = read_file(pattern, 1 << 24);
    if (const std::size_t at = text.find("Gen="); at != text.npos) steps += std::stoi(text.substr(at + 4));
    const auto outcome =
        testing::execute({"bgolly", "-a", algorithm, "-s", scratch.path(""), "-q", "-q", "-i", "1", "-m",
                          std::to_string(steps), "-o", scratch.path(result), pattern});
    INFO(outcome.out << outcome.err);
    REQUIRE(outcome.status == 0);
    return scratch.path(result);
  }

  std::string ours(std::vector<std::string> arguments, int steps) {
    arguments.insert(arguments.begin(), "run");
    arguments.insert(arguments.end(), {"--backend", "interp", "--steps", std::to_string(steps), "--output",
                                       scratch.path("ours.rle")});
    last = testing::gcac(arguments);
    INFO(last.err);
    REQUIRE(last.status == 0);
    return scratch.path("ours.rle");
  }

  // Then bgolly goes on from what we saved, which shows that the rule, grid and position were saved too.
  void check(const std::string& algorithm, const std::string& start, int steps,
             std::vector<std::string> arguments = {}) {
    arguments.push_back(start);
    const std::string saved = ours(arguments, steps);
    CHECK(shape_of(saved) == shape_of(bgolly(algorithm, start, steps)));
    CHECK(shape_of(bgolly(algorithm, saved, 2, "resumed.rle")) ==
          shape_of(bgolly(algorithm, start, steps + 2)));
  }

  void check_rule(const std::string& algorithm, const std::string& rule, int states = 2, int steps = 4) {
    INFO(rule);
    check(algorithm, soup(rule, states), steps);
  }

  testing::Scratch scratch;
  testing::Outcome last;

 private:
  std::mt19937 random_{2024};
};

std::string random_table(Race& race, std::string_view neighborhood, int cells, std::string_view symmetry) {
  std::string text = formatted(
      "@RULE Random\n@TABLE\nn_states:3\nneighborhood:{}\nsymmetries:{}\n"
      "var p={{2,1}}\nvar q={{0,p}}\n",
      neighborhood, symmetry);
  // Golly expands `permute` to every order of distinct sets, so the sets are few.
  for (int cell = 0; cell < cells; ++cell)
    text += formatted("var any{0}={{0,1,2}}\nvar low{0}={{0,1}}\n", cell);
  for (int line = 0; line < 12; ++line) {
    std::vector<std::string> entries;
    for (int cell = 0; cell < cells; ++cell) {
      const std::string choices[] = {
          "0", "1", "2", "p", "q", formatted("low{}", cell), formatted("any{}", cell)};
      entries.push_back(choices[std::min(race.below(cells + 4), 6)]);
    }
    entries[race.below(cells)] = "p";  // So that empty space stays empty.
    text += formatted("{},{}\n", joined(entries, ","), line % 2 ? "p" : std::to_string(race.below(3)));
  }
  return text;
}

}  // namespace

TEST_CASE_METHOD(Race, "Life-like and Generations rules agree with bgolly") {
  for (const auto& [suffix, counts] : {std::pair("", "12345678"), {"V", "1234"}, {"H", "123456"}}) {
    for (int round = 0; round < 3; ++round) {
      const std::string births = some_of(counts);
      const std::string survivals = some_of("0") + some_of(counts);
      const int states = 3 + below(round == 0 ? 254 : 4);
      check_rule("QuickLife", formatted("B{}/S{}{}{}", births, survivals, suffix, grid()));
      check_rule("Generations", formatted("{}/{}/{}{}{}", survivals, births, states, suffix, grid()), states);
    }
  }
}

TEST_CASE_METHOD(Race, "B0 rules agree with bgolly in both phases") {
  for (const int generation : {0, 7}) {
    std::vector<std::string> rules = {formatted("B0{}/S{}{}", shapes(), shapes(), grid()),
                                      formatted("B0{}/S{}8{}", shapes(), shapes(), grid()), "B013568/S01",
                                      "MAPw+Qg9A" + grid(), "MAPw+Qg9Q" + grid()};
    for (const std::string_view ending : {"", "8", "V", "4V", "H", "6H"})
      rules.push_back(formatted("B0{}/S{}{}{}", some_of("1234"), some_of("0123"), ending, grid()));
    for (const std::string& rule : rules) {
      INFO(rule << " from generation " << generation);
      check("QuickLife", soup(rule, 2, generation), 3);
    }
  }
  check_rule("Larger than Life", "R2,C0,M1,S9..14,B0..11,NM:T25,22", 2, 3);
}

TEST_CASE_METHOD(Race, "plaintext keeps the phase of a B0 rule") {
  const std::string start = soup("B013/S23:T25,22", 2), half_way = scratch.path("half.cells");
  REQUIRE(testing::gcac({"run", start, "--backend", "interp", "--steps", "1", "-o", half_way}).status == 0);
  CHECK(shape_of(ours({half_way}, 3)) == shape_of(bgolly("QuickLife", start, 4)));
}

TEST_CASE_METHOD(Race, "every way to join a grid's edges agrees with bgolly") {
  for (const std::string edges :
       {"T24+5,18", "T25,19-22", "K24*,19", "K24,18", "K24*+1,19", "K25,18*-3", "K25*+1,18", "C24,19", "S24"})
    check_rule("QuickLife", "B2-a3/S12:" + edges, 2, 9);
  check_rule("QuickLife", "B013/S23H:C24,18", 2, 5);
  check_rule("QuickLife", "W110:K24,18*");
  check_rule("Generations", "345/2/4:S24", 4, 6);
  check_rule("JvN", "Hutton32:K24*,18", 32, 2);
  for (const std::string name : {"LifeHistory", "WireWorld"}) {
    scratch.write(name + ".rule", read_text(formatted("{}Rules/{}.rule", golly_folder, name), 1 << 20));
    check_rule("RuleLoader", name + ":T24-7,18", 4);
  }

  const std::string bottle = soup("B3/S23:K24*,18", 2);
  const std::string interpreted = shape_of(ours({bottle}, 9));
  CHECK(last.err.find("boundary") == last.err.npos);
  REQUIRE(testing::gcac({"run", bottle, "--backend", "cpu", "--steps", "9", "-o", scratch.path("cpu.rle")})
              .status == 0);
  CHECK(shape_of(scratch.path("cpu.rle")) == interpreted);
  ours({bottle, "--size", "30x20"}, 0);
  CHECK(contains(scratch.read("ours.rle"), "rule = B3/S23:K30*,20\n"));
  ours({bottle, "--boundary", "fixed"}, 0);
  CHECK(contains(scratch.read("ours.rle"), "rule = B3/S23:P24,18\n"));
  CHECK(contains(last.err, "was made for a Klein bottle"));
}

TEST_CASE_METHOD(Race, "von Neumann's rule and its two successors agree with bgolly") {
  for (const std::string rule : {"JvN29", "Nobili32", "Hutton32"}) {
    INFO(rule);
    const std::string start = scratch.path("start.rle");
    REQUIRE(testing::gcac(
                {"run", "--rule", rule + ":T150,150", "--backend", "interp", "--steps", "0", "-o", start})
                .status == 0);
    check("JvN", start, 1);
  }
}

TEST_CASE_METHOD(Race, "History agrees with Golly's table for Life, and Super includes it") {
  scratch.write("LifeHistory.rule", read_text(golly_folder + "Rules/LifeHistory.rule", 1 << 20));
  const std::string start = soup("LifeHistory:T25,22", 7);
  check("RuleLoader", start, 4, {"--rule", "B3/S23History"});
  CHECK(shape_of(ours({start, "--rule", "LifeSuper"}, 4)) == shape_of(bgolly("RuleLoader", start, 4)));
}

TEST_CASE_METHOD(Race, "a pattern lies where Golly puts it, whatever its header claims") {
  for (const std::string head : {"x = 0, y = 0, rule = B3/S23:P8,8", "x = 1, y = 7, rule = B3/S23:P8,8",
                                 "x = 9, y = 3, rule = B3/S23:K8*,8", "x = 3, y = 3\n#r B3/S23:P7,8"}) {
    INFO(head);
    check("QuickLife", scratch.write("start.rle", head + "\nb2o$2o$bo!\n"), 5);
  }
}

TEST_CASE_METHOD(Race, "MCell's files agree with bgolly") {
  const std::string cells = "#L .2A.B$2AC$.A\n#L 2.A$A.3A\n";
  for (const auto& [algorithm, head] :
       {std::pair("QuickLife", "#GAME Life\n#RULE 23/36\n#BOARD 8x7\n#WRAP 0\n"),
        {"Generations", "#GAME Generations\n#RULE 345/2/3\n#BOARD 9x8\n#WRAP 0\n"},
        {"Larger than Life",
         "#GAME Larger than Life\n#RULE R2,C0,M1,S4..9,B5..6,NM\n#BOARD 9x9\n#WRAP 1\n"}}) {
    INFO(head);
    check(algorithm, scratch.write("start.mcl", formatted("#MCell 4.20\n{}{}", head, cells)), 5);
  }
}

TEST_CASE_METHOD(Race, "isotropic rules and maps agree with bgolly") {
  for (int round = 0; round < 8; ++round)
    check_rule("QuickLife", formatted("B{}/S{}{}", shapes(), shapes(), grid()));
  for (int round = 0; round < 2; ++round)
    check_rule("Generations", formatted("{}/{}/4{}", shapes(), shapes(), grid()), 4);
  for (const int length : {86, 22, 6}) {
    std::string rule = "MAPR";
    for (int digit = 1; digit < length; ++digit) rule += "AQgw+/9kZ3"[below(digit + 1 < length ? 10 : 4)];
    check_rule("QuickLife", rule + grid());
    check_rule("Generations", rule + "/3" + grid(), 3);
  }
}

TEST_CASE_METHOD(Race, "Larger than Life agrees with bgolly") {
  for (int round = 0; round < 9; ++round) {
    const int range = 2 + below(3);
    const int typical = (round % 3 == 1 ? 1 : 2) * range * range * 2 / 3;
    const int states = round < 6 ? 0 : 4;
    check_rule(
        "Larger than Life",
        formatted("R{},C{},M{},S{}..{},B{}..{},N{}{}", range, states, below(2), typical - below(3),
                  typical + below(8), typical - below(2), typical + below(4), "MNC"[round % 3], grid()),
        std::max(states, 2), 2);
  }
}

TEST_CASE_METHOD(Race, "so do its running sums, at a wide range") {
  for (const std::string rule :
       {"R30,C0,M1,S1800..1900,B1820..1880,NM:T150,131", "R30,C3,M0,S500..950,B600..930,NN:P150,131",
        "R30,C0,M1,S1400..1500,B1420..1480,NC:T150,131"}) {
    INFO(rule);
    const std::string start = scratch.path("start.rle"), end = scratch.path("end.rle");
    REQUIRE(testing::gcac({"run", "--rule", rule, "--backend", "cpu", "--steps", "0", "-o", start}).status ==
            0);
    const auto outcome = testing::gcac({"run", start, "--backend", "cpu", "--steps", "1", "-o", end});
    CHECK_FALSE(outcome.out.ends_with(",0\n"));
    CHECK(shape_of(end) == shape_of(bgolly("Larger than Life", start, 1)));
  }
}

TEST_CASE_METHOD(Race, "Wolfram's rules agree with bgolly") {
  for (int round = 0; round < 4; ++round)
    check_rule("QuickLife", formatted("W{}{}", 2 * below(128), grid()), 2, 2);
}

TEST_CASE_METHOD(Race, "rule tables of every symmetry agree with bgolly") {
  const auto check_table = [&](std::string_view neighborhood, int cells,
                               const std::vector<std::string>& symmetries) {
    for (const std::string& symmetry : symmetries) {
      const std::string table = random_table(*this, neighborhood, cells, symmetry);
      INFO(table);
      scratch.write("Random.rule", table);
      check_rule("RuleLoader", "Random" + grid(), 3, 2);
    }
  };
  check_table("vonNeumann", 5, {"none", "rotate4", "rotate4reflect", "reflect_horizontal", "permute"});
  check_table(
      "Moore", 9,
      {"none", "rotate4", "rotate8", "rotate4reflect", "rotate8reflect", "reflect_horizontal", "permute"});
  check_table("hexagonal", 7, {"none", "rotate2", "rotate3", "rotate6", "rotate6reflect", "permute"});
  check_table("oneDimensional", 3, {"none", "reflect", "permute"});
}

TEST_CASE_METHOD(Race, "the last symmetry of a table holds for all of it") {
  scratch.write("Random.rule", random_table(*this, "vonNeumann", 5, "none") + "symmetries:rotate4\n");
  check_rule("RuleLoader", "Random" + grid(), 3, 2);
}

TEST_CASE_METHOD(Race, "a table of many states is kept compactly") {
  std::string all = "0";
  for (int state = 1; state < 256; ++state) all += formatted(",{}", state);
  std::string table = "@RULE Wide\n@TABLE\nn_states:256\nneighborhood:vonNeumann\nsymmetries:rotate4\n";
  for (const char name : {'a', 'b', 'c'}) table += formatted("var {}={{{}}}\n", name, all);
  scratch.write("Wide.rule", table + "a,1,0,b,c,7\na,2,1,b,c,0\n");
  CHECK(
      contains(testing::gcac({"emit", scratch.path("Wide.rule"), "--target", "rule"}).out, "north_column["));
  check_rule("RuleLoader", "Wide" + grid(), 5, 2);
}

TEST_CASE_METHOD(Race, "Golly's own rule files agree with bgolly") {
  for (const auto& [name, states] :
       {std::pair("LifeHistory", 7), {"Langtons-Ant", 10}, {"LifeOnTheEdge", 4}}) {
    scratch.write(formatted("{}.rule", name),
                  read_text(formatted("{}Rules/{}.rule", golly_folder, name), 1 << 20));
    check_rule("RuleLoader", name + grid(), states);
  }
}

TEST_CASE_METHOD(Race, "Langton's loop makes a copy of itself") {
  const std::string loop = golly_folder + "Patterns/Loops/Langtons-Loops.rle";
  ours({golly_folder + "Rules/Langtons-Loops.rule", "--input", loop, "--size", "44x20", "--every", "151"},
       151);
  CHECK(last.out == "generation,population\n0,86\n151,171\n");
}

TEST_CASE_METHOD(Race, "the shipped programs save RLE that Golly goes on with") {
  check("QuickLife", soup("B3/S23:T25,22", 2), 5, {"life", "--input"});
  const std::string wires = soup("WireWorld:T25,22", 4);
  const std::vector<std::string> programs[] = {{"wireworld", "--boundary", "wrap", "--input", wires},
                                               {wires}};
  std::vector<std::string> saved;
  for (const auto& program : programs)
    saved.push_back(scratch.write(formatted("{}.rle", saved.size()), read_text(ours(program, 5), 1 << 20)));
  scratch.write("WireWorld.rule", read_text(golly_folder + "Rules/WireWorld.rule", 1 << 20));
  for (const std::string& path : saved)
    CHECK(shape_of(bgolly("RuleLoader", path, 2, "resumed.rle")) == shape_of(bgolly("RuleLoader", wires, 7)));
}

TEST_CASE_METHOD(Race, "a macrocell file lies where Golly has it") {
  check("HashLife", bgolly("HashLife", soup("B3/S23:P27,23", 2), 0, "start.mc.gz"), 6);
  check("Generations", bgolly("Generations", soup("345/2/4:P26,24", 4), 0, "start.mc"), 6);
}

TEST_CASE_METHOD(Race, "--rule takes the place of a pattern's rule, and its states must exist") {
  const std::string start = soup("B3/S23:T25,22", 2);
  ours({start, "--rule", "23/36"}, 1);
  CHECK(contains(scratch.read("ours.rle"), "rule = B36/S23:T25,22"));
  const auto outcome = testing::gcac({"run", scratch.write("late.rle", "x = 1, y = 1, rule = /2/3\nC!")});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "state 3"));
}
