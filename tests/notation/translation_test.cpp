#include "compiler/notation/notation.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using testing::contains;

namespace {

notation::Translation translated(std::string_view rule, bool on_plane = false) {
  return notation::translate_rule(rule, {.place = "here", .on_plane = on_plane});
}

void check_refusal(const std::function<void()>& work, std::string_view message) {
  const std::string report = testing::error_of(work);
  INFO(report);
  CHECK(contains(report, message));
}

}  // namespace

TEST_CASE("every usual spelling of a rule gives Golly's own") {
  const std::vector<std::vector<std::string>> spellings = {
      {"B3/S23", "b3s23", "S23/B3", "s32b3", "23/3", "B3_S23", "B3/23", " B3 / S23 ", "23/3/2", "LIFE",
       ":T9,9"},
      {"B234/S", "B234", "/234"},
      {"B2/S34H", "34/2h", "b2s34h"},
      {"345/2/4", "B2/S345/C4", "B2/S345/4", "b2/s345/g4", "g4b2s345"},
      {"3/12/5V", "B12/S3/C5V", "B12/S3V/C5"},
      {"B2-a/S12", "B2cekin/S12", "b2-A/s1ce2"},
      {"B4aceikny/S", "B4-qjrtwz/S"},
      {"R5,C0,M1,S34..58,B34..45,NM", "5,34,45,34,58", "r5, c2, m1, s34..58, b34..45, nm"},
      {"R5,C0,M0,S33..57,B34..45,NM", "R5,C2,S33-57,B34-45"},
      {"R2,C3,S,B2,4-6,NN", "R2,C3,S,B2,4,5-6,NN"},
      {"MAPARYXfg/3", "MAPARYXfg==/3"},
      {"WireWorld", "wireworld"},
      {"B3678/S34678", "Day & Night", "DayAndNight"},
      {"B36/S23History", "23/36history", "HighLifeHistory"},
      {"LifeSuper", "B3/S23Super"},
      {"Nobili32", "JvN-32", "nobili32"},
      {"R2,C2,S2-3,B3,N+", "R2,C0,M1,S3..4,B3..3,N+"},
      {"R1,C3,S2,B3,NW111101111,0A1", "r1,c3,s2,b3,nw111101111,0a1"},
      {"R2,C2,S2-3,B0-3,NM", "R2,C0,S2-3,B0-3:T9,9"},
  };
  for (const auto& same : spellings)
    for (const std::string& spelling : same) CHECK(translated(spelling).rule == same[0]);
}

TEST_CASE("a translation reads as if it were written by hand") {
  CHECK(contains(translated("B36/S23").text,
                 "    let n = count(c in moore: c.alive);\n    alive <= alive ? n in 2..3 : n in [3, 6];\n"));
  CHECK(contains(translated("345/2/4").text, "state: u2;"));
  CHECK(contains(translated("B3/S23:P30,20").text, "width = 30;\nparameter height = 20;"));
}

TEST_CASE("the boundary follows the rule's grid") {
  CHECK(contains(translated("B3/S23").text, "boundary wrap of"));
  CHECK(contains(translated("B3/S23", true).text, "boundary fixed of"));
  CHECK(contains(translated("B03/S23", true).text, "boundary fixed of"));
  CHECK(contains(translated("23/03/4", true).text, "boundary wrap of"));
  CHECK(contains(translated("B3/S23:T0,68", true).text, "boundary fixed, wrap of"));
}

TEST_CASE("what is not supported is refused by name") {
  const std::pair<std::string, std::string> faults[] = {
      {"R2,C2,S2,B3:K40*,20", "not on a Klein bottle"},
      {"B3/S23Investigator", "'investigator'"},
      {"345/2/4History", "two states"},
      {"B03/S23Super", "B0 only if"},
      {"W30History", "births and survivals"},
      {"B4/S345L", "triangular"},
      {"B2o/S2mH", "hexagonal"},
      {"B9/S", "from 0 to 8"},
      {"B5/SV", "from 0 to 4"},
      {"B1a/S", "'a' is not a shape of 1"},
      {"B3/B3", "twice"},
      {"23", "unclear"},
      {"1/2/3/4", "unclear"},
      {"1/2/257", "from 2 to 256"},
      {"R2,C2,S2,B3,NL", "triangular"},
      {"R2,C2,S2,B3,NQ", "one of M N C"},
      {"R2,C2,S2,B3,N@ff", "6 hexadecimal digits"},
      {"R1,C2,S2,B3,N@f`", "'`' is not a hexadecimal digit"},
      {"R1,C2,S2,B3,NW1111", "9 or 18"},
      {"R1,C3,S2,B3,NW111101111,01", "3 weights"},
      {"R51,C2,S2,B3,NG", "from 1 to 50"},
      {"R501,C2,S2,B3", "from 1 to 500"},
      {"R1,C2,S2-10,B3", "to 9"},
      {"W31", "odd"},
      {"MAPabc", "base 64"},
      {"Unheard\nof", "'Unheard\\x0Aof' is not known"},
  };
  for (const auto& [rule, message] : faults) check_refusal([&rule = rule] { translated(rule); }, message);
}

TEST_CASE("a faulty rule file is refused at its line") {
  const std::string head = "@RULE R\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n";
  const std::pair<std::string, std::string> faults[] = {
      {"@RULE a*/b\n", "r:1: error: @RULE must be followed by a name"},
      {"@RULE R\n@COLORS\n", "no @TABLE or @TREE"},
      {"@RULE R\n@TABLE\nneighborhood:Margolus\n",
       "r:3: error: the neighborhood 'Margolus' is not supported"},
      {"@RULE R\n@TABLE\nn_states:3\n000001\n", "must begin with n_states"},
      {head + "symmetries:rotate8\n", "'rotate8' is not supported"},
      {head + "000011\nn_states:4\n", "r:7: error: n_states must be settled before"},
      {head + "0,1,2\n", "r:6: error: a transition needs 6 entries"},
      {head + "000003\n", "r:6: error: a state must be"},
      {head + "0,0,0,0,a,1\n", "r:6: error: 'a' is not a state"},
      {head + "var a={1,2}\n0,0,0,0,0,a\n", "r:7: error: the result 'a'"},
      {"@RULE R\n@TREE\nnum_states=2\nnum_neighbors=4\nnum_nodes=2\n1 0 1\n3 0 0\n",
       "r:7: error: node 0 is not of depth 2"},
  };
  for (const auto& [text, message] : faults)
    check_refusal([&text = text] { notation::translate_rule_file(text, {.place = "r"}); }, message);
}

TEST_CASE("a rule file's colours become a view") {
  const std::string text =
      "@RULE R\n@COLORS\n0 0 255 255 0 0 blue to red\n0 1 2 3\n9 9 9 9\n"
      "@TABLE\nn_states:4\nneighborhood:Moore\nsymmetries:none\n";
  CHECK(contains(notation::translate_rule_file(text, {}).text, "0x010203, 0x0000FF, 0x7F0080, 0xFF0000\n]"));
  CHECK(notation::is_rule_file(text));
  CHECK_FALSE(notation::is_rule_file("/*\n@RULE R\n*/\nprogram p;"));
}
