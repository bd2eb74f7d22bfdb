// `assert`, `print` and `import`, through the command line.

#include <algorithm>

#include "tests/run/calls.hpp"

namespace gcac::testing {
namespace {

const std::string counting =
    "program p; parameter limit = 5;\ngrid g[4, 2] of v: int; end observe top = max(c in g: c.v);\n";

void check_reports(const std::string& backend) {
  const Calls calls;
  const auto run = [&](const std::string& code, const std::string& options) {
    calls.write("t.rule", counting + code);
    Outcome outcome = calls.call(formatted("run @t.rule -q --backend {} {}", backend, options));
    outcome.err = replaced(outcome.err, calls.path(""), "");
    return outcome;
  };

  // The rows, files and checkpoint before a failure are kept, and the checkpoint can go on.
  const std::string checked =
      "step do foreach g do v <= v + x * y;\nassert v < 99, \"no\";\nassert v < limit, \"too {high}\"; end "
      "end";
  Outcome outcome = run(checked, "--every 1 --checkpoint @state.npz -o @v.csv");
  CHECK(outcome.status == 1);
  CHECK(outcome.out == "generation,top\n0,0\n1,3\n2,6\n");
  CHECK(outcome.err == "t.rule:5: error: too {high}, in cell (3, 1), in generation 2\n");
  CHECK(calls.read("v.csv") == "0,0,0,0\n0,2,4,6\n");
  CHECK(run(checked, "--resume @state.npz --change limit=50 --steps 4").out == "generation,top\n4,12\n");
  CHECK(contains(run(checked, "--sweep limit=999,5 --steps 9").err, "in generation 2 of run 1"));

  // A step that is half done is no state to save.
  outcome = run("step do foreach g do v <= v + 1; end\nassert(g[0, 0].v < 4); end",
                "--checkpoint @half.npz --checkpoint-every 2");
  CHECK(outcome.err == "t.rule:4: error: the assert fails, in generation 3\n");
  calls.python("assert np.load('half.npz')['generation'] == 2");
  const std::string looping =
      "central n: int; step do for k in 0..limit do BODY end assert generation < 2; n += 1; end";
  run(replaced(looping, "BODY", "assert k < 9;"), "--checkpoint @whole.npz");
  calls.python("assert np.load('whole.npz')['generation'] == 2");
  run(replaced(looping, "BODY", "assert k < 3; n += 1;"), "--checkpoint @never.npz");
  CHECK(!std::filesystem::exists(calls.path("never.npz")));

  CHECK(contains(run("function f(a: int): int do assert a != 2, \"two\"; return a; end\n"
                     "init do foreach g do if y == 1 then v <= f(x); end end end step do end",
                     "--steps 0")
                     .err,
                 "t.rule:3: error: two, in cell (2, 1), in init"));
  CHECK(contains(
      run("step do end view w[9, 2] do assert x < 7, \"wide\"; return 0; end", "--steps 0 -o @w.png").err,
      "wide, in cell (7, 0)"));

  // A fold that all cells share fails only if one of them gets to it, and on that trip.
  const std::string shared =
      "parameter s: int[] = [1, 10]; step do foreach g do var t = 0; for k in 0..2 do\n"
      "if x == 3 and k <= generation then t += sum(c in g: s[INDEX]); end end v <= t; end end";
  for (const char* index : {"k", "k * (c.y & c.x) + k * (1 - (c.y & c.x))"}) {
    outcome = run(replaced(shared, "INDEX", index), "--every 1");
    CHECK(outcome.out == "generation,top\n0,0\n1,8\n2,88\n");
    CHECK(contains(outcome.err, "t.rule:4: error: 's' is read beyond"));
    CHECK(outcome.err.ends_with("in cell (3, 0), in generation 2\n"));
  }
  CHECK(run("parameter s: int[] = [5]; step do foreach g do if generation < 1 then let r = s[generation];"
            "v <= sum(c in g: r); end end end",
            "--steps 3")
            .out == "generation,top\n3,40\n");

  outcome =
      run("enum E = (a, b); step do print \"at\", [generation, 7], 0.5, b;\n"
          "foreach g do v <= random(1000); if x == y + 1 then for k in 0..y do print(self, k == 1); end end "
          "end end",
          "--steps 1");
  CHECK(outcome.err ==
        "t.rule:3: generation 0: at [0, 7] 0.5 b\n"
        "t.rule:4: generation 0, cell (1, 0): (1, 0) false\n"
        "t.rule:4: generation 0, cell (2, 1): (2, 1) false\n"
        "t.rule:4: generation 0, cell (2, 1): (2, 1) true\n");
  CHECK(run("step do print [k for k in 1..limit]; end", "--steps 1").err ==
        "t.rule:3: generation 0: [1, 2, 3, 4, 5]\n");
  CHECK(run("step do print [k for k in 1..limit]; end", "--steps 1 -p limit=33")
            .err.ends_with(" 31, 32, ...]\n"));
  // It shows the very draws that the cells get.
  outcome = run("step do foreach g do let r = random(100000); v <= r; print r; end end", "--steps 1");
  CHECK(contains(outcome.err, ": " + outcome.out.substr(outcome.out.rfind(',') + 1)));
  outcome = run("step do foreach g do print v; end end", "--steps 5000");
  CHECK(std::ranges::count(outcome.err, '\n') == 1001);
  CHECK(outcome.err.ends_with(
      "generation 124, cell (3, 1): 0\nnote: that is 1000 lines, and no more are printed\n"));
}

TEST_CASE("Asserts and prints in the interpreter") { check_reports("interp"); }
TEST_CASE("Asserts and prints on the CPU") { check_reports("cpu"); }
TEST_CASE("Asserts and prints on a GPU", "[gpu]") { check_reports("cuda"); }

TEST_CASE("A rule with checks keeps its strategy, and a series its steps in a pass") {
  const Calls calls;
  const auto explained = [&](const std::string& text) {
    calls.write("t.rule",
                "program p; parameter s: f32[] = [1]; const t = [1.0, 2.0]; grid g[4096, 4096] of " + text);
    return calls.call("explain @t.rule --backend cuda").out;
  };
  CHECK(contains(
      explained(
          "a: bool; b: bool; end step do foreach g do assert not (a and b); a <= self[1, 0].a != b; end end"),
      "foreach g: bit-planes"));
  const std::string guarded =
      "u: f32; end step do foreach g do if u > 0 then u <= sum(c in g: c.u * {}); end end end";
  CHECK(!contains(explained(replaced(guarded, "{}", "s[generation]")), "this loop"));
  CHECK(contains(explained(replaced(guarded, "{}", "u")), "this loop"));
  const std::string heat =
      "u: f32; end step do foreach g do u <= self[1, 0].u + u; end foreach g do u <= self[0, 1].u * {}; end "
      "end";
  CHECK(explained(replaced(heat, "{}", "s[generation]")) ==
        explained(replaced(heat, "{}", "f32(t[generation])")));
}

TEST_CASE("Imported rules are found beside their importer, once each, and are blamed at their own lines") {
  const Calls calls;
  std::filesystem::create_directory(calls.path("lib"));
  calls.write("lib/a.rule", "import \"b.rule\";\r\nfunction a(): int do return 2 * b(); end\r\n");
  calls.write("lib/b.rule",
              "\xEF\xBB\xBFimport \"a.rule\";\nfunction b(): int do\nassert n > 0, \"none\"; return n; end");
  calls.write("t.rule",
              "program p; import \"lib/a.rule\"; import \"lib/b.rule\"; parameter n = 3;\nstep do end "
              "observe a = a();");
  CHECK(calls.csv("@t.rule --steps 1 --checkpoint @state.npz") == "generation,a\n1,6\n");
  calls.check_refusal("@t.rule -p n=0", Status::BadInput, "lib/b.rule:3: error: none");
  calls.check_refusal("@t.rule --stats @lib/b.rule", Status::BadCall, "b.rule");

  calls.write("lib/b.rule", "function b(): int do return 4; end");
  calls.check_refusal("@t.rule --resume @state.npz", Status::BadInput, "another version");
  calls.write("lib/b.rule", "\nfunction b(): int do return m; end const n = 1;");
  calls.check_refusal("@t.rule", Status::BadInput, "lib/b.rule:2:29: error: 'm' is not declared");
  calls.check_refusal("@t.rule", Status::BadInput,
                      "'n' is already declared on line 2 of " + calls.path("lib/b.rule"));
  calls.write("lib/b.rule", "\n\nfunction b( do");
  calls.check_refusal("@t.rule", Status::BadInput, "lib/b.rule:3:13: error: expected");
  calls.write("t.rule", "program p; import \"differences.rule\";");
  calls.check_refusal("@t.rule", Status::BadInput, "the library's is \"gcac/differences.rule\"");
}

}  // namespace
}  // namespace gcac::testing
