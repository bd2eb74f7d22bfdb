#include <omp.h>

#include <algorithm>

#include "compiler/driver/backends.hpp"
#include "compiler/driver/shipped_rules.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/cpu/memory.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/io/mp4.hpp"
#include "runtime/io/netcdf_library.hpp"
#include "runtime/jit/cache.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/mpi/library.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "tools/gcac/commands.hpp"

namespace gcac {
namespace {

// Prints what `examine` finds, or what stopped it.
void diagnose(std::string_view part, const std::function<std::string()>& examine) {
  std::string finding;
  try {
    finding = examine();
  } catch (const Error& error) {
    finding = "not available: " + error.reason();
  }
  print(formatted("{:<14}{}\n", part, finding));
}

void refuse_if(const std::optional<std::string>& reason) {
  if (reason) throw machine_error("{}", *reason);
}

std::string cuda_version_text(int version) {
  return formatted("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

std::string examine_driver() {
  if (cuda::driver_version() == 0) refuse_if(cuda::why_no_gpu());
  return "serves " + cuda_version_text(cuda::driver_version());
}

std::string examine_gpu(int ordinal) {
  refuse_if(cuda::why_no_gpu(ordinal));
  const cuda::Device device(ordinal);
  const cuda::Properties& card = device.properties();
  return formatted("{}, sm_{}, {} multiprocessors, {} free", card.name, card.sm, card.multiprocessors,
                   byte_count(double(device.free_memory())));
}

std::string examine_nvrtc() {
  const jit::Nvrtc nvrtc = jit::describe_nvrtc(cuda::first_gpus_sm());
  return formatted("{}, sm_{} to sm_{}, {}", cuda_version_text(nvrtc.version), nvrtc.archs.front(),
                   nvrtc.archs.back(), nvrtc.path);
}

std::string examine_cache() {
  if (const auto reason = jit::why_no_cache()) throw machine_error("{}: {}", jit::cache_folder(), *reason);
  return formatted("{}, {} of {} used", jit::cache_folder(), byte_count(double(jit::trim_cache())),
                   byte_count(jit::cache_limit));
}

std::vector<Bits> observed_on(const std::string& backend, const std::string& rule) {
  // A file of that name would come before the shipped rule.
  const CompileOptions compile = {.file = rule, .text = std::string(shipped_file(rule)->text)};
  const run::Runnable runnable = make_runnable(unit_of(compile), compile, {backend}, false);
  const Program& program = *runnable.program;
  Simulation simulation(
      program, configure(program, run::parse_settings(program, {{"width", "140"}, {"height", "130"}}), 0),
      runnable.make_engine);
  simulation.initialise();
  simulation.advance(9);
  return simulation.observe().values;
}

// Each part can be present and the whole still fail, so a rule of bits and one of reals go from text to
// result.
std::string try_backend(const std::string& backend) {
  for (const char* rule : {"life", "heat"})
    ensure(observed_on(backend, rule) == observed_on("interp", rule),
           "compiled code gives the interpreter's bits");
  return "works";
}

}  // namespace

Command doctor_command() {
  Command command("doctor",
                  "Show the GPU, driver, compilers and cache that gcac finds, and try each back end");
  command.action = [] {
    diagnose("driver", examine_driver);
    for (int ordinal = 0; ordinal < cuda::device_count(); ++ordinal)
      diagnose(formatted("GPU {}", ordinal), [&] { return examine_gpu(ordinal); });
    diagnose("NVRTC", examine_nvrtc);
    diagnose("CPU", [] {
      return formatted("{}, {} threads, {} free", cpu::level().march, omp_get_max_threads(),
                       byte_count(double(cpu::free_memory())));
    });
    diagnose("C++ compiler", [] {
      const jit::CppCompiler compiler = jit::describe_cpp_compiler();
      return formatted("{}, {}", compiler.version, compiler.command);
    });
    diagnose("MPI", [] { return mpi::load_library().version(); });
    diagnose("NetCDF", [] { return io::nc::library().version(); });
    diagnose("ffmpeg", io::require_ffmpeg);
    diagnose("cache", examine_cache);
    diagnose("cuda back end", [] { return try_backend("cuda"); });
    diagnose("cpu back end", [] { return try_backend("cpu"); });
  };
  return command;
}

}  // namespace gcac
