#include "runtime/io/array.hpp"
#include "runtime/support/words.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using namespace gcac::io;
using namespace gcac::testing;
using namespace std::string_literals;

namespace {

// `answers` are values of --table, divided by spaces.
Purpose told(const std::string& answers) {
  TableOptions options;
  if (!answers.empty())
    for (const std::string& answer : split(answers, ' ')) options.add(answer);
  return {.table = options.of("a.csv")};
}

Purpose for_grid(const Shape& grid) {
  return {.takes = [=](const Shape& shape) { return shape == grid; }};
}

// With a slash after each row; or the refusal.
std::string cells_of(const std::string& table, const Purpose& purpose = {}) {
  std::string cells;
  const std::string refusal = error_of([&] {
    const auto reader = parse_array(table, "a.csv", purpose);
    std::int64_t count = 0;
    for (const double value : reader->read_all<double>())
      cells += formatted("{}{}", value, ++count % reader->layout().shape[1] == 0 ? '/' : ' ');
  });
  return refusal == "no error" ? cells : refusal;
}

}  // namespace

TEST_CASE("A table reads the same however it was saved") {
  const std::string text = GENERATE("1,0.5,-3\n0,2,4\n"s,
                                    "\xEF\xBB\xBF"
                                    "1,0.5,-3\r\n0,2,4"s,
                                    "1,0.5,-3\r0,2,4\r"s, "1;0,5;-3\n0;2;4\n"s, "1\t0,5\t-3\n0\t2\t4\n"s,
                                    "  1  5e-1 -3\n 0\t2 +4 \n"s, "\"1\", \"0,5\" ,\"-3\"\n\n0,2,4,,\n\n"s,
                                    "sep=;\nMy grid, as of today;;\n;;\nTRUE;0.5;\u22123\nfalse;2;4\n"s,
                                    "# 2 by 3\n1,0.5,-3\n0,2,4\n"s, "name,a,b,c\nup,1,0.5,-3\ndown,0,2,4\n"s,
                                    "H\xF6he\n1,0.5,-3\n0,2,4\n"s, ",A title\n1,0.5,-3\n0,2,4\n"s,
                                    "\xFF\xFE"
                                    "1\0,\0.\0005\0,\0-\0003\0\n\0000\0,\0002\0,\0004\0"s);
  CAPTURE(text);
  CHECK(parse_array(text, "a.CSV")->layout().shape == Shape{2, 3});
  CHECK(cells_of(text) == "1 0.5 -3/0 2 4/");
}

TEST_CASE("Padding is left out once the user says that it is such") {
  for (const char* text : {"\"1\", \"0,5\" ,\"-3\"\n0,2,4,,\n\n,,\n", "# 2 by 3\n,1,0.5,-3\n,0,2,4\n"})
    CHECK(cells_of(text, told("empty=skip")) == "1 0.5 -3/0 2 4/");
  for (const char* text : {"0.5,\n-3,\n", ",0.5\n,-3\n"})
    CHECK(cells_of(text, told("empty=skip")) == "0.5/-3/");
}

TEST_CASE("The labels that pandas and R add are left out") {
  const std::string text =
      GENERATE(",0,1,2\n0,1,0.5,-3\n1,0,2,4\n", "y,0,1,2\n0,1,0.5,-3\n1,0,2,4\n",
               ",a,b,c\n0,1,0.5,-3\n1,0,2,4\n", ",0.5,1.5,2.5\n10.5,1,0.5,-3\n20.5,0,2,4\n",
               "a,b,c\n1,0.5,-3\n0,2,4\n", "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1,0.5,-3\n\"2\",0,2,4\n",
               "\"V1\" \"V2\" \"V3\"\n\"1\" 1 0.5 -3\n\"2\" 0 2 4\n", "V1 V2 V3\n1 1 0.5 -3\n2 0 2 4\n",
               "\"1\" 1 0.5 -3\n\"2\" 0 2 4\n", "\"\";\"V1\";\"V2\";\"V3\"\n\"1\";1;0,5;-3\n\"2\";0;2;4\n");
  CAPTURE(text);
  CHECK(cells_of(text) == "1 0.5 -3/0 2 4/");
}

