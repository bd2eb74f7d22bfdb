// The shipped rules on the GPU.

#include <filesystem>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/process.hpp"
#include "runtime/support/temporary_folder.hpp"
#include "tools/gcac-benchmark/compiled_case.hpp"
#include "tools/gcac/options/console.hpp"

namespace gcac::benchmark {
namespace {

std::vector<RuleCase> gpu_cases() {
  const std::vector<Boundary> fixed = {Boundary::Fixed}, mirror = {Boundary::Mirror};
  constexpr Measure rate = Measure::CellsASecond;
  return {
      {"Life", "life", {65536, 65536}, 1024, 4.5e13},
      {"Life, mirror", "life", {65536, 65536}, 1024, 0, rate, mirror},
      {"Life, fixed", "life", {65001, 64003}, 1024, 2.1e13, rate, fixed},
      {"Life", "life", {65001, 64003}, 1024},
      {"B3678/S34678", "B3678/S34678", {65536, 65536}, 1024, 2.1e13},
      {"Life", "life", {256, 256}, 49152, 0.5, Measure::MicrosecondsAStep},
      {"WireWorld", "wireworld", {32768, 32768}, 1008, 1.5e13},
      {"Lattice gas", "lattice_gas", {16384, 16384}, 480, 2.0e12},
      {"Lattice gas", "lattice_gas", {16001, 16002}, 480},
      {"FCHC lattice gas", "lattice_gas_3d", {512, 512, 512}, 48, 5e10},
      {"Diffusion", "diffusion", {16384, 16384}, 240, 1.0e12},
      {"Ising, T = 2", "ising", {65536, 65536}, 24, 1.5e12},
      {"Critters", "critters", {32768, 32768}, 480},
      {"Heat", "heat", {16384, 16384}, 480, 1.7e12},
      {"Heat, mirror", "heat", {16001, 16003}, 480, 0, rate, mirror},
      {"Heat", "heat", {16001, 16003}, 480},
      {"Heat", "heat3d", {512, 512, 512}, 240, 4.8e11},
      {"Heat", "heat3d", {501, 503, 499}, 240},
      {"Heat, mirror", "heat3d", {512, 512, 512}, 240, 0, rate, mirror},
      {"Gray-Scott", "gray_scott", {16384, 16384}, 240, 3.8e11},
      {"Lattice Boltzmann", "lattice_boltzmann", {8192, 8192}, 48, 3.6e10},
      {"D3Q19 in f16", "taylor_green", {256, 256, 256}, 240, 3.0e10},
      {"Bitonic merge", "bitonic_merge", {1 << 26}, 0, 1.3, Measure::MillisecondsToStop},
      {"Bitonic sort", "bitonic_sort", {1 << 26}, 0, 10, Measure::MillisecondsToStop},
      {"FFT", "fft", {1 << 24}, 0, 0, Measure::MillisecondsToStop},
      {"Life", "life", {16384, 16384}, 48, 0, rate, {}, true},
      {"Lattice gas", "lattice_gas", {16384, 16384}, 48, 0, rate, {}, true},
      {"Diffusion", "diffusion", {16384, 16384}, 48, 0, rate, {}, true},
      {"Heat", "heat", {16384, 16384}, 48, 0, rate, {}, true},
  };
}

// cub/radix_sort.cu, which nvcc compiles while the rules are compiled.
class RadixSort {
 public:
  explicit RadixSort(int sm) : program_(folder_.path("radix-sort")) {
    write_file(program_ + ".cu",
               with_includes("#include \"tools/gcac-benchmark/cub/radix_sort.cu\"\n", benchmark_files()));
    compiled_ = std::async(std::launch::async, run_program,
                           std::vector<std::string>{"nvcc", "-O3", formatted("-arch=sm_{}", sm),
                                                    program_ + ".cu", "-o", program_});
  }

  // 0 where it cannot be built.
  double milliseconds(int ordinal) {
    try {
      if (const Finished built = compiled_.get(); built.status != 0)
        throw machine_error("nvcc failed: {}", built.err);
    } catch (const Error& error) {
      print(formatted("# CUB is skipped: {}\n", error.what()));
      return 0;
    }
    const Finished run = run_program({program_, std::to_string(ordinal)});
    verify(run.status == 0, "CUB's sort");
    return parse_real(run.out).value();
  }

 private:
  TemporaryFolder folder_;
  std::string program_;
  std::future<Finished> compiled_;
};

}  // namespace

void rules_workload(Bench& bench) {
  const std::shared_ptr<Device> gpu = bench.gpu_as_device();
  RadixSort radix_sort(gpu->sm());
  Textbook textbook(gpu);
  const auto cases = prepare_cases(gpu_cases(), gpu);
  const double of_cub = radix_sort.milliseconds(bench.ordinal());
  for (const auto& one : cases) {
    Ceilings ceilings = bench.gpu_ceilings();
    // A resident grid has one multiprocessor.
    if (one->task().measure == Measure::MicrosecondsAStep) ceilings.gates /= gpu->processors();
    Row row = one->row(one->seconds(gpu), ceilings, &textbook);
    if (one->task().rule.starts_with("bitonic")) row.others.push_back({"CUB's radix sort", of_cub});
    report(row);
  }
}

}  // namespace gcac::benchmark
