#include <csignal>

#include "tests/fuzz/feeds.hpp"

// At the limit on processor time, libFuzzer is asked to stop and print its counts.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  gcac::fuzz::accepts(gcac::fuzz::FEED, {bytes, size});
  return 0;
}
