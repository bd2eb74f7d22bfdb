#include <random>

#include "runtime/patterns/placement.hpp"
#include "runtime/patterns/writer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using namespace gcac::patterns;
using testing::contains;
using testing::error_of;

namespace {

std::vector<std::uint8_t> cells_of(const Pattern& pattern, Point grid) {
  std::vector<std::uint8_t> cells;
  visit_rows(pattern, grid, [&](std::int64_t y, std::span<const std::uint8_t> rows) {
    REQUIRE(y * grid[0] == std::ssize(cells));
    cells.insert(cells.end(), rows.begin(), rows.end());
  });
  return cells;
}

// The rows, between slashes.
std::string drawn(const std::string& text, Point grid, const std::string& name = "p.rle") {
  std::string picture;
  int column = 0;
  for (const int cell : cells_of(parse_pattern(text, name), grid)) {
    if (column > 0 && column % grid[0] == 0) picture += '/';
    picture += cell == 0 ? '.' : char('0' + cell);
    ++column;
  }
  return picture;
}

std::string saved(decltype(write_rle) write, Heading heading, const std::vector<std::uint8_t>& cells) {
  const testing::Scratch scratch;
  OutputFile file(scratch.path("saved"));
  heading.corner = {-(heading.size[0] / 2), -(heading.size[1] / 2)};
  write(file, heading, [&](const RunVisitor& visitor) {
    for (std::int64_t n = 0; n < std::ssize(cells); ++n)
      if (cells[n] != 0) visitor({n % heading.size[0], n / heading.size[0], 1, cells[n]});
  });
  file.commit();
  return scratch.read("saved");
}

const std::string glider = ".1./..1/111";

}  // namespace

TEST_CASE("every format gives the same glider, however it was saved") {
  const std::pair<std::string, std::string> files[] = {
      {"p.rle", "#N Glider\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"},
      {"p.rle", "\xEF\xBB\xBFX=3,Y=3,RULE=b3/s23\r\n\r\n bob$\r\n2bo $3\r\no!\r\nFound in 1969."},
      {"p.rle", "My glider!\n\nx = 0, y = 0\n.A$\n#C between\n2.x$3z"},
      {"p.rle", "bo$2bo$3o!"},
      {"p.rle", ".O.\n..O\nOOO\n"},
      {"p.rle", "bo$2bo$3o!\nA blinker:\nx = 3, y = 1\n3o!"},
      {"p.rle", "x = 3, y = 3\nbo$2bo$3o\n@RULE Mine\n"},
      {"p.mcl", "A glider\r\n#MCell 4.20\r\n#GAME Life\r\n#D 3A\r\n#l .A$2\r\n\r\n#L .aB$C2A\r\n"},
      {"p.cells", "!Name: Glider\r!\r\r.O\r..O\rOOO\r\r"},
      {"p.cells", " *  \n  *\n***"},
      {"p.lif", "#Life 1.05\n#D Two blocks\n#N\n#P -1 1\n***\n#P 0 -1\n*\n.*\n\x1A"},
      {"p.lif", "Glider\n#life 1.06\n1002 -40\n1001\t-42\n\n1001 -40\n1002,-41\n1000 -40\n1000 -40\n"},
      {"p.mc", "[M2] (golly 2.0)\n#R B3/S23\n$$$$$$$.......*$\n*$*$\n$......**$\n4 1 0 3 2\n"},
      {"p.mc", "[M2]\n1 0 1 0 0\n1 0 0 1 0\n1 1 1 0 0\n1 1 0 0 0\n2 1 2 3 4\n"},
  };
  for (const auto& [name, text] : files) {
    INFO(text);
    CHECK(drawn(text, {3, 3}, name) == glider);
  }
}

