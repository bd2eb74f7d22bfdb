#include "tests/language/sources.hpp"

namespace gcac::testing {
namespace {

TEST_CASE("Programs give their output in the interpreter") { check_outputs("language/programs", "interp"); }
TEST_CASE("Programs give their output on the CPU") { check_outputs("language/programs", "cpu"); }
TEST_CASE("Programs give their output on the GPU", "[gpu]") { check_outputs("language/programs", "cuda"); }

}  // namespace
}  // namespace gcac::testing
