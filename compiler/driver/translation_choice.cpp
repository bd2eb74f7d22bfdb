#include "compiler/driver/translation_choice.hpp"

#include <glob.h>

#include <set>

#include "runtime/simulation/checkpoint.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac {
namespace {

// Of every checkpoint that the name can stand for.
std::set<std::string> identities_of(const std::string& name) {
  std::string wildcards;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::size_t end = name[at] == '{' ? name.find('}', at) : name.npos;
    const bool is_special = std::string_view("*?[\\").find(name[at]) != name.npos;
    wildcards += end != name.npos ? "*" : (is_special ? "\\" : "") + name.substr(at, 1);
    if (end != name.npos) at = end;
  }
  glob_t found = {};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&found, globfree);
  glob(wildcards.c_str(), 0, nullptr, &found);
  std::set<std::string> identities;
  for (const char* path : std::span(found.gl_pathv, found.gl_pathc))
    identities.insert(run::identity_of_checkpoint(path));
  return identities;
}

bool gives_size(const run::SweepOptions& options) {
  const auto is_extent = [](const std::string& name) { return name == "width" || name == "height"; };
  const auto is_array = [](const run::NamedFile& input) {
    return !input.pattern && !patterns::is_pattern_file(input.path);
  };
  return std::ranges::any_of(options.parameters, is_extent, &run::Assignment::first) ||
         std::ranges::any_of(options.sweeps, is_extent, &run::Sweep::name) ||
         std::ranges::any_of(options.inputs, is_array);
}

bool gives_density(const run::SweepOptions& options) {
  return std::ranges::count(options.parameters, density_name, &run::Assignment::first) > 0 ||
         std::ranges::count(options.sweeps, density_name, &run::Sweep::name) > 0;
}

ir::Unit unit_of_translation(ProgramSource program, const notation::Translation& translation,
                             const sema::Options& overrides) {
  program.source.text = translation.text;
  return unit_of(program, overrides);
}

}  // namespace

ir::Unit unit_with_density(const ProgramSource& program, const sema::Options& overrides) {
  return unit_of_translation(program, program.translation_with_density(), overrides);
}

void choose_translation(ir::Unit& unit, const ProgramSource& program, const sema::Options& overrides,
                        const run::SweepOptions& options) {
  if (!program.is_translation) return;
  const auto unit_from = [&](const notation::Translation& translation) {
    return unit_of_translation(program, translation, overrides);
  };
  const std::set<std::string> identities = identities_of(options.resume);
  if (identities.contains(unit.program.identity)) return;
  if (gives_density(options) && !options.inputs.empty())
    throw call_error("the density is that of a random soup, and this run starts from {}",
                     options.inputs[0].path);
  if (gives_density(options) || (!identities.empty() && !program.pattern)) {
    ir::Unit soup = unit_with_density(program, overrides);
    if (gives_density(options) || identities.contains(soup.program.identity)) {
      unit = std::move(soup);
      return;
    }
  }
  if (unit.program.grids[0].is_endless() && (gives_size(options) || !identities.empty())) {
    ir::Unit bounded = unit_from(program.bounded_translation());
    const bool is_resumed = identities.contains(bounded.program.identity);
    if (is_resumed || gives_size(options)) unit = std::move(bounded);
    if (is_resumed) return;
  }
  // 0.1.0 ran B0 rules literally, and passed over a pattern's own rule file.
  notation::Translation released;
  if (identities.empty() || !program.released_translation ||
      failure_of([&] { released = program.released_translation(); }))
    return;
  ir::Unit earlier = unit_from(released);
  if (!identities.contains(earlier.program.identity)) return;
  note(
      formatted("{} is of a run that gcac 0.1.0 began, with another meaning of the rule {} than Golly's; "
                "it goes on with that meaning, and saved patterns name no rule",
                options.resume, released.rule));
  unit = std::move(earlier);
  unit.program.golly_rule.clear();
}

}  // namespace gcac