TEST_CASE("each format gives its rule") {
  const auto rule = [](const std::string& text) { return parse_pattern(text, "p.rle").rule; };
  CHECK(rule("x = 1, y = 1, rule = R5,C2,S33-57,B34-45:T40,30,\no!") == "R5,C2,S33-57,B34-45:T40,30");
  CHECK(rule("#r 23/36\n#R 5 5\nx = 1, y = 1\no!") == "23/36");
  CHECK(rule("#Life 1.05\n#R 125/36\n#P\n*") == "125/36");
  CHECK(rule("[M2]\n#R WireWorld\n1 3 0 0 0") == "WireWorld");
  CHECK(rule("!Rule: B36/S23\nO") == "B36/S23");
  CHECK(rule("x = 1, y = 1\n#r B2/S\no!") == "B2/S");
  CHECK(rule("#MCell 4\n#GAME Rules table\n#RULE 1,0\n#GOLLY WireWorld\n#BOARD 9x8\n#WRAP 1") ==
        "WireWorld:T9,8");
  CHECK(rule("x = 1, y = 1\no!\n#r B2/S").empty());
}

TEST_CASE("the parity of a recorded generation is read, however long the number") {
  CHECK(parse_pattern("#CXRLE Pos=0,0 Gen=123456789012345678901234567\no!", "p.rle").is_odd_generation);
  CHECK_FALSE(parse_pattern("#CXRLE Gen=1234 Pos=1,1\no!", "p.rle").is_odd_generation);
  CHECK(parse_pattern("[M2]\n#G 13\n1 1 0 0 0", "p.mc").is_odd_generation);
}

TEST_CASE("a pattern is told from a program, a rule file and a table by its text") {
  for (const char* text : {"My glider\n\nbo$2bo$3o!", "x = 1, y = 1\nA!", ".A$2.A$3A!", "#Life 1.06\n1 2"})
    CHECK(is_pattern_text(text));
  for (const char* text :
       {"/*\nbo$2bo$3o!\n*/ program p;", "@RULE R\nx = 1, y = 1\no!", "x = 3, y = 1\n1 2 3", "US$\n5$\n", ""})
    CHECK_FALSE(is_pattern_text(text));
}

TEST_CASE("a gzipped pattern is read, and a cut one is refused") {
  const testing::Scratch scratch;
  REQUIRE(testing::execute({"gzip", scratch.write("p.rle", "x = 3, y = 3\nbo$2bo$3o!\n")}).status == 0);
  const std::string packed = scratch.read("p.rle.gz");
  CHECK(is_pattern_file("P.RLE.GZ"));
  CHECK_FALSE(is_pattern_file("p.npy.gz"));
  CHECK(drawn(packed, {3, 3}, "p.rle.gz") == glider);
  CHECK(contains(error_of([&] { parse_pattern(packed.substr(0, packed.size() - 3), "p.gz"); }), "cut short"));
}

TEST_CASE("a faulty pattern is refused at its line") {
  const std::pair<std::string, std::string> faults[] = {
      {"", "p.rle: error: the file holds no pattern"},
      {"x = 3, y = 1\n18446744073709551619o!", "p.rle:2: error: a run count is too large"},
      {"x = 3, y = 1\n\n0o!", "p.rle:3: error: a run count is 0"},
      {"x = 3, y = 1\no?o!", "p.rle:2: error: '?' is not a cell"},
      {"x = 3, y = 1\no12", "p.rle:2: error: the pattern ends after the count 12"},
      {"x = 3, y = 1\nyP!", "p.rle:2: error: state 256"},
      {"x = -3, y = 1\no!", "p.rle:1: error: x must be a number"},
      {"x = 3, y = 1, rule = B3/S23 3o!", "p.rle:1: error: the header must read"},
      {"#Life 1.06\n1 2 3", "p.rle:2: error: expected two coordinates"},
      {"#Life 1.05\n.*-", "p.rle:2: error: '-' is not a cell"},
      {"[M2]\n*$\n4 2 0 0 0", "p.rle:3: error: an earlier node"},
      {"[M2]\n*$\n5 1 0 0 0", "p.rle:3: error: node 1 is not a quarter"},
      {"[M2]\n.........*$", "p.rle:2: error: a leaf must be"},
      {"#MCell 4.00\n#GAME Margolus\n#L A", "p.rle:2: error: MCell's game 'Margolus' is not supported"},
      {"#MCell 4.00\n#BOARD 60\n#L A", "p.rle:2: error: a board is written"},
      {"#MCell 4.00\n#L A?", "p.rle:2: error: '?' is not a cell in an MCell file"},
  };
  for (const auto& [text, message] : faults) {
    const std::string report = error_of([&text = text] { parse_pattern(text, "p.rle"); });
    INFO(report);
    CHECK(contains(report, message));
  }
}

