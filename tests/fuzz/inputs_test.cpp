// The fuzzers' seeds, and every input with which one has found a fault.

#include <filesystem>

#include "runtime/support/files.hpp"
#include "tests/fuzz/feeds.hpp"
#include "tests/support/catch.hpp"

namespace gcac::fuzz {

TEST_CASE("Each kept input is accepted, or refused if its name says so") {
  const std::pair<std::string, void (*)(const std::string&)> feeds[] = {
      {"aiger", feed_aiger},           {"array", feed_array},
      {"checkpoint", feed_checkpoint}, {"matrix_market", feed_matrix_market},
      {"network", feed_network},       {"notation", feed_notation},
      {"pattern", feed_pattern},       {"rule", feed_rule},
      {"settings", feed_settings}};
  for (const auto& [name, feed] : feeds)
    for (const auto& file : std::filesystem::directory_iterator("tests/fuzz/inputs/" + name)) {
      INFO(file.path());
      CHECK(accepts(feed, read_file(file.path(), 1 << 20)) !=
            file.path().filename().string().starts_with("bad_"));
    }
}

}  // namespace gcac::fuzz
