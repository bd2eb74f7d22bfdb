// The runtime alone. `gcac build` copies this program and adds a compiled rule to its end.

#include <algorithm>

#include "runtime/cpu/processor.hpp"
#include "runtime/plane/plane_engine.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/runnable.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "tools/gcac/runner/execute.hpp"
#include "tools/gcac/runner/processes.hpp"
#include "tools/gcac/runner/settings.hpp"

namespace gcac {
namespace {

struct Call {
  std::shared_ptr<const Bundle> bundle;
  run::Options options;
};

// A CUBIN runs on the GPUs of its own major version from its own on, and PTX on all later ones.
bool runs_on(const Images& images, const Device& device) {
  if (device.target() == Target::Cpu) return images.sm == 0 && cpu::runs(images.march);
  return images.sm != 0 && images.sm <= device.sm() && (images.is_ptx || images.sm / 10 == device.sm() / 10);
}

const Images& images_for(const Bundle& bundle, const Device& device) {
  const Images* best = nullptr;
  for (const Images& images : bundle.images)
    if (runs_on(images, device)) best = &images;
  if (best == nullptr) throw machine_error("this program was built with no code for the {}", device.name());
  return *best;
}

std::shared_ptr<Device> device_for(const Bundle& bundle, const BackendOptions& backend) {
  std::shared_ptr<Device> gpu;
  const auto prepare = [&] {
    gpu = open_gpu(int(backend.device));
    gpu->load(images_for(bundle, *gpu).plans[0]);
    gpu->require_memory(BackendOptions::least_gpu_bytes);
  };
  const bool is_for_cpu_alone = bundle.modules.size() == 1 && backend.backend == "auto";
  return !is_for_cpu_alone && takes_gpu(backend, prepare) ? gpu : open_cpu(int(backend.threads));
}

run::Runnable runnable_of(const Call& call) {
  const std::shared_ptr<Device> device = device_for(*call.bundle, call.options.backend);
  const Images* const images = &images_for(*call.bundle, *device);
  const Module& module = *std::ranges::find(call.bundle->modules, device->target(), &Module::target);
  return run::compiled(
      {call.bundle, &module}, device, [images](std::size_t plan) { return images->plans[plan]; },
      [images](std::size_t plan) { return images->batches[plan]; });
}

Command standalone_command() {
  std::optional<Bundle> bundle = bundle_in(read_file("/proc/self/exe", std::size_t(1) << 32));
  if (!bundle) throw call_error("this program holds no rule; `gcac build` makes one that does");
  const Program program = plane::as_declared(bundle->modules[0].program);
  Command command(program.name, program.summary);
  command.footer = run::program_help(program);
  auto& call = command.settings<Call>();
  call.bundle = std::make_shared<const Bundle>(std::move(*bundle));
  run::add_options(command, call.options, {"auto", "cuda", "cpu"});
  command.action = [&call, program] {
    run::share_machine(call.options);
    run::settle_options(program, call.options);
    run::execute(runnable_of(call), call.options);
  };
  return command;
}

}  // namespace
}  // namespace gcac

int main(int count, char** arguments) {
  return gcac::run::run_on_processes(gcac::standalone_command, count, arguments);
}
