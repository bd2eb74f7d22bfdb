#include "runtime/simulation/start.hpp"

#include <algorithm>
#include <map>

#include "runtime/simulation/checkpoint.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/inputs.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/ledger.hpp"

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

// Those that are fixed already, and 0 for the others.
Coordinates settled_extents(const Program& program, const Grid& grid, const Settings& settings,
                            const Data& data) {
  Coordinates extents = {};
  for (int axis = 0; axis < grid.rank; ++axis) {
    const VariableId extent = grid.extents[axis];
    if (program[extent].kind == Variable::Kind::Constant) extents[axis] = program[extent].values[0];
    for (const auto& [parameter, value] : settings)
      if (parameter == extent) extents[axis] = value;
    if (program[extent].kind != Variable::Kind::Derived) continue;
    // A requirement that fails now may hold once the inputs have set their extents.
    failure_of([&] { extents[axis] = configure(program, settings, 0, data)[extent][0]; });
  }
  return extents;
}

}  // namespace

Start start_afresh(const Program& program, const Setup& setup) {
  Settings settings = parse_settings(program, setup.parameters);
  const Data data = read_data(program, setup.inputs, setup.tables);
  std::map<FieldId, std::shared_ptr<Input>> inputs;
  // Arrays come first: they need their own size, where a pattern fits any that is large enough.
  std::vector<NamedFile> files = setup.inputs;
  std::erase_if(files, [&](const NamedFile& file) { return bool(find_array_parameter(program, file.name)); });
  std::stable_partition(files.begin(), files.end(), [](const NamedFile& file) { return !file.pattern; });
  for (const NamedFile& file : files) {
    const FieldId field = find_field(program, file.name);
    if (inputs.contains(field))
      throw call_error("two inputs fill field {}; name each one's field, as in --input FIELD={}",
                       full_name(program, field), file.path);
    const Grid& grid = program[program[field].grid];
    inputs[field] = file.pattern
                        ? pattern_input(program, field, file.pattern, setup)
                        : open_input(program, field, file, settled_extents(program, grid, settings, data),
                                     setup.tables.of(file.path));
    adopt_extents(program, grid, inputs[field]->wanted_extents(), settings);
    if (file.pattern) adopt_phase(program, *file.pattern, settings);
  }

  State state = configure(program, settings, setup.seed.value_or(0), data);
  for (const auto& [field, input] : inputs) {
    input->check(state);
    state.loaded[field.index] = true;
  }
  const auto fill = [inputs](Simulation& simulation) {
    for (const auto& [field, input] : inputs) input->load(simulation);
    simulation.initialise();
  };
  Start start = {std::move(state), fill, setup.steps};
  if (setup.averaging)
    start.averages = std::make_shared<Averages>(*setup.averaging, columns_of(program, start.state));
  return start;
}

Start start_of(const Program& program, const Setup& setup) {
  if (setup.resume.empty()) return start_afresh(program, setup);
  protect_input(setup.resume, FileKind::Checkpoint);
  // Those of fields are not read again, but they are still how the run began.
  for (const NamedFile& input : setup.inputs) protect_input(input.path);
  return start_from_checkpoint(program, setup, io::InputBytes::of_file(setup.resume));
}

}  // namespace gcac::run
