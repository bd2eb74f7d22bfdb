#include "runtime/simulation/checkpoint.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "runtime/io/npz.hpp"
#include "runtime/plane/plane_engine.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/plane_checkpoint.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

// A file has the lowest version whose readers miss nothing in it.
constexpr std::int64_t first_version = 1, version_of_data = 2, checkpoint_version = 3;
constexpr std::int64_t no_steps = -1;

void add_values(io::NpzWriter& archive, const std::string& entry, const ScalarType& type,
                const io::Shape& shape, const std::vector<Bits>& values) {
  archive.begin(entry, {element_for(type), shape});
  archive.write(type.store_all(values));
}

void add_scalar(io::NpzWriter& archive, const std::string& entry, Type type, Bits value) {
  add_values(archive, entry, ScalarType::of(type), {}, {value});
}

std::unique_ptr<io::ArrayReader> open_shaped(const io::NpzReader& archive, const std::string& entry,
                                             const io::Shape& shape) {
  std::unique_ptr<io::ArrayReader> reader = archive.open(entry);
  if (reader->layout().shape != shape)
    throw input_error(reader->name(), "the file is damaged: the shape is {}, not {}",
                      io::shape_text(reader->layout().shape), io::shape_text(shape));
  return reader;
}

std::vector<Bits> read_entry(const io::NpzReader& archive, const std::string& entry, const ScalarType& type,
                             const io::Shape& shape) {
  std::vector<std::byte> bytes(element_count(shape) * type.bytes());
  open_shaped(archive, entry, shape)->read_as(element_for(type), bytes, limits_of(type, entry));
  return type.load_all(bytes);
}

Bits read_scalar(const io::NpzReader& archive, const std::string& entry, Type type) {
  return read_entry(archive, entry, ScalarType::of(type), {})[0];
}

void check_origin(const io::NpzReader& archive, const Program& program) {
  if (!archive.has("gcac_checkpoint"))
    throw input_error(archive.name(), "this is not a checkpoint of gcac's");
  const std::int64_t version = read_scalar(archive, "gcac_checkpoint", Type::Int);
  if (version < first_version || version > checkpoint_version)
    throw input_error(archive.name(),
                      "the checkpoint has version {}, and this gcac reads up to {}; use a newer one", version,
                      checkpoint_version);
  if (const std::string owner = archive.text("program"); owner != program.name)
    throw input_error(archive.name(), "the checkpoint is of program {}, not of \"{}\"", in_quotes(owner),
                      program.name);
  if (archive.text("identity") != program.identity)
    throw input_error(
        archive.name(),
        "the checkpoint is of another version of {}: its source, its imports, -D or --boundary differ",
        program.name);
}

void refuse_other_data(const io::NpzReader& archive, const Program& program, const Setup& setup,
                       const State& saved) {
  for (const auto& [id, values] : read_data(program, setup.inputs, setup.tables)) {
    const std::string& name = program[id].name;
    if (values == saved[id] || std::ranges::count(setup.changed_data, name, &NamedFile::name) > 0) continue;
    const std::string& path =
        std::ranges::find(setup.inputs | std::views::reverse, name, &NamedFile::name)->path;
    throw input_error(
        path,
        "the data of '{0}' has changed since {1} was saved; leave this input out to go on with the old, "
        "or give --change {0}={2} for the new",
        name, archive.name(), path);
  }
}

void add_averages(io::NpzWriter& archive, const Averages& averages) {
  const auto [after, every] = averages.averaging();
  add_values(archive, "averages/counts", {}, {4}, {after, every, averages.samples, averages.last_generation});
  archive.begin("averages/blocks", {io::Element::F64, averages.shape()});
  archive.write(std::as_bytes(std::span(averages.blocks)));
}

