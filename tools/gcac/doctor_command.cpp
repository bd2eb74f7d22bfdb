#include <omp.h>

#include "runtime/cpu/library.hpp"
#include "runtime/cpu/memory.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/io/mp4.hpp"
#include "runtime/io/netcdf_library.hpp"
#include "runtime/jit/cache.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/mpi/library.hpp"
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
    finding = error.what();
    finding = "not available: " + finding.substr(finding.find(": ") + 2);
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
  const jit::Nvrtc nvrtc = jit::describe_nvrtc();
  return formatted("{}, sm_{} to sm_{}, {}", cuda_version_text(nvrtc.version), nvrtc.archs.front(),
                   nvrtc.archs.back(), nvrtc.path);
}

std::string examine_cache() {
  if (const auto reason = jit::why_no_cache()) throw machine_error("{}: {}", jit::cache_folder(), *reason);
  return formatted("{}, {} of {} used", jit::cache_folder(), byte_count(double(jit::trim_cache())),
                   byte_count(jit::cache_limit));
}

// Each part can be present and the whole still fail, so a back end is tried from source to result.
std::string try_cuda_backend() {
  refuse_if(cuda::why_no_gpu());
  const cuda::Device device;
  const cuda::Buffer result(device, sizeof(int));
  const auto code = jit::compile_cuda(
      R"(extern "C" __global__ void square(int* out, int x) { *out = x * x; })", device.properties().sm);
  cuda::Binary(device, code.image).kernel("square").launch({}, result, 7);
  ensure(result.download<int>()[0] == 49, "the GPU computes correctly");
  return "works";
}

std::string try_cpu_backend() {
  const cpu::Library library(jit::compile_cpp(R"(extern "C" int square(int x) { return x * x; })"));
  ensure(library.function<int(int)>("square")(7) == 49, "compiled code computes correctly");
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
    diagnose("cuda back end", try_cuda_backend);
    diagnose("cpu back end", try_cpu_backend);
  };
  return command;
}

}  // namespace gcac
