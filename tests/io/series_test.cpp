// Columns by name, series, and tables of text.

#include "runtime/io/array.hpp"
#include "runtime/io/text_table.hpp"
#include "runtime/support/limits.hpp"
#include "runtime/support/words.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using namespace gcac::io;
using namespace gcac::testing;

namespace {

TableStyle style_of(const std::string& answers) {
  TableOptions options;
  for (const std::string& answer : nonempty_parts(answers, ' ')) options.add(answer);
  return options.of("a.csv");
}

// The values for a parameter `rain`, or the refusal.
std::string series_in(const std::string& table, const std::string& part = "",
                      const std::string& answers = "") {
  std::vector<std::string> values;
  const std::string refusal = error_of([&] {
    const auto reader = parse_array(
        table, "a.csv", {.table = style_of(answers), .names = {"rain"}, .is_series = true, .part = part});
    REQUIRE(reader->layout().shape.size() == 1);
    for (const double value : reader->read_all<double>()) values.push_back(formatted("{}", value));
  });
  return refusal == "no error" ? joined(values, " ") : refusal;
}

// Each record as "line:cell|cell", after the headings.
std::string records_in(const std::string& table, const std::vector<std::string>& expected = {}) {
  const Scratch scratch;
  std::string text;
  const std::string refusal = error_of([&] {
    const TextTable found = read_text_table(scratch.write("a.csv", table), {}, expected);
    text = joined(found.headings, "|");
    for (const TextTable::Record& record : found.records)
      text += formatted(" {}:{}", record.line, joined(record.cells, "|"));
  });
  return refusal == "no error" ? text : refusal;
}

}  // namespace

TEST_CASE("A series needs no choice where there is only one") {
  const std::string text = GENERATE(
      as<std::string>(), "0.5\n0\n12\n", "0.5,0,12\n", "0.5 0 12", "Rain in mm\n0.5\n0\n12\n\n\n",
      "My station\n\nmm\n\n0.5\n0\n12\n", "rain\n0,5\n0\n12\n", "rain,0.5,0,12\n", "jan,feb,mar\n0.5,0,12\n",
      "day,mm\n1,0.5\n2,0\n3,12\n", "1,0.5\n2,0\n3,12\n", "10 0.5\n20 0\n30 12\n", "1 0,5\n2 0\n3 12\n",
      "time (s),mm\n0,0.5\n7,0\n8,12\n", "2024-01-30,0.5\n2024-01-31,0\n2024-02-01,12\n",
      "20240130,0.5\n20240131,0\n20240201,12\n", "when,mm\nJan 1 2024,0.5\nJan 2 2024,0\nJan 3 2024,12\n",
      "who,mm\nann,0.5\nbob,0\ncy,12\n",
      "when,mm\n2024-01-01 06:00,0.5\n2024-01-01 07:00,0\n2024-01-01 08:00,12\n",
      "\xEF\xBB\xBFStation 7, Ulm;\r\n;\r\nTag;Regen, "
      "mm\r\n1.1.2024;0,5\r\n;\r\n2.1.2024;0\r\n3.1.2024;12\r\n",
      ",0\n0,0.5\n1,0\n2,12\n", "\"x\"\n\"1\" 0.5\n\"2\" 0\n\"3\" 12\n", "day\tmm\n1\t0.5\n2\t0\n3\t12\n",
      "day,wind,RAIN,sky\n1,NA,0.5,\"wet, cold\"\n2,,0,dry; warm\n3,7,12\n", "rain,day\n0.5,1\n0,2\n12,3\n",
      "Station,Ulm\nHeight,478\nday,rain\n1,0.5\n2,0\n3,12\n", ",day,mm\n,1,0.5\n,2,0\n,3,12\n",
      "day,mm,,\n1,0.5,,\n2,0,,\n3,12,,\n,,,\n");
  CAPTURE(text);
  CHECK(series_in(text) == "0.5 0 12");
}

TEST_CASE("A column is chosen by its heading") {
  const std::string table = "day,Wind: m/s,2024,rain,Rain\n1,5,6,7,8\n2,15,16,17,18\n";
  CHECK(series_in(table, "wind: m/s") == "5 15");
  CHECK(series_in(table, "2024") == "6 16");
  CHECK(series_in(table) == "7 17");
  CHECK(series_in(table, "Rain") == "8 18");
  CHECK(contains(series_in(table, "RAIN"), "2 columns are named \"RAIN\""));
  CHECK(contains(series_in("day,a,b\n1,2,3\n", "snow"), "no column \"snow\"; it has \"day\", \"a\", \"b\""));
  CHECK(contains(series_in("1,2\n3,4\n", "snow"), "has no headings"));
}