std::optional<Averaging> saved_averaging(const io::NpzReader& archive) {
  if (!archive.has("averages/counts")) return std::nullopt;
  const std::vector<Bits> counts = read_entry(archive, "averages/counts", {}, {4});
  if (counts[0] < 0 || counts[1] < 1 || std::max(counts[0], counts[1]) > max_generation)
    throw input_error(archive.name(), "the file is damaged: its averages begin after {}, at each {}",
                      counts[0], counts[1]);
  return Averaging{counts[0], counts[1]};
}

// Averages that began before the checkpoint go on from what it holds.
void restore_averages(const io::NpzReader& archive, std::int64_t generation, Averages& averages) {
  const auto [after, every] = averages.averaging();
  if (generation <= after) return;
  if (!archive.has("averages/counts"))
    throw call_error("{} holds no averages, so they can begin no sooner than --average-after {}",
                     archive.name(), generation);
  const std::vector<Bits> counts = read_entry(archive, "averages/counts", {}, {4});
  if (counts[0] != after || counts[1] != every)
    throw call_error(
        "{} was saved with --average-after {} --every {}; give those, or begin anew with --average-after {}",
        archive.name(), counts[0], counts[1], generation);
  averages.samples = std::clamp<std::int64_t>(counts[2], 0, max_generation);
  averages.last_generation = counts[3];
  averages.blocks = open_shaped(archive, "averages/blocks", averages.shape())->read_all<double>();
}

State restore_configuration(const io::NpzReader& archive, const Program& program, const Setup& setup) {
  Settings settings;
  for (const VariableId id : settable_parameters(program))
    if (read_scalar(archive, "given/" + program[id].name, Type::Bool) != 0)
      settings.emplace_back(id,
                            read_entry(archive, "parameter/" + program[id].name, program[id].type, {})[0]);
  Data data;
  for (const VariableId id : array_parameters(program))
    if (const std::string entry = "data/" + program[id].name; archive.has(entry))
      data.emplace_back(id, read_data(program[id], *archive.open(entry)));
  State state = configure(program, settings, read_scalar(archive, "seed", Type::Int), data);
  refuse_other_data(archive, program, setup, state);

  const Settings changes = parse_settings(program, setup.changes);
  for (const auto& [id, value] : parse_settings(program, setup.parameters))
    if (value != state[id][0] && !is_set(changes, id))
      throw call_error(
          "{0} was saved with {1}={2}, not {3}; to change it from here on, give --change {1}={3}",
          archive.name(), program[id].name, typed_text(program[id].type, state[id][0]),
          typed_text(program[id].type, value));
  if (setup.seed.value_or(state.seed) != state.seed)
    throw call_error("{} was saved with --seed {}, which cannot change in the middle of a run",
                     archive.name(), state.seed);
  return state;
}

void restore_progress(const io::NpzReader& archive, const Program& program, State& state) {
  state.generation = read_scalar(archive, "generation", Type::Int);
  if (state.generation < 0 || state.generation > max_generation)
    throw input_error(archive.name(), "the file is damaged: its generation is {}", state.generation);
  state.stopped = read_scalar(archive, "stopped", Type::Bool) != 0;
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index)
    if (program[id].kind == Variable::Kind::Central)
      state[id] = read_entry(archive, "central/" + program[id].name, program[id].type, program[id].shape);
  for (const FieldId field : state_fields(program)) {
    state.loaded[field.index] = read_scalar(archive, "loaded/" + full_name(program, field), Type::Bool) != 0;
    if (!program.plane)
      open_shaped(archive, "field/" + full_name(program, field), layout_of(program, state, field).shape);
  }
}

}  // namespace

