#include "runtime/arrays/gpu_converter.hpp"
#include "runtime/jit/compile.hpp"
#include "tests/support/catch.hpp"

// tests/python runs them.
TEST_CASE("The kernels that convert fields compile, and spill nothing", "[nvrtc]") {
  const auto kernels = gcac::jit::compile_cuda(gcac::run::conversion_source(), 90).kernels;
  CHECK(kernels.size() == 4);
  for (const auto& kernel : kernels) CHECK(kernel.stack_bytes == 0);
}
