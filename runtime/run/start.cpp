#include "runtime/run/start.hpp"

#include <algorithm>
#include <map>

#include "runtime/run/fields.hpp"
#include "runtime/run/inputs.hpp"
#include "runtime/run/parameters.hpp"
#include "runtime/run/pattern_files.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

void adopt_extents(const Program& program, const Grid& grid, const Coordinates& wanted, Settings& settings) {
  for (int axis = 0; axis < grid.rank; ++axis) {
    const VariableId extent = grid.extents[axis];
    if (wanted[axis] > 0 && is_settable(program[extent]) && !is_set(settings, extent) &&
        wanted[axis] <= program[extent].type.highest())
      settings.emplace_back(extent, wanted[axis]);
  }
}

}  // namespace

Start start_afresh(const Program& program, const Options& options) {
  Settings settings = parse_settings(program, options.parameters);
  std::map<FieldId, std::shared_ptr<Input>> inputs;
  // Arrays come first: they need their own size, where a pattern fits any that is large enough.
  std::vector<NamedFile> files = options.inputs;
  std::stable_partition(files.begin(), files.end(), [](const NamedFile& file) { return !file.pattern; });
  for (const NamedFile& file : files) {
    const FieldId field = find_field(program, file.name);
    if (inputs.contains(field))
      throw call_error("two inputs fill field {}; name each one's field, as in --input FIELD={}",
                       full_name(program, field), file.path);
    inputs[field] = file.pattern ? pattern_input(program, field, file.pattern, options)
                                 : open_input(program, field, file.path);
    adopt_extents(program, program[program[field].grid], inputs[field]->wanted_extents(), settings);
  }

  State state = configure(program, settings, options.seed.value_or(0));
  for (const auto& [field, input] : inputs) {
    input->check(state);
    state.loaded[field.index] = true;
  }
  const auto fill = [inputs](Simulation& simulation) {
    for (const auto& [field, input] : inputs) input->load(simulation);
    simulation.initialise();
  };
  return {std::move(state), fill, options.steps};
}

}  // namespace gcac::run