TEST_CASE("A title is not taken for a row, and what was skipped is told") {
  CHECK(cells_of("Run 3 of 10\n0.5\n-3\n") == "0.5/-3/");
  CHECK(parse_array("x,y\nrow,9\n", "a.csv")->left_out() ==
        "the heading above line 2 and the labels in column 1");
}

TEST_CASE("Integers stay exact") {
  const Purpose integers = {.values = Purpose::Values::Integers};
  CHECK(parse_array("9223372036854775807,1.0\n9007199254740993.0,1e3\n", "a.csv", integers)
            ->read_all<std::int64_t>() == std::vector<std::int64_t>{INT64_MAX, 1, 9007199254740993, 1000});
  for (const char* text : {"9223372036854775808\n", "9007199254740992.5\n"})
    CHECK(contains(cells_of(text, integers), "is not a whole number of 64 bits"));
}

TEST_CASE("A table that could mean two things is refused, and the option that it names settles it") {
  const auto [text, one, as_one, other, as_other] =
      GENERATE(table<std::string, std::string, std::string, std::string, std::string>({
          {"0,1,2\n7,5,9\n", "header=yes", "7 5 9/", "header=no", "0 1 2/7 5 9/"},
          {"1,7\n2,5\n3,9\n", "index=yes", "7/5/9/", "index=no", "1 7/2 5/3 9/"},
          {"5,1,\n0,3,\n", "empty=skip", "5 1/0 3/", "empty=nan", "5 1 nan/0 3 nan/"},
          {",5,1\n,0,3\n", "empty=skip", "5 1/0 3/", "empty=0", "0 5 1/0 0 3/"},
          {"5,1\n,\n0,3\n", "empty=skip", "5 1/0 3/", "empty=0", "5 1/0 0/0 3/"},
          {"5,NA\n,3\n", "empty=nan", "5 nan/nan 3/", "empty=0", "5 0/0 3/"},
          {"1.200;3.400\n", "decimal=point", "1.2 3.4/", "decimal=comma", "1200 3400/"},
          {"7,\"1,234\"\n", "decimal=point", "7 1234/", "decimal=comma", "7 1.234/"},
          {"50%,7%\n", "percent=fraction", "0.5 0.07/", "percent=number", "50 7/"},
          {"0110\n1001\n", "digits=cells", "0 1 1 0/1 0 0 1/", "digits=number", "110/1001/"},
      }));
  CAPTURE(text, cells_of(text));
  CHECK(cells_of(text).starts_with("a.csv:"));
  CHECK(contains(cells_of(text), "--table " + one));
  CHECK(contains(cells_of(text), "--table " + other));
  CHECK(cells_of(text, told(one)) == as_one);
  CHECK(cells_of(text, told("a.csv:" + other + " b.csv:" + one)) == as_other);
}

TEST_CASE("The grid's size settles a doubt, unless it calls for cells that are empty") {
  CHECK(cells_of("0,1,2\n7,5,9\n", for_grid({1, 3})) == "7 5 9/");
  CHECK(cells_of("0,1,2\n7,5,9\n", for_grid({2, 3})) == "0 1 2/7 5 9/");
  CHECK(cells_of("0110\n1001\n", for_grid({2, 4})) == "0 1 1 0/1 0 0 1/");
  CHECK(cells_of("5,1,\n0,3,\n,,\n", for_grid({2, 2})) == "5 1/0 3/");
  CHECK(contains(cells_of("5,1,\n0,3,\n", for_grid({2, 3})), "empty=nan"));
}

TEST_CASE("A faulty table is refused with its line") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"a,b\n", "has no numbers"},
      {"1,2\n\n3\n", "a.csv:3: error: this row has cells in columns 1 to 1"},
      {"1,,3\n", "a.csv:1: error: column 2 is empty"},
      {"1,O,1\n1,0,1\n", "a.csv:1: error: \"O\" in column 2 is not a number"},
      {"l,0,1\n1,0,1\n", "a.csv:1: error: \"l\" is not a number"},
      {"#N/A\n1\n", "a.csv:1: error: \"#N/A\""},
      {"\"1,234\"\n5\n", "decimals or thousands"},
      {"1.234;0,5\n", "some numbers have a comma and some a point"},
  }));
  CAPTURE(cells_of(text), cause);
  CHECK(contains(cells_of(text), cause));
}
