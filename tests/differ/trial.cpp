#include "tests/differ/trial.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/passes/facts.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/engine/workspace.hpp"
#include "runtime/render/raster.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"
#include "tests/differ/dice.hpp"

namespace gcac::differential {
namespace {

// Rough instructions that the interpreter carries out, for each cell of the grid.
double interpreted_cost(const ir::Unit& unit, const Code& code, GridId grid = {}) {
  const std::vector<passes::Facts> facts = passes::facts_of(passes::Context(unit.program), grid, code);
  std::vector<double> trips = {1};
  double cost = 0;
  for (Value at{0}; at.index < code.size(); ++at.index) {
    const Instruction& instruction = code[at];
    const Op op = instruction.op;
    if (op == Op::Foreach || op == Op::Fold)
      cost +=
          trips.back() * interpreted_cost(unit, unit[instruction.rule()].body, unit[instruction.rule()].grid);
    cost += trips.back() * (is_draw(op) ? 10 : 1);
    if (op == Op::If || op == Op::Block) trips.push_back(trips.back());
    if (op == Op::End) trips.pop_back();
    if (op != Op::Loop) continue;
    // A `while` is a loop to the largest number, and one from x - r to x + r seems as long as the grid.
    const double most = facts[at.index].range.count();
    trips.push_back(trips.back() * (most < 1e7 ? most : grid ? 12 : 3));
  }
  return cost;
}

std::int64_t awkward_extent(Dice& dice) {
  switch (dice.below(8)) {
    case 0: return dice.between(1, 2);
    case 1:
    case 2: return dice.between(3, 13);
    case 3: return dice.among({16, 32, 64, 128, 128, 256});
    case 4: return dice.among({32, 128, 256, 384}) + dice.between(-1, 1);
    case 5: return dice.among({17, 23, 37, 61, 97, 131, 251, 521, 1031});
    case 6: return dice.between(14, 700);
    default:
      return dice.among({1024, 2048, 3840, 4096, 4224, 8192, 12800, 66000}) + dice.among({0, 0, -1, 1, 77});
  }
}

Coordinates draw_extents(const Grid& grid, Dice& dice, double most_cells, bool is_wide) {
  Coordinates best = {1, 1, 1};
  const auto cells = [&](const Coordinates& extents) {
    const bool is_square = grid.extents[1] == grid.extents[0];
    return double(extents[0]) * double(extents[is_square ? 0 : 1]) * double(extents[2]);
  };
  // The largest of a few that fit, since most that fit are tiny.
  for (std::int64_t wanted = dice.between(1, 4), tries = 0; wanted > 0 && tries < 200; ++tries) {
    Coordinates extents = {1, 1, 1};
    for (int axis = 0; axis < grid.rank; ++axis) extents[axis] = awkward_extent(dice);
    if (is_wide) extents[0] = std::int64_t(512) << dice.below(6);
    if (cells(extents) > most_cells) continue;
    if (cells(extents) > cells(best)) best = extents;
    --wanted;
  }
  if (grid.hexagonal && grid.boundaries[1] == Boundary::Wrap) best[1] += best[1] % 2;
  return best;
}

// With `spread` 0 the values are small, and with 2 they reach the type's extremes.
Bits draw_value(const ScalarType& type, Dice& dice, std::int64_t spread) {
  if (is_real(type.computed())) {
    double value = double(dice.bits() >> 11) * 0x1p-53;
    if (spread > 0) value = std::round(value * 16) / 4 - 2;
    if (spread > 1 && dice.one_in(16)) value = dice.among<double>({-0.0, 1e-42, 1e38, -HUGE_VAL, NAN});
    return bits_of(type.computed(), value);
  }
  if (spread < 2)
    return std::clamp(spread == 0 ? dice.below(2) : dice.between(-4, 7), type.lowest(), type.highest());
  if (dice.one_in(8)) return dice.among({type.lowest(), type.highest()});
  const std::uint64_t count = std::uint64_t(type.highest()) - std::uint64_t(type.lowest()) + 1;
  return Bits(std::uint64_t(type.lowest()) + (count == 0 ? dice.bits() : dice.bits() % count));
}

// An integer that is no extent.
bool is_number(const Variable& parameter) {
  return parameter.type.computed() == Type::Int && std::ranges::count(extent_names, parameter.name) == 0;
}

// A user's program may have requirements, and extents that other parameters decide.
bool is_acceptable(const Program& program, const Trial& trial, double most_cells) {
  try {
    const Coordinates extents = configure(program, trial.parameters, 0).extents(program.grids[0]);
    return double(extents[0] * extents[1] * extents[2]) <= 4 * most_cells + 256;
  } catch (const Error&) {
    return false;
  }
}

// Other values for some of the parameters, or none if the program refuses them.
gcac::Settings draw_changes(const Program& program, const Trial& trial, const Coordinates& extents) {
  gcac::Settings changes = draw_parameters(program, extents, ~trial.seed);
  // Most changes of an integer lead to another plan, and the way that keeps the plan needs trying too.
  if (Dice(trial.seed, "integers").one_in(2))
    std::erase_if(changes, [&](const auto& change) { return is_number(program[change.first]); });
  if (failure_of([&] { reconfigured(program, configure(program, trial.parameters, trial.seed), changes); }))
    return {};
  return changes;
}

// Hands the cells of a field over in two pieces, which seldom meet at the end of a row.
void in_two_pieces(const Field& field, std::span<std::byte> cells, Dice& dice,
                   const std::function<void(std::int64_t, std::span<std::byte>)>& move) {
  const std::int64_t size = field.cell_bytes(), cut = dice.below(std::ssize(cells) / size);
  if (cut > 0) move(0, cells.first(cut * size));
  move(cut, cells.subspan(cut * size));
}

Trace::Cells blank_cells(Simulation& simulation, FieldId id) {
  const Field& field = simulation.program()[id];
  const Coordinates extents = simulation.state().extents(simulation.program()[field.grid]);
  return {id, simulation.state().generation, extents,
          std::vector<std::byte>(extents[0] * extents[1] * extents[2] * field.cell_bytes())};
}

void load(Simulation& simulation, FieldId id, const Trial& trial) {
  const Field& field = simulation.program()[id];
  Dice dice(trial.seed, field.name);
  if (dice.one_in(6)) return;
  const std::int64_t spread = dice.among({0, 1, 2, 2});
  const Storage* const guard = trial.guards.empty() ? nullptr : &trial.guards[id.index];
  const bool is_uniform = dice.one_in(8) || (guard != nullptr && guard->kind == Storage::Kind::Uniform);
  std::vector<std::byte> cells = blank_cells(simulation, id).bytes;
  if (trial.patch) simulation.read(id, 0, cells);
  const Coordinates extents = simulation.state().extents(simulation.program()[field.grid]);
  Bits value = 0;
  for (std::size_t at = 0; at < cells.size(); at += field.type.bytes()) {
    const std::int64_t cell = std::int64_t(at) / field.type.bytes() / field.length();
    if (trial.patch && trial.patch->within(plane::Box::at(cell_numbered(cell, extents), {1, 1, 1})).empty())
      continue;
    if (at == 0 || !is_uniform) value = draw_value(field.type, dice, spread);
    field.type.store(&cells[at], guard == nullptr ? value
                                 : guard->is_odd  ? 2 * std::clamp(value, guard->low, guard->high) + 1
                                                  : std::clamp(value, guard->low, guard->high));
  }
  in_two_pieces(field, cells, dice,
                [&](auto first, auto piece) { simulation.engine().write(id, first, piece); });
  simulation.state().loaded[id.index] = field.recomputed_line == 0;
}

ViewWindow draw_window(const Coordinates& extents, Dice& dice) {
  ViewWindow window = {.stride = dice.among({1, 1, 2, 5})};
  for (const int axis : {0, 1}) {
    window.corner[axis] = dice.below(extents[axis]);
    window.extents[axis] = dice.between(1, divide_up(extents[axis] - window.corner[axis], window.stride));
  }
  return window;
}

// Of a picture of some part of the field.
void add_samples(Simulation& simulation, FieldId id, Dice& dice, std::vector<double>& samples) {
  const run::Subject subject = {nullptr, id};
  const Coordinates extents = run::extents_of(simulation.program(), simulation.state(), subject);
  const std::int64_t stride = dice.among({1, 1, 1, 3});
  const run::Viewport viewport = {{dice.below(extents[0] / 2 + 1), dice.below(extents[1] / 2 + 1)},
                                  {dice.between(1, 200), dice.between(1, 20)},
                                  stride * dice.among({1, 2, 5, 7, 32, 91, 300})};
  const run::Coloring coloring =
      dice.one_in(3) ? run::Coloring::Scale : run::coloring_of(simulation.program(), subject);
  std::ranges::copy(
      run::sample_slice(simulation, subject, coloring, dice.below(extents[2]), viewport, stride).samples,
      std::back_inserter(samples));
}

std::string row_text(const std::vector<Column>& columns, const Row& row) {
  std::string text = std::to_string(row.generation);
  for (std::size_t n = 0; n < row.values.size(); ++n)
    text += "," + value_text(columns[n].type, row.values[n]);
  return text;
}

// Other values for some of the series, in another number.
Data draw_data(const Program& program, std::int64_t seed) {
  Data data;
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index) {
    const Variable& series = program[id];
    Dice dice(seed, series.name);
    if (series.kind != Variable::Kind::Parameter || !series.is_open || dice.one_in(2)) continue;
    std::vector<Bits> values(dice.among({1, 7, 300}) * series.length() / series.shape[0]);
    for (Bits& value : values) value = draw_value(series.type, dice, 1);
    data.emplace_back(id, std::move(values));
  }
  return data;
}

class PrintKeeper : public Caller {
 public:
  explicit PrintKeeper(std::vector<std::string>& lines) : lines_(lines) {}
  void print(const std::string& line) override { lines_.push_back(line); }

