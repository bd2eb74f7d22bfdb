#include "runtime/core/configuration.hpp"

#include <algorithm>

#include "runtime/support/error.hpp"

namespace gcac {
namespace {

// Some seconds.
constexpr std::int64_t setup_fuel = 2'000'000'000;

}  // namespace

State configure(const Program& program, const Settings& parameters, std::int64_t seed, const Data& data) {
  State state;
  state.add_variables(program);
  state.seed = seed;
  for (const auto& [parameter, value] : parameters) {
    state[parameter][0] = value;
    state.given[parameter.index] = true;
  }
  for (const auto& [parameter, values] : data) {
    state[parameter] = values;
    state.given[parameter.index] = true;
  }
  Machine setup(program, program.setup);
  setup.fuel = setup_fuel;
  try {
    setup.run(state);
  } catch (const Machine::OutOfFuel&) {
    throw input_error(program.file,
                      "its parameters and first values take too long to compute; the limit is {} operations",
                      setup_fuel);
  }
  for (const Grid& grid : program.grids)
    if (!grid.is_view) check_extents(program, grid, state.extents(grid));
  for (const View& view : program.views) state.set_window(program, view);
  return state;
}

State reconfigured(const Program& program, const State& state, const Settings& changes, const Data& data) {
  Data given;
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index)
    if (state.given[id.index]) given.emplace_back(id, state[id]);
  for (const auto& [id, value] : changes) given.emplace_back(id, std::vector{value});
  given.insert(given.end(), data.begin(), data.end());
  State next = configure(program, {}, state.seed, given);
  for (const Grid& grid : program.grids)
    if (!grid.is_view && !grid.is_hidden() && next.extents(grid) != state.extents(grid))
      throw call_error("the size of grid '{}' cannot change in the middle of a run", grid.name);
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index)
    if (program[id].kind == Variable::Kind::Central) next[id] = state[id];
  next.loaded = state.loaded;
  next.generation = state.generation;
  next.stopped = state.stopped && std::ranges::all_of(given, [&](const auto& one) {
                   return next[one.first] == state[one.first];
                 });
  return next;
}

void check_extents(const Program& program, const Grid& grid, const Coordinates& extents) {
  const std::string place = program.place(grid.line);
  const char* const what = grid.is_view ? "view" : "grid";
  double cells = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 1 || extent > max_extent)
      throw input_error(place, "{} '{}' has an extent of {}; each must be from 1 to {}", what, grid.name,
                        extent, max_extent);
    cells *= double(extent);
  }
  if (cells > double(max_cells))
    throw input_error(place, "{} '{}' has {:.3g} cells; the limit is 2^40", what, grid.name, cells);
  if (grid.hexagonal && grid.boundaries[1] == Boundary::Wrap && extents[1] % 2 != 0)
    throw input_error(place, "hexagonal grid '{}' wraps in y, so its height must be even, not {}", grid.name,
                      extents[1]);
}

}  // namespace gcac
