#include <algorithm>
#include <future>

#include "compiler/driver/backends.hpp"
#include "compiler/driver/golly_line.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/own_binary.hpp"
#include "runtime/support/words.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/compile_options.hpp"

namespace gcac {
namespace {

struct BuildCall {
  CompileOptions compile;
  std::string output;
  std::string gpus = "all";
};

std::vector<Images> gpu_kinds(const std::string& wanted) {
  if (wanted == "none") return {};
  if (const auto reason = jit::why_no_nvrtc()) {
    if (wanted != "all") throw machine_error("{}", *reason);
    warn("building for the CPU alone: " + *reason);
    return {};
  }
  const std::vector<int> known = jit::describe_nvrtc(cuda::first_gpus_sm()).archs;
  std::vector<Images> kinds;
  if (wanted == "all") {
    kinds.push_back({.sm = known.back(), .is_ptx = true});
    for (const int sm : known)
      if (kinds.back().is_ptx || sm / 10 != kinds.back().sm / 10) kinds.push_back({.sm = sm});
    return kinds;
  }
  for (const std::string& word : split(wanted, ',')) {
    const int sm = int(std::min<std::int64_t>(parse_integer(word).value_or(0), 10000));
    if (std::ranges::count(known, sm) == 0)
      throw call_error(
          "--gpus takes all, none, or compute capabilities from {} to {} such as 80,90; not '{}'",
          known.front(), known.back(), word);
    kinds.push_back({.sm = sm});
  }
  std::ranges::sort(kinds, {}, &Images::sm);
  return kinds;
}

Images compiled_for(Images images, const Module& module) {
  const auto image_of = [&](const std::string& source) {
    return images.sm == 0 ? jit::compile_cpp(source, images.march)
                          : jit::compile_cuda(source, images.sm, {.ptx = images.is_ptx}).image;
  };
  for (const Plan& plan : module.plans) {
    images.plans.push_back(image_of(plan.source));
    images.batches.push_back(plan.batch ? image_of(plan.batch->source) : "");
  }
  return images;
}

void build(const BuildCall& call) {
  const ProgramSource source = program_source(call.compile);
  ir::Unit unit = unit_of(source, call.compile.overrides);
  if (!source.is_translation) check_golly_line(unit);
  unit.program.require_step();
  const std::string runtime = find_helper_program("gcac-standalone");
  if (runtime.empty())
    throw machine_error(
        "the program gcac-standalone is not beside gcac or in ../libexec/gcac; install gcac again");
  protect_input(runtime);
  reserve_output(call.output, "--output");
  OutputFile file(call.output, 0777);
  std::vector<Images> kinds = gpu_kinds(call.gpus);
  Bundle bundle{{module_of(unit, Target::Cpu, call.compile)}};
  if (!kinds.empty()) bundle.modules.push_back(module_of(unit, Target::Cuda, call.compile));
  for (const cpu::Level& level : cpu::levels()) kinds.push_back({std::string(level.march)});

  std::vector<std::future<Images>> jobs;
  jobs.reserve(kinds.size());
  for (const Images& kind : kinds)
    jobs.push_back(
        std::async(std::launch::async, compiled_for, kind, std::cref(bundle.modules[kind.sm == 0 ? 0 : 1])));
  for (std::future<Images>& job : jobs) bundle.images.push_back(job.get());
  for (Module& module : bundle.modules)
    for (Plan& plan : module.plans) {
      plan.source.clear();
      if (plan.batch) plan.batch->source.clear();
    }
  file.write(with_bundle(read_file(runtime, std::size_t(1) << 32), bundle));
  file.commit();
}

}  // namespace

Command build_command() {
  Command command("build", "Make one executable that runs a program with no compiler, toolkit or gcac");
  auto& call = command.settings<BuildCall>();
  command.text("-o,--output", "EXE", call.output, "The executable").required = true;
  command.text("--gpus", "all|none|LIST", call.gpus,
               "GPUs to build for: all (the default), none, or compute capabilities such as 80,90");
  add_compile_options(command, call.compile);
  command.action = [&call] { build(call); };
  return command;
}

}  // namespace gcac
