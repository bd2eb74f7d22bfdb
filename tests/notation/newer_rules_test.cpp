// Rules that Golly has from version 4 on, so that the bgolly of the other tests cannot judge them. The
// expected cells follow from the definitions in its manual.

#include "runtime/support/words.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;

namespace {

// The grid after some steps, with a slash between rows, a dot for state 0 and a letter for any other.
std::string grid_after(const std::string& rule, const std::string& cells, int width, int height,
                       int steps = 1) {
  const testing::Scratch scratch;
  const std::string start = scratch.write(
      "start.rle", formatted("x = {0}, y = {1}, rule = {2}:P{0},{1}\n{3}!\n", width, height, rule, cells));
  const auto outcome = testing::gcac(
      {"run", start, "--backend", "interp", "--steps", std::to_string(steps), "-o", scratch.path("end.csv")});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  std::vector<std::string> rows;
  for (const std::string& line : nonempty_parts(scratch.read("end.csv"), '\n')) {
    rows.emplace_back();
    for (const std::string& state : split(line, ','))
      rows.back() += state == "0" ? '.' : char('@' + std::stoi(state));
  }
  return joined(rows, "/");
}

// The cells that count `n` around one live cell: its neighbourhood, turned by half a circle.
std::string counting(int n, const std::string& neighbourhood) {
  return grid_after(formatted("R2,C2,S,B{},N{}", n, neighbourhood), "2$2.A", 5, 5);
}

// The middle cell after a step of Super, where Y stands for state 25.
char middle_after(const std::string& above, char middle) {
  return grid_after("B3/S23Super", replaced(formatted("{}$.{}", above, middle), "Y", "pA"), 3, 2)[5];
}

}  // namespace

TEST_CASE("each neighbourhood of Larger than Life has its shape") {
  const std::pair<std::string, std::string> pictures[] = {
      {"2", "..A../.AAA./AA.AA/.AAA./..A.."},      {"B", ".A.A./A.A.A/.A.A./A.A.A/.A.A."},
      {"D", "A.A.A/.A.A./A...A/.A.A./A.A.A"},      {"+", "..A../..A../AA.AA/..A../..A.."},
      {"X", "A...A/.A.A./...../.A.A./A...A"},      {"*", "A.A.A/.AAA./AA.AA/.AAA./A.A.A"},
      {"#", ".A.A./AAAAA/.A.A./AAAAA/.A.A."},      {"H", "AAA../AAAA./AA.AA/.AAAA/..AAA"},
      {"A", "A.A../.AA../AA.AA/..AA./..A.A"},      {"3", "A..../.A.../...AA/..A../..A.."},
      {"@C01000", "...../...../...A./...../...AA"}};
  for (const auto& [neighbourhood, picture] : pictures) CHECK(counting(1, neighbourhood) == picture);
  CHECK(counting(2, "G") == ".A.A./A...A/...../A...A/.A.A.");
  CHECK(counting(6, "G") == "...../..A../.A.A./..A../.....");
  CHECK(grid_after("R2,C2,S9,B,NG", "A", 1, 1) == "A");
}

TEST_CASE("weights may be negative, of two digits, of the cell itself, and of states") {
  CHECK(grid_after("R1,C2,S,B2,NW120000000", "$.A", 3, 3) == ".../.../.A.");
  CHECK(grid_after("R1,C2,S,B2,NW000309000", "A.A.", 4, 1) == ".A..");
  CHECK(grid_after("R1,C2,S17,B,NW000000001281000000H", "3A", 3, 1) == "AA.");
  CHECK(grid_after("R1,C3,S,B11,NW000101000,01A", "A.B.B", 5, 1) == "BA...");
}

TEST_CASE("Larger than Life hides the background of a B0 rule as the nearest neighbours' rules do") {
  const std::string cells = "$2.2A$.2A$2.A";
  for (const auto& [wide, near] :
       {std::pair("R1,C2,S2-3,B0-1,3", "B013/S23"), {"R1,C2,S2,8,B0,3,N@FF", "B03/S28"}})
    for (const int steps : {1, 2})
      CHECK(grid_after(wide, cells, 6, 5, steps) == grid_after(near, cells, 6, 5, steps));
}

TEST_CASE("History marks the cells of any rule") {
  CHECK(grid_after("B2/SHistory", "$.AC.D", 5, 3) == ".AA../.BD.D/.AA..");
  CHECK(grid_after("B1/S0VHistory", "DEF.A", 5, 1) == "CDFAA");
  CHECK(grid_after("B0123478/S01234678History", "$3A", 3, 3) == ".A./BAB/.A.");
}

TEST_CASE("Super passes states on, and its labels change") {
  const std::tuple<std::string, char, char> steps[] = {
      {"III", '.', 'I'}, {"YYY", 'B', 'Y'}, {"IKK", '.', 'A'}, {"OQQ", '.', 'M'}, {"GGG", '.', 'M'},
      {"COO", '.', 'O'}, {"CII", '.', 'A'}, {"GKK", '.', 'K'}, {"GOO", '.', 'M'}, {"AOO", '.', 'A'},
      {"OOO", 'D', 'C'}, {"AAA", 'H', 'G'}, {"AAA", 'F', 'F'}, {"AA.", 'Q', 'Q'}, {"...", 'I', 'J'},
      {"...", 'G', 'H'}, {"...", 'E', 'D'}, {"...", 'M', '.'}, {"AAF", 'K', 'L'}, {"F..", 'H', '.'},
      {"...", 'N', '.'}, {"N..", 'P', 'N'}, {"B..", 'P', 'P'}, {"V..", 'R', 'V'}, {"R..", 'T', 'R'},
      {"T..", 'V', 'T'}, {"T..", 'R', 'R'}, {"A..", 'X', 'R'}, {"T..", 'X', 'X'}};
  for (const auto& [above, middle, next] : steps) {
    INFO(above << " above " << middle);
    CHECK(middle_after(above, middle) == next);
  }
}