 private:
  std::vector<std::string>& lines_;
};

void advance_in_block(BatchKernel& batch, Simulation& simulation, const Trial& trial, std::int64_t generation,
                      const std::function<void(const Row&)>& on_row) {
  BatchKernel::Member member = batch.admit(simulation, trial.every, -1);
  if (member.constants.empty() || simulation.state().stopped) return;
  member.steps = generation - simulation.state().generation;
  Dice dice(trial.seed + generation, "blocks");
  batch.launch(std::array{&member}, {32 << dice.below(4), dice.one_in(2) ? 0 : 32e3});
  for (const Row& row : member.rows)
    if (trial.every > 0 && row.generation % trial.every == 0) on_row(row);
}

std::string cell_difference(const Field& field, const Trace::Cells& expected, const Trace::Cells& found) {
  const std::int64_t size = field.type.bytes();
  const std::int64_t at =
      (std::ranges::mismatch(expected.bytes, found.bytes).in1 - expected.bytes.begin()) / size;
  const std::int64_t cell = at / field.length(), row = cell / expected.extents[0];
  const auto value = [&](const Trace::Cells& cells) {
    return value_text(field.type.computed(), field.type.load(&cells.bytes[at * size]));
  };
  return formatted("{}[{}] at ({}, {}, {}) in generation {} is {}, not {}", field.name, at % field.length(),
                   cell % expected.extents[0], row % expected.extents[1], row / expected.extents[1],
                   expected.generation, value(found), value(expected));
}

}  // namespace

