#include "gcac/kernels.hpp"

#include "compiler/driver/backends.hpp"
#include "compiler/driver/soma_cost.hpp"
#include "runtime/kernels/aig/witness.hpp"
#include "runtime/kernels/matmul/product.hpp"
#include "runtime/kernels/soma/optimise.hpp"
#include "runtime/kernels/ssd/formats.hpp"
#include "runtime/kernels/ssd/study.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "tools/aig_synthesis/random_runs.hpp"
#include "tools/library/call.hpp"
#include "tools/library/values.hpp"

namespace gcac::api {
namespace {

using OptionalGpu = std::optional<cuda::Device>;

template <class Work>
auto as_kernel(const Context& context, const Work& work) {
  decltype(work()) result;
  Call(context).perform_aside([&] {
    if (context.backend == "interp")
      throw call_error("a hand-written kernel runs on cuda or cpu, not on interp");
    result = work();
  });
  return result;
}

template <class Work>
auto on_device(const Context& context, const Work& work) {
  return as_kernel(context, [&] { return work(choose_gpu(backend_of(context))); });
}

gcac::matmul::Operand operand_of(const Array& array, const std::string& name) {
  return gcac::matmul::operand_of(run::reader_of(memory_array(array), name));
}

gcac::ssd::Network network_of(const std::variant<std::string, Array>& given) {
  if (const auto* path = std::get_if<std::string>(&given)) return gcac::ssd::read_network(*path);
  return gcac::ssd::read_table(*run::reader_of(memory_array(std::get<Array>(given)), "the transition table"));
}

gcac::ssd::Request request_of(const SsdOptions& options) {
  gcac::ssd::Request request = {{options.perturbation, within("the seed", options.seed, 0)},
                                options.exact,
                                options.asynchronous,
                                options.fix};
  gcac::ssd::Effort& effort = request.effort;
  if (options.chains)
    effort.chains = within("the number of chains", *options.chains, 2, gcac::ssd::most_chains);
  if (options.burn_in) effort.burn_in = within("the burn-in", *options.burn_in, 0, gcac::ssd::most_steps);
  if (options.steps) effort.steps = within("the number of steps", *options.steps, 1, gcac::ssd::most_steps);
  if (options.standard_error) effort.standard_error = *options.standard_error;
  if (options.chains || options.burn_in || options.steps || options.standard_error)
    request.exact = options.exact.value_or(false);
  gcac::ssd::check_request(request);
  return request;
}

SteadyState steady_state_of(const gcac::ssd::Study& study, const gcac::ssd::SteadyState& found) {
  return {study.genes(),         copy_of(found.probability_on), copy_of(found.standard_error),
          copy_of(found.states), found.doubt.empty(),           study.is_exact(),
          study.noise_share()};
}

KnockOuts knock_outs_of(const gcac::ssd::Scan& scan) {
  KnockOuts table = {{scan.knock_outs.begin() + 1, scan.knock_outs.end()}};
  std::vector<double> on, errors;
  for (const gcac::ssd::SteadyState& found : std::span(scan.results).subspan(1)) {
    on.insert(on.end(), found.probability_on.begin(), found.probability_on.end());
    errors.insert(errors.end(), found.standard_error.begin(), found.standard_error.end());
    table.converged.push_back(found.doubt.empty());
  }
  const auto rows_of = [&](const std::vector<double>& values) {
    const run::MemoryArray array = run::host_array(
        {io::Element::F64, {std::ssize(table.genes), std::ssize(scan.results[0].probability_on)}});
    std::ranges::copy(std::as_bytes(std::span(values)), array.data);
    return public_array(array);
  };
  table.probability_on = rows_of(on);
  table.standard_error = rows_of(errors);
  return table;
}

Array truths_of(std::string_view bits) {
  const run::MemoryArray array = run::host_array({io::Element::Bool, {std::ssize(bits)}});
  std::ranges::transform(bits, array.data, [](char bit) { return std::byte(bit == '1'); });
  return public_array(array);
}

// Some of each row's signals.
Array truths_of(const aig::Waves& waves, std::size_t first, std::size_t count) {
  const run::MemoryArray array = run::host_array({io::Element::Bool, {waves.cycles, std::int64_t(count)}});
  std::byte* next = array.data;
  for (std::int64_t cycle = 0; cycle < waves.cycles; ++cycle)
    for (const char bit : waves.row(cycle).substr(first, count)) *next++ = std::byte(bit == '1');
  return public_array(array);
}

// As '0' and '1'.
void read_bits(const Array& array, const std::string& name, std::string& bits) {
  run::reader_of(memory_array(array), name)
      ->read_as(io::Element::Bool, std::as_writable_bytes(std::span(bits)),
                {0, 1, "a signal, which is 0 or 1"});
  for (char& bit : bits) bit += '0';
}

aig::Stimulus stimulus_of(const aig::Circuit& circuit, const Array& inputs,
                          const std::optional<Array>& start) {
  if (inputs.shape.size() != 2 || inputs.shape[1] != circuit.inputs)
    throw input_error("the inputs", "the shape is {}, but each cycle needs a row of {}",
                      io::shape_text(inputs.shape), circuit.inputs);
  aig::Stimulus stimulus = {aig::reset_state(circuit), aig::Waves(circuit.inputs, inputs.shape[0])};
  read_bits(inputs, "the inputs", stimulus.inputs.bits);
  if (!start) return stimulus;
  if (start->shape != io::Shape{std::ssize(circuit.latches)})
    throw input_error("the start", "the shape is {}, but it needs a value for each latch, {} in all",
                      io::shape_text(start->shape), circuit.latches.size());
  std::string values = stimulus.start;
  read_bits(*start, "the start", values);
  stimulus.start = aig::start_state(circuit, values, "the start");
  return stimulus;
}

run::Setup setup_of(const SomaOptions& options, const gcac::Program& program) {
  run::Setup setup;
  for (const auto& [name, value] : options.parameters)
    if (const auto* path = std::get_if<std::string>(&value); path && run::find_array_parameter(program, name))
      setup.inputs.push_back({name, *path});
    else
      setup.parameters.emplace_back(name, text_of(value));
  for (const auto& [name, given] : options.data) setup.inputs.push_back(file_of(name, name, given));
  return setup;
}

Array reals_of(Type precision, const std::vector<double>& values) {
  return precision == Type::F64 ? copy_of(values) : copy_of(std::vector<float>(values.begin(), values.end()));
}

gcac::soma::Cost cost_of(const SomaOptions& options) {
  const auto dimensions =
      int(within("the number of dimensions", options.dimensions, 1, gcac::soma::most_dimensions));
  if (options.cost.empty() == options.text.empty()) throw call_error("give either a cost or its text");
  std::vector<gcac::soma::Bounds> bounds;
  bounds.reserve(options.bounds.size());
  for (const auto& [low, high] : options.bounds) bounds.push_back({low, high});
  gcac::CompileOptions source = {.file = options.cost};
  if (!options.text.empty()) source = {.file = "<text>", .text = options.text};
  return load_cost(source, dimensions, bounds,
                   [&](const gcac::Program& program) { return setup_of(options, program); });
}

gcac::soma::Settings settings_of(const SomaOptions& options) {
  const auto& names = gcac::soma::strategy_names;
  const auto* const strategy = std::ranges::find(names, lower_case(options.strategy));
  if (strategy == names.end())
    throw call_error("the strategy must be one of {}, not '{}'", joined(names, ", "), options.strategy);
  return {gcac::soma::Strategy(strategy - names.begin()),
          within("the population", options.population, 2, gcac::soma::largest_population),
          within("the number of migrations", options.migrations, 0, gcac::soma::most_migrations),
          options.step,
          options.path_length,
          options.prt,
          options.stop_cost,
          within("the seed", options.seed, 0)};
}

}  // namespace

Array matmul(const Array& left, const Array& right, const std::string& precision, const Context& context) {
  return on_device(context, [&](const OptionalGpu& gpu) {
    const auto product = std::make_shared<gcac::matmul::Product>(
        gcac::matmul::multiply(operand_of(left, "the left array"), operand_of(right, "the right array"),
                               gcac::matmul::precision_named(precision), gpu));
    return public_array({.layout = {product->matrix.element(), product->shape},
                         .strides = run::dense_strides(product->shape),
                         .data = product->matrix.bytes().data(),
                         .owner = product});
  });
}

SteadyState ssd(const std::variant<std::string, Array>& network, const SsdOptions& options,
                const Context& context) {
  return as_kernel(context, [&] {
    const BackendOptions backend = backend_of(context);
    const gcac::ssd::Request request = request_of(options);
    const gcac::ssd::Study study(network_of(network), request);
    const OptionalGpu gpu = study.is_exact() ? std::nullopt : choose_gpu(backend);
    const auto require_converged = [&](const std::string& doubt) {
      if (!doubt.empty() && !options.allow_unconverged) throw gcac::ssd::convergence_error(doubt);
    };
    if (!options.knock_outs) {
      const gcac::ssd::SteadyState found = study.solve(gpu);
      require_converged(found.doubt);
      return steady_state_of(study, found);
    }
    const gcac::ssd::Scan scan = study.scan_knock_outs(gpu);
    require_converged(scan.doubt);
    SteadyState result = steady_state_of(study, scan.results[0]);
    result.knock_outs = knock_outs_of(scan);
    return result;
  });
}

AigTrace aig_trace(const std::string& path, const Array& inputs, const std::optional<Array>& start,
                   const Context& context) {
  // A single run is over on the CPU before a GPU has started.
  Context chosen = context;
  if (chosen.backend == "auto") chosen.backend = "cpu";
  return on_device(chosen, [&](const OptionalGpu& gpu) {
    const aig::Circuit circuit = aig::read_aiger(path);
    const aig::Stimulus stimulus = stimulus_of(circuit, inputs, start);
    const std::vector<aig::Literal> signals = aig::all_signals(circuit);
    const aig::Waves waves =
        gpu ? aig::trace_by_levels(*gpu, circuit, stimulus, signals) : aig::trace(circuit, stimulus, signals);
    if (const auto verdict = aig::judge(circuit, waves); verdict && verdict->section == 'c')
      warn(aig::verdict_text(circuit, *verdict));
    const std::size_t outputs = circuit.outputs.size(), latches = circuit.latches.size();
    return AigTrace{truths_of(waves, 0, outputs), truths_of(waves, outputs, circuit.bad.size()),
                    truths_of(waves, waves.width - latches, latches)};
  });
}

AigTally aig_random(const std::string& path, const AigOptions& options, const Context& context) {
  return on_device(context, [&](const OptionalGpu& gpu) {
    const std::int64_t cycles = within("the number of cycles", options.cycles, 1, aig::most_cycles);
    const aig::Trials trials = {
        within("the number of patterns", options.patterns, 1, aig::most_samples / cycles), cycles,
        within("the seed", options.seed, 0)};
    const aig::Circuit circuit = aig::read_aiger(path);
    aig::RandomRuns runs(circuit, trials, gpu);
    const aig::Tally tally = runs.run();
    aig::require_tested(circuit, trials, tally, path);
    AigTally result = {{}, copy_of(tally.probabilities()), tally.samples, tally.survivors};
    for (std::size_t n = 0; n < tally.ones.size(); ++n) result.names.push_back(circuit.result_name(n));
    if (const auto& failure = tally.failure) {
      const aig::Stimulus witness = runs.stimulus(failure->pattern, failure->cycle + 1);
      result.witness = truths_of(witness.inputs, 0, circuit.inputs);
      result.witness_start = truths_of(witness.start);
    }
    return result;
  });
}

Optimum soma(const SomaOptions& options, const Context& context) {
  return on_device(context, [&](const OptionalGpu& gpu) {
    const gcac::soma::Cost cost = cost_of(options);
    std::vector<double> history;
    const gcac::soma::Optimum best =
        gcac::soma::optimise(cost, settings_of(options), gpu,
                             [&](const gcac::soma::Standing& now) { history.push_back(now.best_cost); });
    gcac::soma::warn_of_doubts(cost, best);
    return Optimum{best.best_cost,     reals_of(cost.precision, best.position), best.migration,
                   best.evaluations,   reals_of(cost.precision, history),       best.on_bounds.low,
                   best.on_bounds.high};
  });
}

}  // namespace gcac::api
