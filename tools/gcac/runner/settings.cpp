#include "tools/gcac/runner/settings.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "runtime/io/text_table.hpp"
#include "runtime/patterns/pattern.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/sweep/run_list.hpp"
#include "tools/gcac/runner/parameter_file.hpp"

namespace gcac::run {
namespace {

// Of a column that names no parameter. One with values may be a misspelling, so it is not.
bool is_remark(const Program& program, const io::TextTable& table, std::size_t column) {
  const auto could_take = [&](const Variable& parameter) {
    const auto is_value = [&](const io::TextTable::Record& record) {
      const std::string word = lower_case(record.cells[column]);
      const auto is_meant = [&](const std::string& state) { return lower_case(state) == word; };
      return parse_real(word) || word == "true" || word == "false" ||
             std::ranges::any_of(parameter.type.states, is_meant);
    };
    return parameter.kind == Variable::Kind::Parameter &&
           (lower_case(parameter.name) == lower_case(table.headings[column]) ||
            std::ranges::any_of(table.records, is_value));
  };
  return lower_case(table.headings[column]) != "seed" && std::ranges::none_of(program.variables, could_take);
}

// What a column sets. The seed is read as a parameter would be.
Variable setting_of(const Program& program, const std::string& heading, const std::string& place) {
  const auto is_headed = [&](const Variable& variable) {
    return variable.kind == Variable::Kind::Parameter && lower_case(variable.name) == lower_case(heading);
  };
  if (lower_case(heading) == "seed" && std::ranges::none_of(program.variables, is_headed))
    return {.name = "seed", .kind = Variable::Kind::Parameter, .type = ScalarType::of(Type::Int)};
  return program[parameter_in_file(program, heading, place)];
}

std::vector<std::string> rules_in(const io::TextTable& table, std::size_t column, const std::string& path) {
  std::vector<std::string> rules;
  for (const io::TextTable::Record& record : table.records) {
    if (record.cells[column].empty())
      throw input_error(formatted("{}:{}", path, record.line), "the rule is empty");
    rules.push_back(record.cells[column]);
  }
  return rules;
}

std::vector<Sweep> sweeps_of_table(const Program& program, const std::string& path,
                                   const io::TableOptions& tables, bool sweeps_rules) {
  std::vector<std::string> names = {"seed"};
  if (sweeps_rules) names.emplace_back(rule_sweep_name);
  for (const VariableId id : settable_parameters(program)) names.push_back(program[id].name);
  const io::TextTable table = io::read_text_table(path, tables.of(path), names);
  if (std::ssize(table.records) > max_runs) throw input_error(path, "it has more than {} rows", max_runs);
  std::vector<Sweep> sweeps;
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    // That is the column of row labels which pandas and R add.
    if (column == 0 && table.headings.size() > 1 && table.headings[0].empty()) continue;
    if (sweeps_rules && lower_case(table.headings[column]) == rule_sweep_name) {
      sweeps.push_back({std::string(rule_sweep_name), rules_in(table, column, path), !sweeps.empty()});
      continue;
    }
    if (is_remark(program, table, column)) {
      note(formatted("{}: the column {} names no parameter and holds no value, so it is left out", path,
                     in_quotes(table.headings[column])));
      continue;
    }
    const std::string place = formatted("{}:{}", path, table.heading_line);
    const Variable parameter = setting_of(program, table.headings[column], place);
    if (!parameter.shape.empty())
      throw input_error(
          place,
          "'{0}' is an array, which a sweep changes by the name of its file, as in -i {0}={0}-{{run}}.npy",
          parameter.name);
    if (std::ranges::count(sweeps, parameter.name, &Sweep::name) > 0)
      throw input_error(place, "'{}' has two columns", parameter.name);
    Sweep sweep = {parameter.name, {}, !sweeps.empty()};
    for (const io::TextTable::Record& record : table.records)
      sweep.values.push_back(
          value_in_file(parameter, record.cells[column], formatted("{}:{}", path, record.line)));
    sweeps.push_back(std::move(sweep));
  }
  if (sweeps.empty()) throw input_error(path, "none of its columns names a parameter");
  return sweeps;
}

void move_arrays(const Program& program, std::vector<Assignment>& from, std::vector<NamedFile>& to) {
  std::erase_if(from, [&](const Assignment& assignment) {
    const bool is_file = find_array_parameter(program, assignment.first) &&
                         io::is_array_file(split_part(assignment.second).file);
    if (!is_file) return false;
    const auto other = std::ranges::find(to, assignment.first, &NamedFile::name);
    if (other != to.end() && other->path != assignment.second)
      throw call_error("'{}' is given twice, as '{}' and as '{}'; keep one", other->name, other->path,
                       assignment.second);
    to.push_back({assignment.first, assignment.second});
    return true;
  });
}

// They go before the options' own, which so override them.
void add_parameter_files(const Program& program, Options& options) {
  std::map<std::string, std::string> paths;  // By parameter.
  for (const std::string& path : options.parameter_files) {
    const auto claim = [&](const std::string& name) {
      if (const std::string& first = paths.try_emplace(name, path).first->second; first != path)
        throw call_error("'{}' is given twice, in {} and in {}; keep one", name, first, path);
    };
    const Setup file = read_parameter_file(program, path);
    for (const Assignment& parameter : file.parameters) claim(parameter.first);
    for (const NamedFile& input : file.inputs) claim(input.name);
    options.parameters.insert(options.parameters.begin(), file.parameters.begin(), file.parameters.end());
    options.inputs.insert(options.inputs.begin(), file.inputs.begin(), file.inputs.end());
  }
}

}  // namespace

std::string first_swept_rule(const Options& options, bool has_program) {
  const auto sweep = std::ranges::find(options.sweeps, rule_sweep_name, &Sweep::name);
  if (sweep != options.sweeps.end()) return sweep->values[0];
  std::string rule;
  for (const auto& named : options.sweep_tables) {
    const std::optional<Error> fault = failure_of([&] {
      const std::string& path = named.second;
      const io::TextTable table =
          io::read_text_table(path, options.tables.of(path), {std::string(rule_sweep_name)});
      for (std::size_t column = 0; column < table.headings.size(); ++column)
        if (lower_case(table.headings[column]) == rule_sweep_name) rule = rules_in(table, column, path)[0];
    });
    // A program reports it later, when its parameters help to find the headings.
    if (fault && !has_program) throw Error(*fault);
  }
  return rule;
}

void settle_options(const Program& program, Options& options, bool sweeps_rules) {
  move_arrays(program, options.parameters, options.inputs);
  move_arrays(program, options.changes, options.changed_data);
  add_parameter_files(program, options);
  for (const auto& [place, path] : std::views::reverse(options.sweep_tables)) {
    const std::vector<Sweep> columns = sweeps_of_table(program, path, options.tables, sweeps_rules);
    options.sweeps.insert(options.sweeps.begin() + std::ptrdiff_t(place), columns.begin(), columns.end());
  }
  // It can be read only once, and a sweep reads its inputs for each run.
  for (NamedFile& input : options.inputs)
    if (input.path == patterns::standard_input && !input.pattern)
      input.pattern = std::make_shared<const patterns::Pattern>(patterns::read_pattern(input.path));
  if (options.average_after)
    options.averaging = {*options.average_after, std::max<std::int64_t>(options.every, 1)};
}

}  // namespace gcac::run
