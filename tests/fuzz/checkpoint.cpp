#include "runtime/simulation/checkpoint.hpp"

#include <zlib.h>

#include <cstring>

#include "compiler/interp/interpreter.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/io/zip_archive.hpp"
#include "runtime/support/files.hpp"
#include "tests/fuzz/feeds.hpp"

namespace gcac::fuzz {
namespace {

// Without this, no changed value would get past its checksum.
void mend_checksums(std::string& archive) {
  constexpr int checksum_before_title = 30;
  const std::string original = archive;
  for (const auto& [title, entry] : io::zip_directory(original, "fuzzed.npz")) {
    if (entry.deflated) continue;
    const auto checksum =
        std::uint32_t(crc32_z(0, reinterpret_cast<const Bytef*>(entry.packed.data()), entry.packed.size()));
    std::memcpy(&archive[title.data() - original.data() - checksum_before_title], &checksum, sizeof checksum);
  }
}

}  // namespace

void feed_checkpoint(const std::string& bytes) {
  static const ir::Unit unit = sema::analyze({"walk.rule", read_text("tests/run/walk.rule", 1 << 20)});
  std::string archive = bytes;
  mend_checksums(archive);
  const run::Start start =
      run::start_from_checkpoint(unit.program, {.resume = "fuzzed.npz"}, io::InputBytes(archive));
  Simulation simulation(unit.program, start.state,
                        [](const State& state) { return interp::make_interpreter(unit, state); });
  start.fill(simulation);
  simulation.advance(std::min(start.state.generation + 1, max_generation));
  simulation.observe();
}

}  // namespace gcac::fuzz
