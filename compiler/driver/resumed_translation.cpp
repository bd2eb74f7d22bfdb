#include "compiler/driver/resumed_translation.hpp"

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

}  // namespace

void match_checkpoint(ir::Unit& unit, const ProgramSource& program, const sema::Options& overrides,
                      const std::string& checkpoint) {
  if (checkpoint.empty() || !program.released_translation) return;
  notation::Translation released;
  if (failure_of([&] { released = program.released_translation(); }) || released.text == program.source.text)
    return;
  const std::set<std::string> identities = identities_of(checkpoint);
  ir::Unit earlier = sema::analyze({program.source.name, released.text}, overrides);
  if (identities.contains(unit.program.identity) || !identities.contains(earlier.program.identity)) return;
  note(
      formatted("{} is of a run that gcac 0.1.0 began, with another meaning of the rule {} than Golly's; "
                "it goes on with that meaning, and saved patterns name no rule",
                checkpoint, released.rule));
  unit = std::move(earlier);
  unit.program.golly_rule.clear();
}

}  // namespace gcac
