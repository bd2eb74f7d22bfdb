#define CATCH_CONFIG_RUNNER
#include <dlfcn.h>

#include <cstdio>
#include <filesystem>
#include <string_view>

#include "runtime/jit/compile.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace {

constexpr int skipped = 77;

bool gpu_answers() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver != nullptr && reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0) == 0;
}

bool is_installed(const std::string& program) {
  return gcac::testing::execute({program, "--version"}).status == 0;
}

// Whether this machine has what the cases with this tag need.
bool can_run(std::string_view tag) {
  if (tag == "[gpu]") return gpu_answers();
  if (tag == "[nvrtc]") return !gcac::jit::why_no_nvrtc();
  if (tag == "[nvcc]") return is_installed("nvcc");
  if (tag == "[clang]") return !gcac::testing::clang().empty();
  if (tag == "[oldest]") return std::filesystem::exists(gcac::testing::oldest(".complete"));
  return tag != "[dpkg]" || is_installed("dpkg-deb");
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 1 && !can_run(arguments[1])) {
    std::printf("skipped: this machine has no %s\n", arguments[1]);
    return skipped;
  }
  return Catch::Session().run(count, arguments) == 0 ? 0 : 1;
}
