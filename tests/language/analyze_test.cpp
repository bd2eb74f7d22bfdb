// The front end by itself: its diagnostics, limits and options, and the manual.

#include <map>
#include <random>
#include <sstream>

#include "compiler/diagnostics/limits.hpp"
#include "compiler/diagnostics/table.hpp"
#include "runtime/core/simulation.hpp"
#include "tests/language/sources.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using testing::between;
using testing::contains;

namespace {

std::string report_of(const std::string& text, const sema::Options& options = {}) {
  return testing::error_of([&] { sema::analyze({"t.rule", text}, options); });
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// "LINE CODE" to the message, or to a part of it.
using Mistakes = std::map<std::string, std::string>;

// A line that must be blamed ends in `// error: CODE[: PART OF THE MESSAGE]`.
Mistakes marked_in(const std::string& text) {
  const std::string mark = "// error: ";
  Mistakes mistakes;
  int number = 0;
  for (const std::string& line : lines_of(text)) {
    ++number;
    for (std::size_t at = line.find(mark); at != std::string::npos; at = line.find(mark, at + 1)) {
      const std::string note = between(line.substr(at), mark, " " + mark);
      mistakes[formatted("{} {}", number, note.substr(0, note.find(':')))] =
          contains(note, ": ") ? between(note, ": ", "\n") : "";
    }
  }
  return mistakes;
}

std::string repeated(std::string_view pattern, std::int64_t count) {
  std::string text;
  for (std::int64_t n = 0; n < count; ++n) {
    const std::int64_t next = n + 1;
    text += formatted_with(pattern, fmt::make_format_args(n, next));
  }
  return text;
}

// Programs that are just past a limit, or far past it, by the code that refuses them.
std::vector<std::pair<std::string, std::string>> excessive_programs() {
  const auto constant = [](const std::string& value) { return "const a = " + value + ";"; };
  return {
      {"source-limit", std::string(limits::source_bytes, ' ')},
      {"source-limit", std::string(limits::tokens, ';')},
      {"nesting-limit", constant(std::string(100'000, '('))},
      {"nesting-limit", constant(std::string(100'000, '-') + "1")},
      {"nesting-limit", "step do " + repeated("if true then ", 1000)},
      {"chain-limit", constant("1" + repeated(" + 1", 20'000))},
      {"chain-limit", "step do a" + repeated(".b", 20'000) + " = 1; end"},
      {"chain-limit", "step do if true then " + repeated("elif true then ", limits::chain) + "end end"},
      {"depth-limit", repeated("const c{} = c{};", 5000)},
      {"depth-limit", "function f0(): int do return 1; end " +
                          repeated("function f{1}(): int do return f{0}(); end ", 5000) +
                          "observe a = f5000();"},
      {"inlining-limit", "function f0(): int do return 1; end " +
                             repeated("function f{1}(): int do return f{0}() + f{0}(); end ", 60) +
                             "observe a = f60();"},
      {"evaluation-limit", constant("sum(k in 0..1 << 62: k)")},
      {"size-limit", repeated("central c{}: int[4194304];", 9)},
      {"size-limit", "grid g[2, 2, 2] of a: bool; end neighborhood n = moore(500);"},
      {"error-limit", repeated("const c{} = missing;", 50)},
  };
}

const std::string small_program = R"(// Two lines
/* of summary. */
program small;
const n: u4 = 3;
const table = [1, 2];
parameter width = 4;
grid line[width] of a: int; end
step do foreach line do a <= n; end end
)";

}  // namespace

TEST_CASE("Each marked mistake is reported once, and nothing else is") {
  for (const sema::Source& source : testing::sources_in("language/errors")) {
    const std::string report = report_of(source.text);
    INFO(source.name << "\n" << report);
    Mistakes expected = marked_in(source.text);
    for (const std::string& line : lines_of(report)) {
      if (!line.starts_with("t.rule:")) continue;
      const std::string key = between(line, ":", ":") + " " + between(line.substr(line.rfind('[')), "[", "]");
      INFO(line);
      REQUIRE(expected.contains(key));
      CHECK(contains(line, expected[key]));
      expected.erase(key);
    }
    for (const auto& missed : expected) FAIL_CHECK("not reported: " << missed.first);
  }
}

TEST_CASE("A diagnostic has its place, its line and a caret, counted in characters") {
  CHECK(report_of("program p;\r\nconst width = 1;\r\n\t/* é */ const a = widht;\r\n") ==
        "t.rule:3:20: error: 'widht' is not declared; did you mean 'width'? [unknown-name]\n"
        "   /* é */ const a = widht;\n"
        "                     ^~~~~");
  CHECK(report_of("program p; const a = [" + repeated("{},", 9000) + "b];").size() < 400);
}

TEST_CASE("A program past a limit is refused") {
  for (const auto& [code, text] : excessive_programs()) {
    const std::string report = report_of("program p; " + text);
    INFO(code << ": " << report);
    CHECK(contains(report, "[" + code + "]"));
  }
}

TEST_CASE("A program at the limits is accepted") {
  const std::int64_t depth = limits::nesting - 2;
  for (const std::string& text :
       {"observe a = generation" + repeated(" + 1", limits::chain) + ";",
        "observe a = " + std::string(depth, '(') + "1" + std::string(depth, ')') + ";",
        "step do " + repeated("for k in 0..1 do ", depth - 1) + repeated("end ", depth),
        "const c0 = 1;" + repeated("const c{1} = c{0} + 1;", 5000)})
    CHECK(report_of("program p; " + text) == "no error");
}

TEST_CASE("Every diagnostic has a test and a row in the manual") {
  // The header's own mistakes need gcac-import, and are in tests/imports.
  std::string tested = "// error: imported-header\n";
  for (const sema::Source& source : testing::sources_in("language/errors")) tested += source.text;
  for (const auto& program : excessive_programs()) tested += "// error: " + program.first + "\n";
  const std::string manual = read_text("docs/language.md", 1 << 20);
  for (const diagnostics::Entry& entry : diagnostics::table) {
    INFO(entry.code);
    CHECK((contains(tested, formatted("// error: {}\n", entry.code)) ||
           contains(tested, formatted("// error: {}:", entry.code))));
    CHECK(contains(manual, formatted("| `{}` |", entry.code)));
  }
}

TEST_CASE("The manual's examples compile") {
  const std::string manual = read_text("docs/language.md", 1 << 20), fence = "```rule\n";
  REQUIRE(contains(manual, fence));
  for (std::size_t at = manual.find(fence); at != std::string::npos; at = manual.find(fence, at + 1))
    CHECK(report_of(between(manual.substr(at), fence, "```")) == "no error");
}

TEST_CASE("A damaged program is compiled or refused, and never trips the compiler") {
  std::mt19937 random(1);
  for (const sema::Source& source : testing::sources_in("language/programs"))
    for (int round = 0; round < 20; ++round) {
      std::string text = source.text;
      const std::string piece = text.substr(random() % text.size(), random() % 12);
      text.replace(random() % text.size(), random() % 12, piece);
      INFO(text);
      CHECK_NOTHROW(report_of(text));
    }
}

TEST_CASE("Options that do not suit the program are wrong calls") {
  CHECK(report_of(small_program, {{{"n", "16"}}}) ==
        "error: constant 'n' takes a whole number from 0 to 15, not '16'");
  CHECK(contains(report_of(small_program, {{{"table", "1"}}}), "is an array"));
  CHECK(contains(report_of(small_program, {{{"width", "1"}}}), "set it with -p"));
  CHECK(contains(report_of(small_program, {{{"N", "1"}}}), "did you mean 'n'?"));
  CHECK(contains(report_of(small_program, {{}, {Boundary::Wrap, Boundary::Fixed}}), "has 1 axis"));
}

TEST_CASE("A program's identity follows its tokens and options, and not its layout") {
  const auto identity = [](const std::string& text, const sema::Options& options = {}) {
    return sema::analyze({"t.rule", text}, options).program.identity;
  };
  // Checkpoints hold it.
  const std::string pinned = "32537117103bb41869001fcf2f49a404";
  CHECK(identity(small_program) == pinned);
  CHECK(identity("\xEF\xBB\xBF/* \xFF */\r\n" + small_program + "  // more") == pinned);
  CHECK(identity(small_program, {{}, {Boundary::Wrap}}) == pinned);
  CHECK(identity(small_program, {{}, {Boundary::Clamp}}) != pinned);
  CHECK(identity(small_program + "const m = 1;") != pinned);
  CHECK(identity(small_program, {{{"n", "4"}}}) != identity(small_program, {{{"n", "5"}}}));
}

TEST_CASE("A program keeps its summary, and only the variables that it uses") {
  const Program program = sema::analyze({"t.rule", small_program}).program;
  CHECK(program.summary == "Two lines\nof summary.");
  std::vector<std::string> names;
  names.reserve(program.variables.size());
  for (const Variable& variable : program.variables) names.push_back(variable.name);
  CHECK(joined(names, " ") == "width line_height line_depth a_default");
  CHECK(program[program.grids[0].extents[0]].name == "width");
}

TEST_CASE("A requirement is checked before the run") {
  const Program program =
      sema::analyze({"t.rule", small_program + "require width > 4, \"too \\\"narrow\\\"\";"}).program;
  CHECK(testing::error_of([&] { configure(program, {}, 0); }) == "t.rule:9: error: too \"narrow\"");
}

TEST_CASE("One function can be lowered by itself") {
  const sema::Source source = {"t.rule", R"(
    parameter shift = 1;
    function cost(x: f32[dimensions]): f32 do return sum(v in x: (v - shift) * (v - shift)); end)"};
  const sema::LoneFunction cost =
      sema::analyze_function(source, "cost", {{"dimensions", 2}}, {{"f32[2]", "f32"}});
  State state = configure(cost.unit.program, {}, 0);
  state[cost.argument] = {bits_of(4.0F), bits_of(5.0F)};
  Machine machine(cost.unit.program, cost.unit.rules.at(0).body);
  machine.run(state);
  CHECK(as_f32(machine.result(0)) == 25);

  const auto refusal = [&](const std::string& name, const std::string& result) {
    return testing::error_of([&] {
      sema::analyze_function(source, name, {{"dimensions", 2}}, {{"f32[2]", result}});
    });
  };
  CHECK(contains(refusal("price", "f32"), "declare 'function price(x: f32[2]): f32'"));
  CHECK(contains(refusal("cost", "f64"), "t.rule:3:14:"));
}

// This program does not lie beside gcac-import.
TEST_CASE("Without its helper, an import says what to install") {
  CHECK(contains(report_of("program p; import \"tests/imports/programs/steps.hpp\";"),
                 "install Clang's libraries"));
}
