#include "tools/library/program.hpp"

#include <algorithm>

#include "compiler/diagnostics/report.hpp"
#include "compiler/driver/explanation.hpp"
#include "compiler/driver/golly_line.hpp"
#include "compiler/driver/shipped_rules.hpp"
#include "compiler/driver/swept_runnables.hpp"
#include "compiler/driver/translation_choice.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/words.hpp"
#include "tools/library/call.hpp"
#include "tools/library/values.hpp"

namespace gcac::api {
namespace {

std::shared_ptr<const Program::Impl> checked_program(gcac::CompileOptions wanted,
                                                     const CompileOptions& options) {
  const auto program = std::make_shared<Program::Impl>();
  const Context nobody;
  Call(nobody).perform(false, [&] {
    wanted.rule = options.rule;
    wanted.strategy = options.only_general ? "general" : "auto";
    wanted.overrides.definitions = assignments_of(options.constants);
    try {
      if (!options.boundary.empty()) wanted.overrides.boundaries = parse_boundaries(options.boundary);
    } catch (const std::invalid_argument& expected) {
      throw call_error("the boundary must be {}, not '{}'", expected.what(), options.boundary);
    }
    try {
      wanted.set_schedule(options.schedule);
    } catch (const std::invalid_argument& expected) {
      throw call_error("the schedule must be {}, not '{}'", expected.what(), options.schedule);
    }
    program->options = wanted;
    program->source = program_source(wanted, options.pattern);
    program->pattern_file = program->source.is_pattern ? wanted.file : options.pattern;
    program->unit = unit_of(program->source, wanted.overrides);
    if (!program->source.is_translation) check_golly_line(program->unit);
  });
  return program;
}

std::vector<std::string> field_names(const gcac::Program& program) {
  std::vector<std::string> names;
  for (const FieldId field : state_fields(program)) names.push_back(run::short_name(program, field));
  return names;
}

gcac::Error unknown_name(const gcac::Program& program, std::string_view what, const std::string& name,
                         const std::vector<std::string>& known) {
  return call_error("{} has no {} '{}'; it has {}{}", program.name, what, name,
                    known.empty() ? "none" : joined(known, ", "),
                    diagnostics::suggestion(name, {known.begin(), known.end()}));
}

}  // namespace

std::string version() { return GCAC_VERSION; }

void add_cuda_folder(const std::string& folder) { jit::add_cuda_folder(folder); }

std::vector<std::string> shipped_rules() {
  std::vector<std::string> names(shipped_rule_files().size());
  std::ranges::transform(shipped_rule_files(), names.begin(), shipped_name);
  return names;
}

Program Program::compile(const std::string& text, const CompileOptions& options, const std::string& name) {
  return Program(checked_program({.file = name, .text = text}, options));
}

Program Program::load(const std::string& file, const CompileOptions& options) {
  return Program(checked_program({.file = file}, options));
}

std::string Program::name() const { return impl_->unit.program.name; }

std::string Program::text() const { return impl_->source.source.text; }

std::vector<std::string> Program::fields() const { return field_names(impl_->unit.program); }

std::vector<std::string> Program::views() const {
  std::vector<std::string> names(impl_->unit.program.views.size());
  std::ranges::transform(impl_->unit.program.views, names.begin(), &View::name);
  return names;
}

std::vector<std::string> Program::observations() const {
  std::vector<std::string> names(impl_->unit.program.observations.size());
  std::ranges::transform(impl_->unit.program.observations, names.begin(), &Observable::name);
  return names;
}

std::vector<std::string> Program::array_parameters() const {
  std::vector<std::string> names;
  for (const VariableId id : run::array_parameters(impl_->unit.program))
    names.push_back(impl_->unit.program[id].name);
  return names;
}

VariableId Program::Impl::array_named(const std::string& name) const {
  std::vector<std::string> names;
  for (const VariableId id : run::array_parameters(unit.program)) names.push_back(unit.program[id].name);
  if (const VariableId id = run::find_array_parameter(unit.program, name)) return id;
  throw unknown_name(unit.program, "array parameter", name, names);
}

std::vector<run::NamedFile> Program::Impl::data_files(const Sources& data) const {
  std::vector<run::NamedFile> files;
  for (const auto& [name, given] : data)
    files.push_back(file_of(name, unit.program[array_named(name)].name, given));
  return files;
}

FieldId Program::Impl::field_named(const std::string& name) const {
  const gcac::Program& program = unit.program;
  const auto is_meant = [&](FieldId field) {
    return name.empty() || name == program[field].name || name == run::full_name(program, field);
  };
  if (std::ranges::none_of(state_fields(program), is_meant))
    throw unknown_name(program, "field", name, field_names(program));
  return run::find_field(program, name);
}

void Program::Impl::require_subject(const std::string& name) const {
  std::vector<std::string> names = field_names(unit.program);
  for (const View& view : unit.program.views) names.push_back(view.name);
  for (const std::string& one : nonempty_parts(name, ','))
    if (one.find('.') == one.npos && std::ranges::count(names, one) == 0)
      throw unknown_name(unit.program, "view or field", one, names);
}

void Program::Impl::require_parameter(const std::string& name) const {
  std::vector<std::string> names;
  for (const VariableId id : run::settable_parameters(unit.program)) names.push_back(unit.program[id].name);
  if (source.is_translation) names.emplace_back(density_name);
  if (std::ranges::count(names, name) == 0) throw unknown_name(unit.program, "scalar parameter", name, names);
}

run::SweepOptions Program::Impl::options_for(const Setup& setup) const {
  run::SweepOptions runs;
  within("the length of the size", std::ssize(setup.size), 0, std::ssize(extent_names));
  for (std::size_t axis = 0; axis < setup.size.size(); ++axis)
    runs.parameters.emplace_back(extent_names[axis],
                                 std::to_string(within(extent_names[axis], setup.size[axis], 1, max_extent)));
  std::ranges::copy(assignments_of(setup.parameters), std::back_inserter(runs.parameters));
  for (const auto& [name, value] : runs.parameters) require_parameter(name);
  if (!setup.resume.empty()) runs.changes = std::exchange(runs.parameters, {});
  if (setup.seed) runs.seed = within("the seed", *setup.seed, 0);
  runs.resume = setup.resume;
  runs.quiet = true;
  if (source.pattern) runs.inputs.push_back({.path = pattern_file, .pattern = source.pattern});
  for (const auto& [name, input] : setup.inputs) {
    const std::string& holder =
        run::find_array_parameter(unit.program, name) ? name : unit.program[field_named(name)].name;
    run::NamedFile file = file_of(name, holder, input);
    if (!source.pattern || file.path != pattern_file) runs.inputs.push_back(std::move(file));
  }
  std::ranges::move(data_files(setup.data),
                    std::back_inserter(setup.resume.empty() ? runs.inputs : runs.changed_data));
  run::read_patterns(runs);
  return runs;
}

run::Runnable Program::Impl::runnable_for(run::SweepOptions& runs, const Context& context) const {
  unit.program.require_step();
  return runnable_for_runs(unit, source, options, backend_of(context), runs, false, true);
}

std::string explain(const Program& program, const Setup& setup) {
  const Program::Impl& impl = program.impl();
  std::string text;
  Call(setup.context).perform(setup.context.backend != "cpu", [&] {
    run::SweepOptions runs = impl.options_for(setup);
    ir::Unit unit = impl.unit;
    choose_translation(unit, impl.source, impl.options.overrides, runs);
    text = gcac::explain(std::move(unit), runs, target_of(backend_of(setup.context)), impl.options);
  });
  return text;
}

}  // namespace gcac::api
