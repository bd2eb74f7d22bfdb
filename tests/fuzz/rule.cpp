#include "compiler/sema/analyze.hpp"
#include "tests/fuzz/feeds.hpp"

void gcac::fuzz::feed_rule(const std::string& bytes) {
  // With the usual limit, endless loops in constants would take nearly all of the fuzzer's time.
  sema::analyze({"fuzzed.rule", bytes}, {.constant_steps = 50'000});
}
