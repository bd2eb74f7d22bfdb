// Compilers and a C library of fixed versions, mostly the oldest that docs/install.md names.

#include <algorithm>
#include <cstdlib>
#include <future>

#include "compiler/codegen/compile.hpp"
#include "compiler/driver/program_source.hpp"
#include "compiler/driver/shipped_rules.hpp"
#include "compiler/driver/soma_cost.hpp"
#include "runtime/arrays/gpu_converter.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/kernels/aig/monitor.hpp"
#include "runtime/kernels/matmul/gpu_product.hpp"
#include "runtime/kernels/ssd/sampler.hpp"
#include "tests/compiler/units.hpp"
#include "tests/run/calls.hpp"

namespace gcac::testing {
namespace {

class NamedNvrtc {
 public:
  explicit NamedNvrtc(std::string_view library) { setenv("GCAC_NVRTC", oldest(library).c_str(), 1); }
  NamedNvrtc(const NamedNvrtc&) = delete;
  NamedNvrtc& operator=(const NamedNvrtc&) = delete;
  ~NamedNvrtc() { unsetenv("GCAC_NVRTC"); }
};

class OldestNvrtc : NamedNvrtc {
 public:
  OldestNvrtc() : NamedNvrtc("tools/lib/libnvrtc.so.12") {}

  static void check_compiles(const std::string& source, std::initializer_list<int> cards = {61, 75, 86},
                             const jit::CudaOptions& options = {}) {
    std::vector<std::future<std::string>> errors;
    for (const int sm : cards)
      errors.push_back(std::async(
          std::launch::async, [&, sm] { return error_of([&] { jit::compile_cuda(source, sm, options); }); }));
    for (auto& error : errors) CHECK(error.get() == "no error");
  }
};

TEST_CASE_METHOD(OldestNvrtc, "NVRTC 12.0 compiles every shipped rule for old cards", "[oldest]") {
  REQUIRE(jit::describe_nvrtc().version == 12000);
  for (const EmbeddedFile& file : shipped_rule_files()) {
    CAPTURE(file.path);
    const Plan plan =
        codegen::compile(unit_of({.file = std::string(shipped_name(file))}), Target::Cuda).plans[0];
    check_compiles(plan.source);
    if (plan.batch) check_compiles(plan.batch->source, {61});
  }
}

TEST_CASE_METHOD(OldestNvrtc, "It compiles the hand-written kernels too", "[oldest]") {
  for (const io::Element element : {io::Element::F32, io::Element::F64})
    check_compiles(matmul::gemm_source(matmul::tilings(element).back(), true));
  check_compiles(ssd::kernel_source());
  check_compiles(soma::kernel_source(
      load_cost({.file = "griewank"}, 9, {}, [](const Program& /*program*/) { return run::Setup(); })));
  check_compiles(aig::kernel_source("levels.cu"), {61, 75, 86}, {.extra = {"-DLANES=8", "-DON_CHIP=1"}});
  check_compiles(aig::kernel_source("compiled.cu"), {61, 75, 86}, {.extra = {"-DTILE_WORDS=128"}});
  check_compiles(run::conversion_source());
}

TEST_CASE_METHOD(OldestNvrtc, "It builds a standalone executable for all the cards that it knows",
                 "[oldest]") {
  const Outcome outcome = Calls().call("build life -o @life");
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
}

// Registers are the choice of one version of ptxas.
TEST_CASE("With NVRTC 13.0, a tile on a ragged torus spills nothing", "[oldest]") {
  const NamedNvrtc nvrtc("newest/lib/libnvrtc.so.13");
  const ir::Unit units[] = {
      shipped_unit("heat3d"),
      unit_with_rule("parameter width = 9; grid g[width, 9, 9] of u: f32; v: f32; end",
                     "let w = v + 0.1 * (sum(c in von_neumann: c.u) - 6 * u); v <= w; u <= u + w;")};
  for (const ir::Unit& unit : units) {
    const Plan plan = codegen::compile(unit, Target::Cuda).plans[0];
    const StripPlan& strips = *plan.chains.at(0).strips();
    CHECK(strips.deep_tile.warps > 1);
    const auto compiled = jit::compile_cuda(plan.source, 90).kernels;
    const auto ragged = std::ranges::find(compiled, strips.ragged.value().name, &jit::KernelResources::name);
    REQUIRE(ragged != compiled.end());
    CHECK(ragged->spill_bytes == 0);
  }
}

TEST_CASE("The oldest C++ compilers give the interpreter's bits", "[oldest]") {
  const std::string compiler = GENERATE("g++-11", "clang++-14");
  for (const char* file : {"rules/ising.rule", "rules/gray_scott.rule", "rules/lenia.rule",
                           "tests/differential/forms/running_sums.rule"}) {
    const Outcome outcome = execute({"env", "CXX=" + compiler, built("gcac-differ"), file});
    CAPTURE(compiler, file, outcome.out, outcome.err);
    CHECK(outcome.status == 0);
  }
}

// The sanitizers need this machine's glibc.
#ifndef GCAC_SANITIZE
// The loader is named inside the program. As a relative path, it is the old one.
TEST_CASE_METHOD(Calls, "A standalone executable runs on glibc 2.28", "[oldest]") {
  write("decay.hpp", "#include <cmath>\ninline double decayed(double u) { return std::exp(-u); }\n");
  write("decay.rule",
        "program decay; import \"decay.hpp\"; grid g[300, 300] of u: f64; end init do foreach g do u <= "
        "uniform(); end end "
        "step do foreach g do u <= decayed(self[1, 0].u); end end observe total = sum(c in g: c.u);");
  REQUIRE(call("build @decay.rule --gpus none -o @decay").status == 0);
  write("decay", replaced(read("decay"), "/lib64/ld-linux-x86-64.so.2", "lib64//ld-linux-x86-64.so.2"));
  std::filesystem::create_symlink(oldest("tools/x86_64-conda-linux-gnu/sysroot/lib64"), path("lib64"));
  const std::string arguments = " --steps 3 --threads 2 -o a.png";
  const Outcome outcome = shell("LD_DEBUG=libs LD_LIBRARY_PATH=lib64 ./decay" + arguments);
  CHECK(contains(outcome.err, "calling init: lib64/libc.so.6"));
  CHECK(outcome.status == 0);
  CHECK(outcome.out == shell("gcac run decay.rule --backend cpu" + arguments).out);
  // An exception needs the unwinder's tables.
  check_refused(shell("LD_LIBRARY_PATH=lib64 ./decay -i absent.npy"), Status::BadInput, "absent.npy");
}
#endif

}  // namespace
}  // namespace gcac::testing
