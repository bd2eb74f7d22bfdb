// Every shipped rule gives the same bits on every back end.

#include <filesystem>
#include <set>

#include "runtime/support/words.hpp"
#include "tests/rules/run.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

struct Trial {
  std::string rule;
  std::string options;
  std::string outputs;
};

// Ragged sizes, and step counts that no pass depth divides.
const Trial shipped_trials[] = {
    {"ants", "--size 21x13 -p ants=40 --steps 53", "black column row heading"},
    {"bitonic_merge", "--size 2048", "value pointer"},
    {"bitonic_sort", "--size 1024", "value"},
    {"components", "--size 45x23", "land root islands.png"},
    {"critters", "--size 134x22 -p turning_point=16 --steps 23", "alive"},
    {"diffusion", "--size 133x21 --steps 23", "particle pointer"},
    {"diffusion_local", "--size 133x21 --steps 23", "particle pointer"},
    {"elementary", "--size 301 -p code=110 -p density=0.4 --steps 37", "on"},
    {"fft", "--size 1024", "re im"},
    {"flood", "--size 19x13 -p interval=30", "depth east south map.png"},
    {"gray_scott", "--size 67x41 --steps 23", "u v pattern.png"},
    {"heat", "--size 133x21 --steps 23", "u"},
    {"heat3d", "--size 19x11x13 --steps 11", "u"},
    {"ising", "--size 134x14 -p temperature=2.3 --steps 13", "up"},
    {"jacobi", "--size 21", "v change"},
    {"lattice_boltzmann", "--size 35x19 -p radius=3 --steps 13", "f solid vorticity.png"},
    {"lattice_gas", "--size 133x18 --steps 13", "particles wall flow.png"},
    {"lattice_gas_3d", "--size 19x6x5 --steps 5", "particles flow.png"},
    {"lenia", "--size 37x35 --steps 2", "level"},
    {"life", "--size 133x21 --steps 23", "alive"},
    {"life_von_neumann", "--size 133x21 --steps 23", "alive"},
    {"multigrid", "--size 15", "source"},
    {"nbody", "--size 37 --steps 11", "px py vx vy"},
    {"neural", "--size 7x5 --steps 3", "state picture.png"},
    {"potts", "--size 134x14 --steps 13", "spin"},
    {"prefix_sum", "--size 301", "value"},
    {"sandpile", "--size 19x13 -p heap=600", "grains topplings"},
    {"susceptibility", "--size 134x14 --steps 13", "first second"},
    {"taylor_green", "--size 19x6x5 --steps 5", "f vorticity.png"},
    {"traffic", "--size 301 --steps 37", "car speed"},
    {"wireworld", "--size 133x67 --steps 13", "state"},
};

void check_against_interpreter(const std::string& backend) {
  for (const auto& [rule, options, outputs] : shipped_trials) DYNAMIC_SECTION(rule) {
      const std::string words = formatted("{} {} --seed 5 --every 10", rule, options);
      Run reference(words), compiled(words, backend);
      CHECK(compiled.output(outputs).csv() == reference.output(outputs).csv());
      for (const std::string& output : nonempty_parts(outputs, ' ')) {
        CAPTURE(output);
        CHECK((compiled.output_bytes(output) == reference.output_bytes(output)));
      }
    }
}

TEST_CASE("Every shipped rule has a trial") {
  std::set<std::string> shipped, tried;
  for (const auto& entry : std::filesystem::directory_iterator("rules"))
    if (entry.is_regular_file()) shipped.insert(entry.path().stem());
  for (const Trial& trial : shipped_trials) tried.insert(trial.rule);
  CHECK(shipped == tried);
}

TEST_CASE("The CPU gives the interpreter's bits") { check_against_interpreter("cpu"); }

TEST_CASE("A GPU gives the interpreter's bits", "[gpu]") { check_against_interpreter("cuda"); }

TEST_CASE("A rule refuses what it does not assume") {
  const std::pair<std::string, std::string> refusals[] = {
      {"bitonic_merge --size 100", "power of two"},
      {"bitonic_sort --size 100", "power of two"},
      {"fft --size 100", "power of two"},
      {"ising --size 8x7", "even"},
      {"critters --size 7x8", "even"},
      {"lattice_gas --size 64x63", "even"},
      {"heat -p rate=0.3", "stable"},
      {"heat3d -p rate=0.2", "stable"},
      {"gray_scott -p spread_u=1", "stable"},
      {"lattice_boltzmann -p tau=0.5", "viscosity"},
  };
  for (const auto& [words, reason] : refusals) {
    const Outcome outcome = gcac(nonempty_parts("run --backend interp " + words, ' '));
    CAPTURE(words, outcome.err);
    CHECK(outcome.status != 0);
    CHECK(contains(outcome.err, reason));
  }
}

}  // namespace
}  // namespace gcac::testing
