#include <algorithm>
#include <cstdio>

#include "runtime/io/array.hpp"
#include "runtime/kernels/ssd/bnet.hpp"
#include "runtime/kernels/ssd/exact.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/kernel_options.hpp"

namespace gcac {
namespace {

struct SsdOptions {
  std::string network;
  std::optional<std::int64_t> random_genes;
  ssd::Effort effort;
  bool exact = false;
  std::string states;
  BackendOptions backend;
  StatsFile stats;
};

ssd::Network load_network(const SsdOptions& options) {
  if (options.random_genes) return ssd::random_network(int(*options.random_genes), options.effort.seed);
  if (extension_of(options.network) == ".npy") return ssd::read_table(*io::open_array(options.network));
  ssd::Network network = ssd::parse_bnet(read_text(options.network, ssd::bnet_size_limit), options.network);
  if (network.inputs > 0)
    note(formatted("these genes have no rule, so only a perturbation changes them: {}",
                   joined(std::span(network.genes).last(network.inputs), ", ")));
  ssd::tabulate(network);
  return network;
}

// The states that occur, the most probable first.
void save_state_rows(const std::string& path, const ssd::Network& network,
                     const std::vector<double>& states) {
  std::vector<ssd::u32> order;
  for (ssd::u32 state = 0; state < states.size(); ++state)
    if (states[state] > 0) order.push_back(state);
  std::ranges::stable_sort(order, std::greater(), [&](ssd::u32 state) { return states[state]; });
  OutputFile file(path);
  std::string last_column = "probability";
  while (std::ranges::count(network.genes, last_column) > 0) last_column.insert(0, "state.");
  file.write(formatted("{},{}\n", joined(network.genes, ","), last_column));
  for (const ssd::u32 state : order) {
    std::string row;
    for (std::size_t gene = 0; gene < network.genes.size(); ++gene) row += state >> gene & 1 ? "1," : "0,";
    file.write(formatted("{}{}\n", row, states[state]));
  }
  file.commit();
}

void save_states(const std::string& path, const ssd::Network& network, const std::vector<double>& states) {
  if (extension_of(path) == ".csv") return save_state_rows(path, network, states);
  const auto writer = io::create_array(path, {io::Element::F64, {std::int64_t(states.size())}});
  writer->write(std::as_bytes(std::span(states)));
  writer->commit();
}

void report_steady_state(const SsdOptions& options, const ssd::Network& network,
                         const ssd::SteadyState& result, JsonObject stats) {
  std::string table = "gene,probability_on,standard_error\n";
  for (std::size_t gene = 0; gene < network.genes.size(); ++gene)
    table += formatted("{},{:.12g},{:.3g}\n", network.genes[gene], result.probability_on[gene],
                       result.standard_error[gene]);
  if (!options.states.empty()) save_states(options.states, network, result.states);
  stats.emplace_back("genes", std::int64_t(network.genes.size()));
  stats.emplace_back("converged", result.doubt.empty());
  options.stats.write(stats);
  print(table);
}

void iterate_distribution(const SsdOptions& options, const ssd::Network& network) {
  const Stopwatch watch;
  const ssd::ExactAnswer answer = ssd::solve_exactly(network, options.effort.perturbation);
  const double seconds = watch.seconds();
  report_steady_state(options, network, answer,
                      {{"backend", "cpu"},
                       {"iterations", answer.iterations},
                       {"residual", answer.residual},
                       {"run_seconds", seconds}});
  console().tell(
      formatted("{} states, {} iterations in {:.3g} s on cpu, where --exact always runs; residual {:.2g}",
                network.table.size(), answer.iterations, seconds, answer.residual));
  if (!answer.doubt.empty()) warn(formatted("the distribution has not converged: {}", answer.doubt));
}

void sample_chains(const SsdOptions& options, const ssd::Network& network,
                   const std::optional<cuda::Device>& gpu) {
  const ssd::Effort& effort = options.effort;
  const ssd::Estimate result = ssd::estimate(network, effort, gpu);
  report_steady_state(options, network, result,
                      {{"backend", backend_name(gpu)},
                       {"chains", effort.chains},
                       {"burn_in", result.burn_in},
                       {"steps", result.steps},
                       {"ks_distance", result.distance},
                       {"compile_seconds", result.setup_seconds},
                       {"run_seconds", result.run_seconds},
                       {"steps_per_second",
                        double(effort.chains) * double(result.burn_in + result.steps) / result.run_seconds}});
  console().tell(formatted(
      "{} chains of {} + {} steps in {:.3g} s on {}; Kolmogorov-Smirnov distance between the halves {:.2g}",
      effort.chains, result.burn_in, result.steps, result.run_seconds, backend_name(gpu), result.distance));
  if (!result.doubt.empty())
    warn(formatted("the chains have not converged: {}. Raise --steps{}", result.doubt,
                   network.table.empty() ? " and --burn-in" : " and --burn-in, or use --exact"));
}

void check_ssd_call(const SsdOptions& options) {
  if (options.network.empty() == !options.random_genes)
    throw call_error("give either a network's file or --random GENES");
  if (!ssd::mixes(options.effort.perturbation))
    throw call_error(
        "--perturbation must be at least 1e-12 and below 1; at 0 or 1 there is no single steady state");
  if (!(options.effort.standard_error > 0)) throw call_error("--standard-error must be above 0");
  if (options.states.empty()) return;
  if (extension_of(options.states) != ".csv" && extension_of(options.states) != ".npy")
    throw call_error("--states saves a .csv or a .npy file, not {}", options.states);
  reserve_output(options.states, "--states");
}

void run_ssd(const SsdOptions& options) {
  check_ssd_call(options);
  const ssd::Network network = load_network(options);
  if (network.table.empty() && (options.exact || !options.states.empty()))
    throw call_error(
        "{} serves up to {} genes, and {} has {}; leave it out to sample each gene's probability",
        options.exact ? "--exact" : "--states", ssd::most_tabulated_genes, options.network,
        network.genes.size());
  const std::optional<cuda::Device> gpu = choose_gpu(options.backend);
  options.exact ? iterate_distribution(options, network) : sample_chains(options, network, gpu);
}

}  // namespace

Command ssd_command() {
  Command command("ssd", "The steady-state distribution of a Boolean network with perturbation");
  auto& options = command.settings<SsdOptions>();
  ssd::Effort& effort = options.effort;
  command.text("NETWORK", "", options.network, "BoolNet rules (.bnet), or a transition table (.npy)");
  command
      .integer("--random", options.random_genes, {1, ssd::most_tabulated_genes},
               "A random transition table of this many genes, in place of a file")
      .value = "GENES";
  command.real("--perturbation", "P", effort.perturbation, "The probability that a gene flips in a step")
      .required = true;
  command.flag("--exact", options.exact,
               "Iterate the whole distribution instead of sampling (up to 24 genes)");
  command.text("--states", "FILE", options.states, "Save the distribution over states, as .csv or .npy");
  command.group = "Sampling";
  command.integer("--chains", effort.chains, {2, ssd::most_chains}, "Independent chains (default 4096)");
  command.integer("--burn-in", effort.burn_in, {0, ssd::most_steps},
                  "Steps of a chain before it is sampled (default: 3/5 of the steps)");
  command.integer("--steps", effort.steps, {1, ssd::most_steps},
                  "Steps of a chain after that (default: until converged)");
  command.real("--standard-error", "E", effort.standard_error,
               "Without --steps, sample until no standard error is above this (default 0.001)");
  add_seed_option(command, effort.seed);
  command.group = "Options";
  add_backend_options(command, options.backend);
  options.stats.add_option(command);
  command.action = [&options] { run_ssd(options); };
  return command;
}

}  // namespace gcac