TEST_CASE("A series that is in doubt, or has a hole, is refused with the place") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"day,a,b\n1,2,3\n2,3,4\n", "\"day\", \"a\", \"b\", and none is \"rain\"; choose one, as a.csv:COLUMN"},
      {"heat,wet\n3,1\n9,2\n4,3\n", "a.csv:COLUMN"},
      {"mm\n0,5\n1,5\n7,5\n", "a.csv:2: error: the table has 2 columns"},
      {"day,rain\n1,2\n2,\n3,4\n", "a.csv:3: error: column 2 is empty"},
      {"day,rain\n1,2\n2\n3,4\n", "a.csv:3: error: column 2 is empty"},
      {"date,mm\n2024-01-01,NA\n2024-01-02,1\n", "a.csv:2: error: \"NA\" in column 2"},
      {"rain\n1\n\n3\n", "a.csv:3: error: this line is empty"},
      {"rain\n\"\"\n2\n3\n", "a.csv:2: error: this line is empty"},
      {"note,rain\n\"two\nlines\",1\nb,trace\n", "a.csv:4: error: \"trace\""},
      {"day,rain\n1,2\n2,0,5\n3,4\n", "a.csv:3: error: this row has cells in columns 1 to 3"},
      {"day,rain,note\n1,2,a\n2,3,\"b\n3,4,c\n", "a.csv:3: error: the quote in column 3 is not closed"},
      {"day,rain\n1,2\n2,3\nTotal,5\n", "a.csv:4: error: the last row is labelled \"Total\""},
      {"day;rain\n1;1.200\n2;3.400\n", "a.csv:2: error: the point"},
      {"day,rain\n1,2\n2,NaN\n", "a.csv:3: error: column 2 holds NaN"},
      {"mm\nabout 5\n1\n2\n", "a.csv:2: error: \"about 5\""},
      {"day,rain\n", "no rows"},
      {"", "empty"},
  }));
  CAPTURE(text, series_in(text));
  CHECK(contains(series_in(text), message));
}

TEST_CASE("--table settles a series") {
  CHECK(series_in("day,rain\n1,2\n2,NA\n3,\n", "", "empty=0") == "2 0 0");
  CHECK(series_in("rain\n1\n\n3\n", "", "empty=nan") == "1 nan 3");
  CHECK(series_in("rain\n1\n\n3\n", "", "empty=skip") == "1 3");
  CHECK(series_in("mm\n0,5\n1,5\n", "", "decimal=comma") == "0.5 1.5");
  CHECK(series_in("3,1\n9,2\n4,3\n", "", "index=yes") == "1 2 3");
}

TEST_CASE("A series keeps integers exact, and has a limit") {
  const Purpose series = {.values = Purpose::Values::Integers, .is_series = true};
  CHECK(parse_array("n\n9007199254740993\n", "a.csv", series)->read_all<std::int64_t>()[0] ==
        9007199254740993);
  std::string row = "P5 4194305 1 255\n";
  row.append(limits::array_elements + 1, 'a');
  CHECK(contains(error_of([&] { parse_array(row, "a.pgm", series); }), "the limit for a series is 4194304"));
  CHECK(parse_array("P2 1 3 9 4 5 6", "a.pgm", series)->read_all<int>() == std::vector{4, 5, 6});
  CHECK(
      contains(error_of([&] { parse_array("P2 2 2 9 1 2 3 4", "a.pgm", series); }), "one row or one column"));
}

TEST_CASE("FILE:PART gives way to a file of the whole name") {
  const Scratch scratch;
  const std::string path = scratch.write("a:b.csv", "n,c.csv\n1,2\n");
  CHECK(open_array(path + ":c.csv")->read_all<int>() == std::vector{2});
  scratch.write("a:b.csv:c.csv", "7\n");
  CHECK(open_array(path + ":c.csv")->read_all<int>() == std::vector{7});
  CHECK(
      contains(error_of([&] { open_array(scratch.write("a.pgm", "P2 1 1 9 4") + ":n"); }), "no part \"n\""));
}

TEST_CASE("A table of text keeps its headings and lines") {
  CHECK(records_in("rate,mood\n0.5,calm\n1e3,\"very \"\"wild\"\"\"\n") ==
        "rate|mood 2:0.5|calm 3:1e3|very \"wild\"");
  CHECK(records_in(
            "\xEF\xBB\xBFRuns of 3 May;;\r\n;;\r\nrate;on;mood\r\n0,5;TRUE;calm\r\n;;\r\n-2;FALSE\r\n") ==
        "rate|on|mood 4:0.5|true|calm 6:-2|false|");
  CHECK(records_in("mood;kind\ncalm;a\nwild;b\n") == "mood|kind 2:calm|a 3:wild|b");
  CHECK(records_in("My runs\nmood\ncalm\nwild\n", {"mood"}) == "mood 3:calm 4:wild");
  CHECK(records_in("rate\n0,5\n1,5\n", {"rate"}) == "rate 2:0.5 3:1.5");
  CHECK(records_in(",rate\n0,0.5\n1,2\n") == "|rate 2:0|0.5 3:1|2");
  CHECK(contains(records_in("1,2\n3,4\n"), "a.csv:1: error: the table needs a row of headings"));
  CHECK(contains(records_in("a,b\n1,2\n3,4,5\n"), "a.csv:3: error: this row has cells"));
  CHECK(contains(records_in("a;b\n1.200;2\n"), "a.csv:2: error: the point"));
}
