#include <algorithm>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac-benchmark/benchmark.hpp"
#include "tools/gcac/options/command.hpp"

namespace gcac::benchmark {
namespace {

struct Workload {
  std::string_view name;
  void (*run)(Bench&);
  std::string_view summary;
  bool needs_gpu = true;
};

constexpr Workload workloads[] = {
    {"ceilings", ceilings_workload, "What the card can do: copying, logic, arithmetic, launches"},
    {"textbook", textbook_workload, "Automata with a thread a cell and a launch a generation"},
    {"rules", rules_workload, "The shipped rules on the GPU, against their targets"},
    {"cpu", cpu_workload, "Some of them on the CPU", false},
    {"threads", threads_workload, "Rules on more and more threads, beside as many separate runs", false},
    {"everyday", everyday_workload, "Everyday models as users write them, against their targets", false},
    {"drafts", drafts_workload, "Newcomers' first drafts, in several styles", false},
    {"idle", idle_workload, "Grids that are 99% idle, beside busy ones", false},
    {"tuning", tuning_workload, "The autotuner under a wrong model, beside the best schedule"},
    {"sweeps", sweeps_workload, "Many small runs at once on the GPU, against one large grid"},
    {"matmul", matmul_workload, "SGEMM and DGEMM, against cuBLAS and the textbook kernel"},
    {"ssd", ssd_workload, "The steady state of a Boolean network, against the textbook chain"},
    {"aig", aig_workload, "Random simulation of a circuit, level by level and compiled"},
    {"soma", soma_workload, "SOMA, against the variants A, B and C of its paper"},
};

struct Selection {
  std::vector<std::string> names;
  std::int64_t device = 0;
  bool cpu = false;
};

void run_workloads(const Selection& selection) {
  for (const std::string& name : selection.names)
    if (std::ranges::count(workloads, name, &Workload::name) == 0)
      throw call_error("there is no workload '{}'; --help lists them", name);
  const std::optional<std::string> no_gpu =
      selection.cpu ? "--cpu was given" : cuda::why_no_gpu(int(selection.device));
  Bench bench(int(selection.device), no_gpu.has_value());
  report_columns();
  for (const Workload& workload : workloads) {
    const bool is_named = std::ranges::count(selection.names, workload.name) > 0;
    if (!is_named && !selection.names.empty()) continue;
    if (!is_named && workload.needs_gpu && no_gpu) {
      print(formatted("# {} is skipped: {}\n", workload.name, *no_gpu));
      continue;
    }
    const Stopwatch watch;
    workload.run(bench);
    print(formatted("# {} took {:.1f} s\n", workload.name, watch.seconds()));
  }
}

Command benchmark_command() {
  Command command("gcac-benchmark",
                  "Measures gcac beside its baselines. Each result is checked before it is timed.");
  auto& selection = command.settings<Selection>();
  command.texts("WORKLOAD", "", selection.names, "Which to run (default: all that this machine can)");
  command.integer("--device", selection.device, {0, 1023}, "Which GPU, counted from 0");
  command.flag("--cpu", selection.cpu,
               "Run everyday, drafts and idle on the CPU, and by default skip what needs a GPU");
  command.footer = "Workloads:";
  for (const Workload& workload : workloads)
    command.footer += formatted("\n  {:<12} {}", workload.name, workload.summary);
  command.action = [&selection] { run_workloads(selection); };
  return command;
}

}  // namespace
}  // namespace gcac::benchmark

int main(int count, char** arguments) {
  return gcac::run_command_line(gcac::benchmark::benchmark_command, count, arguments);
}