std::vector<std::pair<VariableId, Bits>> draw_parameters(const Program& program, const Coordinates& extents,
                                                         std::int64_t seed) {
  std::vector<std::pair<VariableId, Bits>> values;
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index) {
    const Variable& variable = program[id];
    if (variable.kind != Variable::Kind::Parameter || !variable.shape.empty()) continue;
    const auto axis = std::ranges::find(extent_names, variable.name) - extent_names.begin();
    Dice dice(seed, variable.name);
    if (axis < 3)
      values.emplace_back(id, extents[axis]);
    else if (!dice.one_in(4))
      values.emplace_back(id, draw_value(variable.type, dice, dice.among({0, 0, 1, 1, 2})));
  }
  return values;
}

std::vector<std::pair<VariableId, Bits>> draw_expected(const Program& program, std::int64_t seed) {
  std::vector<std::pair<VariableId, Bits>> values = draw_parameters(program, {}, seed);
  std::erase_if(values, [&](const auto& value) { return !is_number(program[value.first]); });
  return values;
}

std::optional<Trial> draw_trial(const ir::Unit& unit, std::int64_t seed, double budget, bool is_wide) {
  const Program& program = unit.program;
  Dice dice(seed, "trial");
  Trial trial{seed};
  // Strips take up to 8 steps in a pass, exchanges 72 and a resident grid 2048; a run goes ahead by 8 to 512.
  trial.steps = dice.among({1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 13, 17, 27});
  if (dice.one_in(30)) trial.steps = dice.among({75, 600, 2100});
  const double cost = 20 + interpreted_cost(unit, program.step) + interpreted_cost(unit, program.observe);
  // Costly cells are better tested on more of them than for longer.
  if (cost > 4000) trial.steps = 1 + trial.steps % 3;
  trial.pause = dice.one_in(2) ? dice.below(trial.steps) : 0;
  trial.every = dice.among({0, 0, 0, 1, 2, 5});
  trial.threads = dice.among({1, 1, 2, 3});
  trial.loads = !dice.one_in(4);
  const double most_cells = budget / cost / double(trial.steps);
  const bool is_as_expected = unit.expected_parameters && !Dice(seed, "expected").one_in(8);
  for (std::int64_t attempt = 0; attempt < 100; ++attempt) {
    const Coordinates extents = draw_extents(program.grids[0], dice, most_cells, is_wide);
    trial.parameters = draw_parameters(program, extents, seed ^ attempt << 56);
    if (is_as_expected && attempt < 50) {
      std::erase_if(trial.parameters, [&](const auto& value) { return is_number(program[value.first]); });
      std::ranges::copy(*unit.expected_parameters, std::back_inserter(trial.parameters));
    }
    if (!is_acceptable(program, trial, most_cells)) continue;
    if (Dice(seed, "changes").one_in(4)) trial.changes = draw_changes(program, trial, extents);
    return trial;
  }
  return std::nullopt;
}

