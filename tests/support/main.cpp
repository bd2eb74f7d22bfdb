#define CATCH_CONFIG_RUNNER
#include <dlfcn.h>

#include <cstdio>
#include <string_view>

#include "tests/support/catch.hpp"

namespace {

bool gpu_answers() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver != nullptr && reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0) == 0;
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 1 && std::string_view(arguments[1]) == "[gpu]" && !gpu_answers()) {
    std::puts("skipped: no GPU");
    return 77;
  }
  return Catch::Session().run(count, arguments) == 0 ? 0 : 1;
}
