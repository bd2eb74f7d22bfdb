// The runtime alone. `gcac build` copies this program and adds a compiled rule to its end.

#include "runtime/cpu/processor.hpp"
#include "runtime/cuda/device.hpp"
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

std::optional<run::Runnable> runnable_on(const std::shared_ptr<const Bundle>& bundle,
                                         const std::shared_ptr<Device>& device) {
  const Images* best = nullptr;
  for (const Images& images : bundle->images)
    if (runs_on(images, *device)) best = &images;
  for (const Module& module : bundle->modules)
    if (best != nullptr && module.target == device->target())
      return run::compiled(
          {bundle, &module}, device, [best](std::size_t plan) { return best->plans[plan]; },
          [best](std::size_t plan) { return best->batches[plan]; });
  return std::nullopt;
}

run::Runnable runnable_of(const Call& call) {
  const BackendOptions& backend = call.options.backend;
  if (backend.backend == "cuda" || (backend.backend == "auto" && !cuda::why_no_gpu(int(backend.device)))) {
    const std::shared_ptr<Device> gpu = open_gpu(int(backend.device));
    if (auto runnable = runnable_on(call.bundle, gpu)) return *runnable;
    if (backend.backend == "cuda")
      throw machine_error("this program was built with no code for the {}", gpu->name());
  }
  return runnable_on(call.bundle, open_cpu(int(backend.threads))).value();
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
