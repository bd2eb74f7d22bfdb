#pragma once

// Where the compiler and the runtime meet. A Module is a plain value: `gcac run` hands one over, the cache
// keeps it, and a standalone executable carries it.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/engine/rule_plan.hpp"

namespace gcac {

enum class Target : std::uint8_t { Cpu, Cuda };

// How a plan keeps one field. runtime/prelude/layout.hpp has the layouts.
struct Storage {
  enum class Kind : std::uint8_t { Array, Planes, Uniform };

  Kind kind = Kind::Array;
  int bits = 0;  // The planes of an element. They are two's complement if `low` is negative.
  // The plan's guard: it is right only while every cell is in this range and, if Uniform, equal.
  std::int64_t low = 0;
  std::int64_t high = 0;
  ScalarType type;      // Of an array's cells. It may be narrower than the field's own.
  bool is_odd = false;  // Then all the above is of half the value, rounded down.
};

// A fold, or else a read of one cell.
struct Observation {
  RuleId fold;
  FieldId field;
  std::int64_t element = 0;

  bool operator==(const Observation&) const = default;
};

// In three dimensions, the rows along y that go down a strip together.
struct Tile {
  int rows = 1;   // Of a warp.
  int warps = 1;  // Several fill a block, and pass their outer rows to each other.
};

// A step's reach is `side` cells along x, `margin` rows across a tile and `span` along a strip.
struct StripPlan {
  GridId grid;                  // Whose boundaries hold.
  GridId domain;                // As in Locality.
  int unit = 0;                 // The cells of a lane.
  Tile deep_tile, single_tile;  // For a pass of several steps, and of one.
  int side = 0;
  int margin = 0;
  int span = 0;
  int overrun = 0;           // How far beyond its ends a strip loads, whether or not a result depends on it.
  int least_deep_width = 0;  // A narrower grid takes one step a pass.
  bool clamps_shifts = false;  // In the deepest pass, as far as shifts_can_clamp().
  // Near a boundary the deepest pass takes a slower form: for so many positions at each end of the last axis,
  // and perhaps at the ends of a row.
  int slow_rows = 0;
  bool has_slow_flanks = false;
  int length_percent = 100;  // Of the strips that a launch would choose.
  // Replaces the deepest pass where the width is no multiple of `unit`.
  std::optional<Kernel> ragged;
  std::optional<Kernel> resident;
  // What a step can make in passing. Their uniforms follow the rules', and begin with the address for the
  // result, or 0. Those of a read go on with the cell's coordinates.
  std::vector<Observation> observations;

  Tile tile(int steps) const { return steps > 1 ? deep_tile : single_tile; }
};

// The first uniform is the distance, and a thread holds 2^thread_bits cells.
struct ExchangePlan {
  int thread_bits = 0;
};

// Foreaches that always run one after another, and kernels that take several such steps in one pass.
struct Chain {
  std::vector<RuleId> rules;
  std::vector<Code> uniforms;  // By rule, then by observation. A step's are all their results.
  std::vector<FieldId> written;
  std::vector<Kernel> passes;  // Deepest first; the last takes one step.
  double cost = 0;             // Rough operations a cell and step.
  std::variant<StripPlan, ExchangePlan> form;

  const StripPlan* strips() const { return std::get_if<StripPlan>(&form); }
};

// A GPU kernel that takes whole steps, with a block for each run. It is compiled apart, and only if needed.
struct BatchPlan {
  Kernel kernel;              // Its arguments and uniforms begin each run's record.
  Code constants;             // Those uniforms: all that is fixed for a run.
  std::vector<RuleId> rules;  // Each has a job there.
  // Those that are written or uniform have a word: their one value, or the size of a copy that is to live in
  // shared memory. An array's word comes back as whether its copies have swapped.
  std::vector<FieldId> fields;
  std::vector<VariableId> variables;  // They follow the fields.
  std::int64_t columns = 0;           // Of a row, after its generation.
  int most_threads = 0;
  std::string source;
};

struct Plan {
  std::vector<Storage> storage;            // By field.
  std::vector<ParameterRange> parameters;  // These two are part of the guard too.
  std::vector<Timer> timers;
  std::vector<RulePlan> rules;
  std::vector<Chain> chains;
  std::vector<std::string> strategies;
  std::string source;
  std::optional<BatchPlan> batch;
  std::vector<RuleId> fillers;  // Run once, to fill the hidden fields: those that no grid lists.
  std::vector<ComputedTable> tables;
  // The names of the kernels of changes_cuda.hpp and samples_cuda.hpp, if it has them.
  std::string comparison, sampling;
};

// All but the batch kernel.
void for_each_kernel(auto& plan, auto visit) {
  for (auto& rule : plan.rules) std::ranges::for_each(rule.kernels, visit);
  for (auto& chain : plan.chains) {
    std::ranges::for_each(chain.passes, visit);
    if (auto* strips = std::get_if<StripPlan>(&chain.form))
      for (auto* kernel : {&strips->ragged, &strips->resident})
        if (*kernel) visit(**kernel);
  }
}

// The most of any chain.
std::int64_t steps_a_pass(const Plan& plan);
// Whether either could take over the other's fields as they lie.
bool has_same_guard(const Plan& a, const Plan& b);

struct Module {
  Program program;
  Target target = Target::Cpu;
  std::vector<Plan> plans;  // The first whose guard holds is used. The last one's always does.
  // The step without the `stop`s that wait for folds or reads, where nothing else does; see
  // Deferring.
  std::optional<Code> step_ahead;
};

// The first whose guard allows these values, by variable.
std::size_t first_plan(const Module& module, const std::vector<std::vector<Bits>>& variables,
                       std::size_t from = 0);

// Machine code for every plan of a module.
struct Images {
  std::string march;  // For a CPU: one of cpu::levels().
  int sm = 0;         // For a GPU.
  bool is_ptx = false;
  std::vector<std::string> plans;
  std::vector<std::string> batches;  // By plan; empty where there is none.
};

// What a standalone executable carries. Images go from the oldest processor to the newest, and PTX first.
struct Bundle {
  std::vector<Module> modules;
  std::vector<Images> images;
};

// Only the build that wrote the bytes reads them.
std::string to_bytes(const Module& module);
Module module_from(std::string_view bytes);

// A bundle goes at the end of a copy of the program gcac-standalone. Without one, there is no result.
std::string with_bundle(std::string program, const Bundle& bundle);
std::optional<Bundle> bundle_in(std::string_view program);

}  // namespace gcac
