#include "runtime/kernels/matmul/matrix_market.hpp"

#include "tests/fuzz/feeds.hpp"

void gcac::fuzz::feed_matrix_market(const std::string& bytes) {
  matmul::parse_matrix_market(bytes, "fuzzed.mtx");
}
