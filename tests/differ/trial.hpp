#pragma once

// One run of a program, at some size, from some start, for some steps; and all that can be seen of it.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/ir/unit.hpp"
#include "runtime/engine/batch_kernel.hpp"
#include "runtime/plane/box.hpp"

namespace gcac::differential {

struct Trial {
  std::int64_t seed = 0;  // Of the run, and of the cells that are loaded.
  std::vector<std::pair<VariableId, Bits>> parameters;
  std::int64_t pause = 0;  // The generation at which the grids are first read.
  gcac::Settings changes;  // Made at the pause.
  std::int64_t steps = 0;
  std::int64_t every = 0;
  int threads = 1;
  bool loads = false;
  std::optional<plane::Box> patch;  // The only cells that are loaded.
  bool is_sliced = false;           // Whether the steps are asked for a few at a time.
  std::vector<Storage> guards;      // By field, if loaded cells are to keep within them.
};

// Those named width, height and depth get the extents.
std::vector<std::pair<VariableId, Bits>> draw_parameters(const Program& program, const Coordinates& extents,
                                                         std::int64_t seed);

// Values of the integer parameters that are no extents. Most trials of a unit that expects them keep to them.
std::vector<std::pair<VariableId, Bits>> draw_expected(const Program& program, std::int64_t seed);

// Parameters named width, height and depth get awkward sizes, such that the interpreter would carry out about
// `budget` instructions at most; with `is_wide`, the width is a large power of two. There is no
// trial if the program accepts no such parameters.
std::optional<Trial> draw_trial(const ir::Unit& unit, std::int64_t seed, double budget, bool is_wide);

// As options of `gcac run`.
std::vector<std::string> arguments_of(const Program& program, const Trial& trial);

struct Trace {
  struct Cells {
    FieldId field;
    std::int64_t generation = 0;
    Coordinates extents = {};
    std::vector<std::byte> bytes;
  };

  std::vector<Cells> fields;
  std::vector<std::string> rows;  // As in the CSV. The last is of the final state.
  std::vector<double> samples;    // Of pictures.
  std::vector<std::string> printed;
  std::string failure;  // Of an assert or the like.
  std::vector<std::string> strategies;
  bool used_hidden_grids = false, skipped_tiles = false;
};

// With a batch, the steps are taken in a block, wherever the plan allows it.
Trace run_trial(
    const Program& program, const Trial& trial, const EngineFactory& make_engine,
    BatchKernel* batch = nullptr,
    const std::function<void(Engine&)>& before_slice = [](Engine& /*engine*/) {});

// The first difference, in words.
std::optional<std::string> difference(const Program& program, const Trace& expected, const Trace& found);

}  // namespace gcac::differential
