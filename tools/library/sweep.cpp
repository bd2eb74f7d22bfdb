#include "runtime/simulation/parameters.hpp"
#include "runtime/support/error.hpp"
#include "runtime/sweep/runs.hpp"
#include "tools/library/call.hpp"
#include "tools/library/program.hpp"
#include "tools/library/values.hpp"

namespace gcac::api {
namespace {

run::SweepOptions runs_of(const Program::Impl& program, const Setup& setup, const SweepOptions& options) {
  if (!setup.resume.empty()) throw call_error("a sweep starts its runs afresh, not from a checkpoint");
  run::SweepOptions runs = program.options_for(setup);
  runs.runs = within("the number of runs", options.runs, 1, run::max_runs);
  runs.every = within("every", options.every, 0, max_generation);
  runs.until_periodic = options.until_periodic;
  if (options.steps) runs.steps = within("the number of steps", *options.steps, 0, max_generation);
  if (options.average_after)
    runs.averaging = {within("average_after", *options.average_after, 0, max_generation),
                      std::max<std::int64_t>(runs.every, 1)};
  const auto add = [&](const std::string& name, const std::vector<Value>& values, bool goes_with_previous) {
    const bool names_rules = name == run::rule_sweep_name && program.source.with_rule;
    if (!names_rules && !run::names_seed(program.unit.program, name)) program.require_parameter(name);
    if (values.empty()) throw call_error("the sweep has no value for '{}'", name);
    if (goes_with_previous && values.size() != runs.sweeps.back().values.size())
      throw call_error("the column '{}' has {} values, and the one before it {}", name, values.size(),
                       runs.sweeps.back().values.size());
    run::Sweep& sweep = runs.sweeps.emplace_back(run::Sweep{name, {}, goes_with_previous});
    std::ranges::transform(values, std::back_inserter(sweep.values), text_of);
  };
  for (const auto& [name, values] : options.table) add(name, values, !runs.sweeps.empty());
  for (const auto& [name, values] : options.parameters) add(name, values, false);
  return runs;
}

// The swept parameters and the seed come first, with a run's values in each of its rows.
Table table_of(const gcac::Program& program, const run::Runs& runs, const std::vector<run::Sweep>& sweeps,
               const std::vector<std::vector<Row>>& rows) {
  const run::RunList& list = runs.list();
  const Settings swept = run::parse_settings(program, list.assignments(0));
  std::vector<std::vector<Bits>> settings(swept.size());
  std::vector<Bits> seeds, rule_numbers;
  const auto rules = std::ranges::find_if(sweeps, &run::Sweep::is_of_rules);
  Columns columns(runs.columns());
  for (std::int64_t run = 0; run < list.size(); ++run) {
    for (std::size_t n = 0; const auto& [id, bits] : run::parse_settings(program, list.assignments(run))) {
      const Value value = value_of(program[id], bits);
      const double* const real = std::get_if<double>(&value);
      settings[n].insert(settings[n].end(), rows[run].size(), real != nullptr ? bits_of(*real) : bits);
      ++n;
    }
    seeds.insert(seeds.end(), rows[run].size(), list.seed(run));
    if (rules != sweeps.end())
      rule_numbers.insert(rule_numbers.end(), rows[run].size(),
                          std::ranges::find(rules->values, list.rule(run)) - rules->values.begin());
    columns.add(rows[run]);
  }
  Table table;
  for (std::size_t n = 0; n < swept.size(); ++n) {
    const Type type = program[swept[n].first].type.computed();
    table.emplace_back("", column_of(ScalarType::of(is_real(type) ? Type::F64 : type), settings[n]));
  }
  table.emplace_back("", copy_of(seeds));
  std::ranges::move(columns.table(), std::back_inserter(table));
  std::vector<std::string> names = list.header(runs.columns());
  if (rules != sweeps.end()) {
    // An array holds no text.
    const auto name = std::ranges::find(names, rules->name);
    table.emplace(table.begin() + (name - names.begin()), "", copy_of(rule_numbers));
    *name += ".index";
  }
  for (std::size_t n = 0; n < names.size(); ++n) table[n].first = names[n];
  return table;
}

}  // namespace

Table sweep(const Program& program, const Setup& setup, const SweepOptions& options) {
  Table table;
  Call(setup.context).perform_aside([&] {
    run::SweepOptions wanted = runs_of(program.impl(), setup, options);
    const run::Runnable runnable = program.impl().runnable_for(wanted, setup.context);
    run::Supervisor nobody;
    run::Runs runs(runnable, wanted, nobody);
    std::vector<std::vector<Row>> rows(runs.list().size());
    const auto keep = [&](std::int64_t run, const std::vector<Row>& more) {
      rows[run].insert(rows[run].end(), more.begin(), more.end());
    };
    runs.perform_all({keep, [](std::int64_t /*steps*/) {}, [](std::int64_t /*run*/) {}});
    table = table_of(*runnable.program, runs, wanted.sweeps, rows);
  });
  return table;
}

}  // namespace gcac::api
