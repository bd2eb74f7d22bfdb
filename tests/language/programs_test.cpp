// Runs the programs that carry their own expectation: options on the first line, and the output at the end.

#include <algorithm>
#include <iterator>
#include <sstream>

#include "runtime/jit/compile.hpp"
#include "tests/language/sources.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using testing::contains;

namespace {

void run_programs(const std::string& folder, const std::string& backend) {
  for (const sema::Source& source : testing::sources_in(folder)) {
    std::istringstream options(testing::between(source.text, "// run:", "\n"));
    std::vector<std::string> arguments = {"run", source.name, "--backend", backend};
    std::copy(std::istream_iterator<std::string>(options), {}, std::back_inserter(arguments));
    const testing::Outcome outcome = testing::gcac(arguments);
    INFO(source.name << " on " << backend << "\n" << outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.out == testing::between(source.text, "/* output\n", "*/"));
  }
}

}  // namespace

TEST_CASE("Programs give their output in the interpreter") { run_programs("programs", "interp"); }
TEST_CASE("Programs give their output on the CPU", "[cpu]") { run_programs("programs", "cpu"); }
TEST_CASE("Programs give their output on the GPU", "[gpu]") { run_programs("programs", "cuda"); }

#ifdef GCAC_HAS_IMPORT

TEST_CASE("Imported C++ runs in the interpreter") { run_programs("imports", "interp"); }
TEST_CASE("Imported C++ runs on the CPU", "[cpu]") { run_programs("imports", "cpu"); }
TEST_CASE("Imported C++ runs on the GPU", "[gpu]") { run_programs("imports", "cuda"); }

TEST_CASE("An imported header compiles for the GPU") {
  if (const auto reason = jit::why_no_nvrtc()) {
    WARN("skipped: " << *reason);
    return;
  }
  const std::string records =
      testing::execute({testing::built("gcac-import"), "tests/language/imports/helpers.hpp", "own"}).out;
  const std::string source = records.substr(records.find("#ifndef")) + R"(
    using namespace gcac_imports::own;
    extern "C" __global__ void use(double* out, int n) {
      *out = twice(step_at(n)) + distance(n, 1) + mix(n) + width(*out) + shapes::held(*out) + is_odd(n, true);
    })";
  CHECK(jit::compile_cuda(source, 90).kernels.at(0).name == "use");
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
    const testing::Scratch scratch;
    scratch.write("my header.hpp", example.header);
    scratch.write("inner.hpp", "\n\nint f(int n) { return n }\n");
    const std::string program =
        formatted("program p;\nimport \"my header.hpp\";\ngrid line[2] of a: int; end\nstep do {} end\n",
                  example.statement);
    const testing::Outcome outcome = testing::gcac({"check", scratch.write("main.rule", program)});
    INFO(example.header << "\n" << outcome.err);
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, example.place));
    CHECK(contains(outcome.err, example.message));
    CHECK(outcome.err.find(": error:") == outcome.err.rfind(": error:"));
  }
}

#endif
