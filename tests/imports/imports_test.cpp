#include "runtime/jit/compile.hpp"
#include "tests/language/sources.hpp"

namespace gcac::testing {
namespace {

TEST_CASE("Imported C++ runs in the interpreter") { check_outputs("imports/programs", "interp"); }
TEST_CASE("Imported C++ runs on the CPU") { check_outputs("imports/programs", "cpu"); }
TEST_CASE("Imported C++ runs on the GPU", "[gpu]") { check_outputs("imports/programs", "cuda"); }

TEST_CASE("Imported C++ compiles for the GPU", "[nvrtc]") {
  for (const sema::Source& source : sources_in("imports/programs")) {
    CAPTURE(source.name);
    CHECK(!jit::compile_cuda(gcac({"emit", source.name, "--target", "cuda"}).out, 90).kernels.empty());
  }
}

TEST_CASE("A header that appears changes the result, whatever is cached") {
  const Scratch scratch;
  scratch.write(
      "main.hpp",
      "#if __has_include(\"more.hpp\")\nint f() { return 2; }\n#else\nint f() { return 1; }\n#endif\n");
  const std::string rule = scratch.write("p.rule", R"(program p; import "main.hpp"; grid g[3] of a: int; end
    step do foreach g do a <= f(); end end observe total = sum(c in g: c.a);)");
  for (const char* total : {"3", "6"}) {
    for (const char* backend : {"interp", "cpu"})
      CHECK(gcac({"run", rule, "--steps", "1", "--backend", backend}).out ==
            formatted("generation,total\n1,{}\n", total));
    scratch.write("more.hpp", "");
  }
}

TEST_CASE("A standalone executable carries its imports") {
  const Scratch scratch;
  const std::string header = scratch.write("cube.hpp", "inline int cube(int n) { return n * n * n; }\n");
  const std::string rule = scratch.write("cubes.rule", R"(program cubes; import "cube.hpp";
    grid g[5] of a: int; end step do foreach g do a <= cube(x); end end observe total = sum(c in g: c.a);)");
  CHECK(gcac({"build", rule, "--gpus", "none", "-o", header}).status == 2);
  REQUIRE(gcac({"build", rule, "--gpus", "none", "-o", scratch.path("cubes")}).status == 0);
  std::filesystem::remove(header);
  CHECK(execute({"env", "-i", "PATH=", scratch.path("cubes"), "--steps", "1"}).out ==
        "generation,total\n1,100\n");
}

TEST_CASE("A mistake in a header, or in a call to it, is reported at its own line") {
  struct Case {
    std::string header;
    std::string statement;
    std::string place;
    std::string message;
  };
  const std::string twice = "inline int f(int n) { return 2 * n; }\n";
  const std::string call = "foreach line do a <= f(x); end";
  const std::vector<Case> cases = {
      {"\nint f(int n) { return m; }", call,
       "my header.hpp:2:23:", "undeclared identifier 'm' [imported-header]"},
      {"#include <vector>\n", call, "my header.hpp:1:10:", "may include"},
      {"#include \"inner.hpp\"\n", call, "inner.hpp:3:", "[imported-header]"},
      {"int f(int) {\n static int calls; return ++calls; }", call, "my header.hpp:2:13:", "must be pure"},
      {"int g(int);\nint f(int n) { return g(n); }", call, "my header.hpp:2:23:", "'g' has no body"},
      {"int f(int* p) { return *p; }", call, "main.rule:4:", "'int *' is not a bool"},
      {"template <class T> T f(T n) { return n; }", call, "main.rule:4:", "it is a template"},
      {twice, "foreach line do a <= f(0.5); end", "main.rule:4:", "[real-as-integer]"},
      {twice, "foreach line do a <= f(1, 2); end", "main.rule:4:", "[argument-count]"},
      {twice, "let n = f(1);", "main.rule:4:", "call it in a rule"},
  };
  for (const Case& example : cases) {
    const Scratch scratch;
    scratch.write("my header.hpp", example.header);
    scratch.write("inner.hpp", "\n\nint f(int n) { return n }\n");
    const std::string program =
        formatted("program p;\nimport \"my header.hpp\";\ngrid line[2] of a: int; end\nstep do {} end\n",
                  example.statement);
    const Outcome outcome = gcac({"check", scratch.write("main.rule", program)});
    INFO(example.header << "\n" << outcome.err);
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, example.place));
    CHECK(contains(outcome.err, example.message));
    CHECK(outcome.err.find(": error:") == outcome.err.rfind(": error:"));
  }
}

}  // namespace
}  // namespace gcac::testing
