// The benchmark's everyday models and first drafts give the same bits on every back end.

#include <filesystem>
#include <map>
#include <set>

#include "runtime/support/format.hpp"
#include "tests/rules/run.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

// Ragged sizes, and step counts that no pass depth divides.
std::string trial_of(const std::string& model) {
  const std::string solid = "--size 18x10x6 --steps 5";
  const std::map<std::string, std::string> unusual = {
      {"brusselator", solid},
      {"flow3d", solid},
      {"ising3d", solid},
      {"maxwell", solid},
      {"neural", "--size 19x5 --steps 2"},
      {"smoothlife", "--size 37x27 --steps 2"},
  };
  return unusual.contains(model) ? unusual.at(model) : "--size 134x14 --steps 11";
}

void check_models(const std::string& backend) {
  std::set<std::filesystem::path> files;
  for (const char* folder : {"tools/gcac-benchmark/everyday", "tools/gcac-benchmark/drafts"})
    files.insert(std::filesystem::directory_iterator(folder), {});
  REQUIRE(files.size() > 30);
  const Scratch scratch;
  for (const std::filesystem::path& file : files) {
    const std::string model = file.stem();
    CAPTURE(model);
    // A checkpoint holds every field and central variable.
    const auto csv_on = [&](const std::string& name) -> std::string {
      return Run(formatted("{} {} --seed 5 --every 10 --checkpoint {}", file.string(), trial_of(model),
                           scratch.path(model + name + ".npz")),
                 name)
          .csv();
    };
    CHECK(csv_on(backend) == csv_on("interp"));
    CHECK((scratch.read(model + backend + ".npz") == scratch.read(model + "interp.npz")));
  }
}

TEST_CASE("The CPU gives the interpreter's bits for the benchmark's models") { check_models("cpu"); }

TEST_CASE("A GPU gives the interpreter's bits for the benchmark's models", "[gpu]") { check_models("cuda"); }

}  // namespace
}  // namespace gcac::testing