void save_checkpoint(const std::string& path, Simulation& simulation, std::optional<std::int64_t> steps,
                     const Averages* averages) {
  const Program& program = simulation.program();
  const State& state = simulation.state();
  if (simulation.failure() && !simulation.failure()->is_between_steps)
    throw call_error("the last step failed half done, so there is no state to resume from");
  io::NpzWriter archive(path);
  std::vector<VariableId> data = array_parameters(program);
  std::erase_if(data, [&](VariableId id) { return !state.given[id.index]; });
  add_scalar(archive, "gcac_checkpoint", Type::Int,
             program.plane                         ? checkpoint_version
             : data.empty() && averages == nullptr ? first_version
                                                   : version_of_data);
  archive.add_text("program", program.name);
  archive.add_text("identity", program.identity);
  add_scalar(archive, "generation", Type::Int, state.generation);
  add_scalar(archive, "steps", Type::Int, steps.value_or(no_steps));
  add_scalar(archive, "stopped", Type::Bool, Bits(state.stopped));
  add_scalar(archive, "seed", Type::Int, state.seed);
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index) {
    const Variable& variable = program[id];
    if (variable.kind == Variable::Kind::Central)
      add_values(archive, "central/" + variable.name, variable.type, variable.shape, state[id]);
    if (!is_settable(variable)) continue;
    add_values(archive, "parameter/" + variable.name, variable.type, {}, state[id]);
    add_scalar(archive, "given/" + variable.name, Type::Bool, Bits(state.given[id.index]));
  }
  for (const VariableId id : data)
    add_values(archive, "data/" + program[id].name, program[id].type, state.shape(program, id), state[id]);
  if (averages != nullptr) add_averages(archive, *averages);
  for (const FieldId field : state_fields(program)) {
    add_scalar(archive, "loaded/" + full_name(program, field), Type::Bool, Bits(state.loaded[field.index]));
    if (program.plane) continue;
    archive.begin("field/" + full_name(program, field), layout_of(program, state, field));
    save_field(simulation, field, archive);
  }
  if (program.plane) save_plane(program, *plane::world_of(simulation.engine()), archive);
  archive.commit();
}

Start start_from_checkpoint(const Program& program, const Setup& setup, io::InputBytes bytes) {
  const auto archive = std::make_shared<io::NpzReader>(std::move(bytes), setup.resume);
  check_origin(*archive, program);
  Start start = {.state = restore_configuration(*archive, program, setup), .steps = setup.steps};
  restore_progress(*archive, program, start.state);
  if (!setup.changes.empty() || !setup.changed_data.empty())
    start.state = reconfigured(program, start.state, parse_settings(program, setup.changes),
                               read_data(program, setup.changed_data, setup.tables));
  if (const std::optional<Averaging> averaging =
          setup.averaging ? setup.averaging : saved_averaging(*archive)) {
    start.averages = std::make_shared<Averages>(*averaging, columns_of(program, start.state));
    restore_averages(*archive, start.state.generation, *start.averages);
  }

  const std::int64_t saved_steps = read_scalar(*archive, "steps", Type::Int);
  if (!start.steps && saved_steps >= 0) start.steps = std::min(saved_steps, max_generation);
  if (start.steps && *start.steps < start.state.generation)
    throw call_error("{} is at generation {}, past --steps {}, which counts from the start of the whole run",
                     setup.resume, start.state.generation, *start.steps);

  start.fill = [archive](Simulation& simulation) {
    if (plane::World* world = plane::world_of(simulation.engine()))
      return load_plane(simulation.program(), *world, *archive);
    for (const FieldId field : state_fields(simulation.program()))
      load_field(simulation, field, *archive->open("field/" + full_name(simulation.program(), field)));
  };
  return start;
}

std::string identity_of_checkpoint(const std::string& path) {
  std::string identity;
  if (is_file(path))
    failure_of([&] { identity = io::NpzReader(io::InputBytes::of_file(path), path).text("identity"); });
  return identity;
}

std::optional<std::int64_t> generation_of_checkpoint(const std::string& path) {
  std::optional<std::int64_t> generation;
  if (is_file(path))
    failure_of([&] {
      const io::NpzReader archive(io::InputBytes::of_file(path), path);
      if (archive.has("gcac_checkpoint")) generation = read_scalar(archive, "generation", Type::Int);
    });
  return generation;
}

}  // namespace gcac::run