TEST_CASE("a pattern is centred, or lies where Golly puts it in its own grid") {
  CHECK(drawn("x = 2, y = 1\nAB!", {5, 3}) == "...../.12../.....");
  CHECK(drawn("x = 3, y = 1\no!", {5, 1}) == ".1...");
  CHECK(drawn("x = 90, y = 1\n80bo!", {5, 1}) == "..1..");
  const std::string positioned = "#CXRLE Pos=-2,0 Gen=7\nx = 1, y = 1, rule = B3/S23:T5,2\no!";
  CHECK(drawn(positioned, {5, 2}) == "...../1....");
  CHECK(drawn(positioned, {3, 1}) == ".1.");
}

TEST_CASE("a pattern that does not fit is never cut") {
  CHECK(contains(error_of([] { drawn("4o!", {3, 3}); }), "4x1 cells and does not fit the grid of 3x3"));
  CHECK(contains(error_of([] {
                   drawn("#CXRLE Pos=1,0\nx = 2, y = 1, rule = Life:P3,3\n2o!", {3, 3});
                 }),
                 "outside its own grid"));
  // 2^118 live cells, which must be refused without being visited.
  std::string vast = "[M2]\n1 1 1 1 1\n";
  for (int level = 2; level < 60; ++level) vast += formatted("{0} {1} {1} {1} {1}\n", level, level - 1);
  CHECK(contains(error_of([&] { drawn(vast, {9, 9}); }), "does not fit"));
}

TEST_CASE("the grid after a rule is read") {
  const Topology torus = topology_of("B3/S23:t30", "p");
  CHECK((torus.wraps() && torus.size == Point{30, 30} && !torus.has_seams()));
  CHECK(topology_of("B3/S23:P0,20", "p").size == Point{0, 20});
  for (const auto& [given, canonical] : {std::pair(":k30*-5,20", ":K30*+1,20"),
                                         {":K31*+1,20", ":K31*,20"},
                                         {":K10,20", ":K10,20*"},
                                         {":T30,20-42", ":T30,20-2"},
                                         {":s9", ":S9"}})
    CHECK(topology_of(given, "p").suffix() == canonical);
  for (const auto& [grid, why] : {std::pair(":K4*,4*", "only one side"),
                                  {":T4*,4", "Klein bottle takes a *"},
                                  {":C0,4", "both of its sides"},
                                  {":T4+1,0", "both of its sides"},
                                  {":S4,5", "square"},
                                  {":T4+1,4+1", "only one side"},
                                  {":P4+1,4", "only a torus"},
                                  {":K4+1,4*", "twisted side"},
                                  {":K4*1,4", "write :T30,20"}})
    CHECK(contains(error_of([&grid = grid] { topology_of(grid, "p"); }), why));
  CHECK(contains(error_of([] { topology_of("B3/S23:T9999999999,1", "p"); }), "is not understood"));
  CHECK(contains(error_of([] { topology_of("B3/S23:T30+-5,20", "p"); }), "is not understood"));
}

TEST_CASE("saved RLE is as Golly writes it") {
  CHECK(saved(write_rle, {{3, 5}, false, "B3/S23:T3,5", "Note"},
              {0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0}) ==
        "#CXRLE Pos=-1,-2\n#C Note\nx = 3, y = 5, rule = B3/S23:T3,5\n$bo2$3o!\n");
  CHECK(contains(saved(write_rle, {{6, 1}, true, "", "Note"}, {0, 24, 25, 25, 255, 1}), "y = 1\n.X2pAyOA!"));
}

TEST_CASE("a saved grid of several blocks is loaded as it was") {
  const Point size = {3001, 1500};
  const bool multi_state = GENERATE(false, true);
  std::mt19937 random(1);
  std::vector<std::uint8_t> cells(size[0] * size[1]);
  for (int i = 0; i < 20'000; ++i) cells[random() % cells.size()] = multi_state ? random() % 256 : 1;
  const std::string text =
      saved(multi_state ? write_rle : write_plaintext, {size, multi_state, "", "Note"}, cells);
  const bool same = cells_of(parse_pattern(text, multi_state ? "p.rle" : "p.cells"), size) == cells;
  CHECK(same);
}