std::vector<std::string> arguments_of(const Program& program, const Trial& trial) {
  std::vector<std::string> words = {"--seed", std::to_string(trial.seed), "--steps",
                                    std::to_string(trial.steps)};
  if (trial.every > 0) words.insert(words.end(), {"--every", std::to_string(trial.every)});
  // Of two values for one parameter, a trial has the later, and a command line takes only one.
  for (const auto& [id, value] :
       std::map<VariableId, Bits>(trial.parameters.rbegin(), trial.parameters.rend())) {
    const Type type = program[id].type.computed();
    const std::string text = type != Type::Bool ? value_text(type, value) : value != 0 ? "true" : "false";
    words.insert(words.end(), {"-p", program[id].name + "=" + text});
  }
  return words;
}

Trace run_trial(const Program& program, const Trial& trial, const EngineFactory& make_engine,
                BatchKernel* batch, const std::function<void(Engine&)>& before_slice) {
  Simulation simulation(
      program,
      configure(program, trial.parameters, trial.seed, trial.loads ? draw_data(program, trial.seed) : Data()),
      make_engine);
  Trace trace;
  PrintKeeper keeper(trace.printed);
  const CallerScope scope(keeper);
  Dice dice(trial.seed, "reads");
  const auto record = [&](FieldId id) {
    in_two_pieces(program[id], trace.fields.emplace_back(blank_cells(simulation, id)).bytes, dice,
                  [&](auto first, auto piece) { simulation.read(id, first, piece); });
  };
  const std::vector<FieldId> state = state_fields(program);
  for (const FieldId id : state)
    if (trial.loads) load(simulation, id, trial);
  const auto add_row = [&](const Row& row) {
    trace.rows.push_back(row_text(columns_of(program, simulation.state()), row));
  };
  try {
    simulation.initialise();
    for (const std::int64_t generation : {trial.pause, trial.steps}) {
      if (batch != nullptr) advance_in_block(*batch, simulation, trial, generation, add_row);
      const auto advance = [&](std::int64_t target) {
        before_slice(simulation.engine());
        simulation.advance(target, trial.every, add_row);
      };
      for (Dice slices(generation, "slices"); trial.is_sliced && !simulation.failure() && slices.one_in(2);
           simulation.engine().finish())
        advance(slices.between(simulation.state().generation, generation));
      if (!simulation.failure()) advance(generation);
      std::ranges::for_each(state, record);
      if (simulation.failure()) throw Error(simulation.failure()->error);
      if (generation == trial.pause && !trial.changes.empty())
        simulation.reconfigure(trial.changes, draw_data(program, ~trial.seed));
    }
    for (const View& view : program.views) {
      simulation.prepare(view);
      simulation.render(view);
      record(view.color);
      if (!view.has_window()) continue;
      simulation.render(view, draw_window(simulation.state().extents(view), dice));
      record(view.color);
    }
    for (const FieldId id : state) add_samples(simulation, id, dice, trace.samples);
    add_row(simulation.observe());
  } catch (const Error& error) {
    if (error.status() != Status::BadInput) throw;
    trace.failure = error.what();
  }
  trace.skipped_tiles = device_fields(simulation.engine()) != nullptr &&
                        grids_of(simulation.engine()).workspace.idle_tiles().skipping_launches() > 0;
  trace.strategies = simulation.engine().report().strategies;
  trace.used_hidden_grids = std::ranges::any_of(program.grids, [&](const Grid& grid) {
    return grid.is_hidden() && !grid.is_tally && simulation.state().extents(grid) != Coordinates{1, 1, 1};
  });
  return trace;
}

std::optional<std::string> difference(const Program& program, const Trace& expected, const Trace& found) {
  if (expected.failure != found.failure)
    return formatted("it ends in {}, not in {}", in_quotes(found.failure), in_quotes(expected.failure));
  if (expected.printed != found.printed) return "it prints other lines";
  if (expected.fields.size() != found.fields.size()) return "it ends at another time";
  for (std::size_t n = 0; n < expected.fields.size(); ++n)
    if (expected.fields[n].bytes != found.fields[n].bytes)
      return cell_difference(program[expected.fields[n].field], expected.fields[n], found.fields[n]);
  if (!std::ranges::equal(expected.samples, found.samples, run::is_same_sample))
    return "a picture has other samples";
  if (expected.rows == found.rows) return std::nullopt;
  const auto [wanted, given] = std::ranges::mismatch(expected.rows, found.rows);
  return formatted("a row is {}, not {}", given == found.rows.end() ? "missing" : *given,
                   wanted == expected.rows.end() ? "absent" : *wanted);
}

}  // namespace gcac::differential
