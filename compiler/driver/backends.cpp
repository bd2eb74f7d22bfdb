#include "compiler/driver/backends.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "compiler/codegen/compile.hpp"
#include "compiler/driver/clock_analysis.hpp"
#include "compiler/driver/variants.hpp"
#include "compiler/endless/links.hpp"
#include "compiler/endless/lower.hpp"
#include "compiler/interp/interpreter.hpp"
#include "compiler/passes/parameters.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/jit/cache.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/simulation/runnable.hpp"
#include "runtime/support/own_binary.hpp"
#include "runtime/support/progress.hpp"

namespace gcac {
namespace {

ir::Unit ready_to_run(ir::Unit unit) {
  unit.program.step_clock = clock_of_step(unit);
  return endless::lowered(std::move(unit));
}

run::Runnable interpreted(ir::Unit unit, bool checks) {
  unit.program.step_reach = endless::reach_of_step(unit);
  const auto shared = std::make_shared<const ir::Unit>(ready_to_run(std::move(unit)));
  if (checks && shared->program.plane)
    throw call_error("--check needs a bounded grid; give --size for a pattern, or another --boundary");
  return run::on_own_grids(
      {.program = {shared, &shared->program},
       .make_engine =
           [shared, checks](const State& state) { return interp::make_interpreter(*shared, state, checks); },
       .concurrent = !checks});
}

// Each part can be there and the whole still fail, so a kernel goes all the way from source to the card.
void try_out(const cuda::Device& gpu) {
  const int sm = gpu.properties().sm;
  jit::require_nvrtc_for(sm);
  cuda::Binary(gpu, jit::compile_cuda(R"(extern "C" __global__ void probe() {})", sm).image).kernel("probe");
  gpu.require_memory(BackendOptions::least_gpu_bytes, "any run");
}

// A GPU stays open, since opening one takes longer than most runs do, and the driver may be gone when static
// objects are destroyed.
cuda::Device working_gpu(int ordinal) {
  static auto& gpus = *new std::map<int, cuda::Device>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (gpus.contains(ordinal)) return gpus.at(ordinal);
  const cuda::Device gpu(ordinal);
  try_out(gpu);
  return gpus.emplace(ordinal, gpu).first->second;
}

}  // namespace

std::optional<cuda::Device> choose_gpu(const BackendOptions& options) {
  std::optional<cuda::Device> gpu;
  takes_gpu(options, [&] { gpu = working_gpu(int(options.device)); });
  return gpu;
}

Target target_of(const BackendOptions& options) {
  return options.backend == "cuda" || choose_gpu(options) ? Target::Cuda : Target::Cpu;
}

std::string module_identity(const ir::Unit& unit, Target target, const CompileOptions& options) {
  std::string ranges = unit.expected_parameters ? "all known: " : "";
  const auto [small, exact] = passes::assumable_parameters(unit);
  for (const auto& assumed : {small, exact})
    for (const auto& [parameter, low, high] : assumed)
      ranges += formatted("{} {} {},", parameter.index, low, high);
  return formatted("{}\n{}\n{} {} {}\n{}\n{}", build_identity(), unit.program.identity,
                   target == Target::Cuda ? "cuda" : "cpu", options.strategy, tuning_text(options.tuning),
                   ranges, unit.imported_source);
}

std::string image_of(const std::string& source, Target target, int sm) {
  return target == Target::Cuda ? jit::compile_cuda(source, sm).image : jit::compile_cpp(source);
}

Module module_of(const ir::Unit& declared, Target target, const CompileOptions& options) {
  const ir::Unit unit = ready_to_run(declared);
  const auto compile = [&] {
    Module compiled = codegen::compile(unit, target, options.strategy == "general", options.tuning);
    // This unrolls every rule of the step, which a run from the cache is spared.
    compiled.program.step_reach = endless::reach_of_step(declared);
    return to_bytes(compiled);
  };
  Module module = module_from(jit::cached({"module", module_identity(unit, target, options)}, compile));
  // Its file, lines and comments are no part of its identity. What is hidden follows what is declared.
  Program& program = module.program;
  const Program& source = unit.program;
  std::tie(program.file, program.imported_files, program.source, program.summary, program.golly_rule,
           program.golly_parameters, program.requirements, program.messages, program.step_clock) =
      std::tie(source.file, source.imported_files, source.source, source.summary, source.golly_rule,
               source.golly_parameters, source.requirements, source.messages, source.step_clock);
  for (std::size_t n = 0; n < source.variables.size(); ++n)
    program.variables[n].line = source.variables[n].line;
  std::ranges::copy(source.grids, program.grids.begin());
  std::ranges::copy(source.fields, program.fields.begin());
  if (source.plane) std::ranges::copy(source.plane->rules, program.plane->rules.begin());
  return module;
}

run::Runnable make_runnable(ir::Unit unit, const CompileOptions& compile, const BackendOptions& backend,
                            bool checks) {
  if (backend.backend == "interp") return interpreted(std::move(unit), checks);
  const Target target = choose_gpu(backend) ? Target::Cuda : Target::Cpu;
  const std::shared_ptr<Device> device =
      target == Target::Cuda ? open_gpu(int(backend.device)) : open_cpu(int(backend.threads));
  const Stopwatch watch;
  const auto module = std::make_shared<const Module>(module_of(unit, target, compile));
  const int sm = device->sm();
  const bool autotunes = compile.autotunes && !module->program.plane;
  run::Runnable runnable = run::compiled(
      module, device, [=](std::size_t plan) { return image_of(module->plans[plan].source, target, sm); },
      [=](std::size_t plan) { return image_of(module->plans[plan].batch.value().source, target, sm); },
      autotunes ? variants_of(std::move(unit), compile, module, *device) : nullptr);
  runnable.compile_seconds = watch.seconds();
  return runnable;
}

}  // namespace gcac
