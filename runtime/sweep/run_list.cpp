#include "runtime/sweep/run_list.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>
#include <utility>

#include "runtime/recording/file_names.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/start.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/words.hpp"

namespace gcac::run {

bool names_seed(const Program& program, const std::string& name) {
  return name == "seed" && std::ranges::none_of(program.variables, [&](const Variable& variable) {
           return variable.kind == Variable::Kind::Parameter && variable.name == name;
         });
}

RunList::RunList(const Program& program, const SweepOptions& options)
    : program_(program), options_(options), common_(options), size_(options.runs.value_or(1)) {
  if (options.seed.value_or(0) > INT64_MAX - (size_ - 1))
    throw call_error("{} seeds from {} pass the largest seed", size_, options.seed.value_or(0));
  for (const Sweep& sweep : options.sweeps) {
    if (std::ranges::count(options.sweeps, sweep.name, &Sweep::name) > 1)
      throw call_error("'{}' is swept twice", sweep.name);
    if (std::ranges::count(options.changes, sweep.name, &Assignment::first) > 0)
      throw call_error("'{}' is swept, so it cannot be changed too", sweep.name);
    if (names_seed(program, sweep.name)) check_seeds(sweep);
    if (!sweep.goes_with_previous) size_ *= std::ssize(sweep.values);
    if (size_ > max_runs) throw call_error("the sweep has more than {} runs", max_runs);
  }
  if (size_ == 1) return;
  refuse_shared_names();
  read_shared_data();
  if (!options.resume.empty()) adopt_saved_settings();
}

void RunList::check_seeds(const Sweep& seeds) const {
  if (options_.seed || options_.runs.value_or(1) > 1)
    throw call_error("the sweep lists its seeds, so it takes no first seed and no number of runs");
  for (const std::string& text : seeds.values)
    if (parse_integer(text).value_or(-1) < 0)
      throw call_error("a seed is a whole number from 0, not {}", in_quotes(text.substr(0, 80)));
}

void RunList::refuse_shared_names() const {
  std::vector<std::string> paths = {options_.checkpoint};
  for (const NamedFile& output : options_.outputs) paths.push_back(output.path);
  for (const std::string& path : paths)
    if (!path.empty() && path_for(0, path, false) == path_for(size_ - 1, path, false))
      throw call_error(
          "{} would be written twice; put {{}} or {{run}} in the name, so that each run has a file of its "
          "own",
          path);
}

// A long table takes far longer to read than a small run does.
void RunList::read_shared_data() {
  std::set<VariableId> seen;
  for (NamedFile& input : std::views::reverse(common_.inputs))
    if (const VariableId id = find_array_parameter(program_, input.name);
        id && seen.insert(id).second && path_for(0, input.path, false) == input.path)
      input.values =
          std::make_shared<std::vector<Bits>>(read_data(program_, {input}, common_.tables)[0].second);
}

// The runs that never began have no checkpoint, and must start as the first did.
void RunList::adopt_saved_settings() {
  const RunOptions first = options(0);
  const Start saved = start_of(program_, first);
  common_.steps = saved.steps;
  if (saved.averages) common_.averaging = saved.averages->averaging();
  if (!(options_.changes.empty() && options_.changed_data.empty()) && has_unstarted_runs())
    throw call_error(
        "some runs of the sweep of {} never began, so they have nothing to change from; finish it first",
        first.resume);
  // Where each run has its own input, that may set its own size.
  std::vector<VariableId> own_extents;
  std::vector<bool> has_input(program_.fields.size());
  for (std::size_t n = 0; n < first.inputs.size(); ++n) {
    if (find_array_parameter(program_, first.inputs[n].name)) continue;
    const FieldId field = find_field(program_, first.inputs[n].name);
    const auto& extents = program_[program_[field].grid].extents;
    if (first.inputs[n].path != options_.inputs[n].path)
      own_extents.insert(own_extents.end(), extents.begin(), extents.end());
    has_input[field.index] = true;
  }
  for (const FieldId field : state_fields(program_))
    if (saved.state.loaded[field.index] != has_input[field.index] && has_unstarted_runs())
      throw call_error(
          "the sweep of {} began with{} a file for field {}, and its other runs must too; give the same "
          "--input as then",
          first.resume, has_input[field.index] ? "out" : "", full_name(program_, field));
  for (const VariableId id : array_parameters(program_))
    if (saved.state.given[id.index] &&
        std::ranges::count(first.inputs, program_[id].name, &NamedFile::name) == 0 && has_unstarted_runs())
      throw call_error(
          "the sweep of {} began with data for '{}', and its other runs must too; give the same --input as "
          "then",
          first.resume, program_[id].name);
  if (!rule(0).empty() && options_.rules.at(rule(0)).pattern) return require_size_of(saved.state);
  for (const VariableId id : settable_parameters(program_))
    if (saved.state.given[id.index] &&
        std::ranges::count(options_.sweeps, program_[id].name, &Sweep::name) == 0 &&
        std::ranges::count(own_extents, id) == 0)
      common_.parameters.emplace_back(program_[id].name, typed_text(program_[id].type, saved.state[id][0]));
}

// A pattern sets its own size and phase under each rule, so the first run's are not for the others.
void RunList::require_size_of(const State& saved) const {
  RunOptions first = options(0);
  const std::string checkpoint = std::exchange(first.resume, "");
  const Grid& grid = program_.grids[0];
  if (!grid.is_endless() && has_unstarted_runs() &&
      start_afresh(program_, first).state.extents(grid) != saved.extents(grid))
    throw call_error(
        "the sweep of {} began with a size, and its other runs must too; give the same --size as then",
        checkpoint);
}

bool RunList::has_unstarted_runs() const {
  for (std::int64_t run = size_ - 1; run > 0; --run)
    if (options(run).resume.empty()) return true;
  return false;
}

std::vector<Assignment> RunList::swept_values(std::int64_t run) const {
  std::vector<Assignment> chosen;
  std::int64_t period = size_;
  for (const Sweep& sweep : options_.sweeps) {
    if (!sweep.goes_with_previous) period /= std::ssize(sweep.values);
    chosen.emplace_back(sweep.name, sweep.values[run / period % sweep.values.size()]);
  }
  return chosen;
}

std::vector<Assignment> RunList::assignments(std::int64_t run) const {
  std::vector<Assignment> chosen = swept_values(run);
  std::erase_if(chosen, [&](const Assignment& one) {
    return names_seed(program_, one.first) || names_rules(one.first);
  });
  return chosen;
}

std::int64_t RunList::seed(std::int64_t run) const {
  for (const auto& [name, text] : swept_values(run))
    if (names_seed(program_, name)) return parse_integer(text).value_or(0);
  return options_.seed.value_or(0) + run % options_.runs.value_or(1);
}

bool RunList::names_rules(const std::string& name) const {
  return name == rule_sweep_name && std::ranges::any_of(options_.sweeps, &Sweep::is_of_rules);
}

std::string RunList::rule(std::int64_t run) const {
  for (const auto& [name, text] : swept_values(run))
    if (names_rules(name)) return text;
  return "";
}

std::vector<std::string> RunList::columns() const {
  std::vector<std::string> names;
  names.reserve(options_.sweeps.size() + 1);
  for (const Sweep& sweep : options_.sweeps)
    if (!names_seed(program_, sweep.name)) names.push_back(sweep.name);
  if (options_.is_sweep()) names.emplace_back("seed");
  return names;
}

std::vector<std::string> RunList::header(const std::vector<Column>& observed) const {
  std::vector<std::string> names = columns();
  const std::size_t swept = names.size() - std::size_t(options_.is_sweep());
  names.emplace_back("generation");
  for (const auto& [name, type] : observed)
    names.push_back(options_.is_sweep() && name == "seed" ? "observe.seed" : name);
  for (std::size_t n = 0; n < swept; ++n)
    if (std::ranges::count(names, names[n]) > 1) names[n].insert(0, "parameter.");
  return names;
}

std::vector<std::string> RunList::values(std::int64_t run) const {
  std::vector<std::string> texts;
  for (const Assignment& swept : swept_values(run))
    if (names_rules(swept.first))
      texts.push_back(swept.second);
    else if (!names_seed(program_, swept.first))
      for (const auto& [parameter, value] : parse_settings(program_, {swept}))
        texts.push_back(value_text(program_[parameter].type.computed(), value));
  if (options_.is_sweep()) texts.push_back(std::to_string(seed(run)));
  return texts;
}

// {} stands for whatever tells the files apart: the run's values, and the generation where there are frames.
std::string RunList::path_for(std::int64_t run, std::string path, bool has_frames) const {
  const std::vector<std::string> names = columns();
  std::vector<std::string> texts = values(run);
  std::vector<std::string> label;
  for (std::size_t n = 0; n < names.size(); ++n) {
    if (names_rules(names[n]))
      std::ranges::replace_if(
          texts[n], [](char letter) { return letter == '/' || letter == ':'; }, '_');
    path = replaced(path, formatted("{{{}}}", names[n]), texts[n]);
    label.push_back(formatted("{}-{}", names[n], texts[n]));
  }
  if (has_frames && path.find("{generation}") == path.npos) label.emplace_back("{generation}");
  path = replaced(path, "{run}", formatted("{:0{}}", run, std::to_string(size_ - 1).size()));
  return replaced(path, "{}", joined(label, "_"));
}

RunOptions RunList::options(std::int64_t run) const {
  RunOptions own = common_;
  if (!options_.is_sweep()) {
    own.resume = checkpoints_.latest(own.resume);
    return own;
  }
  own.of_run = formatted(" of run {}", run);
  own.sweep_checkpoint = own.checkpoint;
  for (Assignment& assignment : assignments(run)) own.parameters.push_back(std::move(assignment));
  own.seed = seed(run);
  if (!options_.rules.empty())
    if (const auto& pattern = options_.rules.at(rule(run)).pattern) own.inputs[0].pattern = pattern;

  for (NamedFile& input : own.inputs) input.path = path_for(run, input.path, false);
  for (NamedFile& output : own.outputs)
    output.path = path_for(run, output.path, own.every > 0 && !holds_all_frames(output.path));
  own.checkpoint = path_for(run, own.checkpoint, false);
  own.resume = checkpoints_.latest(path_for(run, own.resume, false));
  // A sweep that was interrupted has no checkpoints of the runs that it never began.
  if (std::error_code ignored; run > 0 && !std::filesystem::exists(own.resume, ignored)) own.resume.clear();
  return own;
}

}  // namespace gcac::run
