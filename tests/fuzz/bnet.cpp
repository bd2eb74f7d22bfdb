#include "runtime/kernels/ssd/bnet.hpp"

#include "runtime/support/files.hpp"
#include "tests/fuzz/feeds.hpp"

void gcac::fuzz::feed_bnet(const std::string& bytes) {
  ssd::Network network = ssd::parse_bnet(decode_text(bytes, "fuzzed.bnet"), "fuzzed.bnet");
  ensure(network.next.size() == network.genes.size(), "each gene has a next value");
  if (network.genes.size() <= 8) ssd::tabulate(network);
}
