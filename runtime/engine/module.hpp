#pragma once

// Where the compiler and the runtime meet. A Module is a plain value: `gcac run` hands one over, the cache
// keeps it, and a standalone executable carries it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/program.hpp"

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
};

// A kernel takes one struct: these members, then a Job, then the uniforms of each step, 8 bytes apiece.
struct Argument {
  enum class Kind : std::uint8_t { Shape, Input, Output, Claims, Table };

  Kind kind = Kind::Shape;
  std::int32_t target = -1;  // A grid for Shape, a variable for Table, and otherwise a field.

  bool operator==(const Argument&) const = default;
};

struct Kernel {
  std::string name;
  std::vector<Argument> arguments;
  int step_words = 1;
  int steps = 0;              // The most that one launch takes, or 0 for any number.
  bool steps_inline = false;  // Otherwise the struct has a pointer to them.
};

struct FieldWrite {
  FieldId field;
  bool in_place = false;    // No cell reads another's value of it.
  bool copied = false;      // Only links write it, so the new copy starts as the old.
  bool has_claims = false;  // Links assign it with `<=`.
};

// A read or a link write, and where it goes along the last axis of its field's grid.
struct Link {
  FieldId field;
  bool writes = false;
  Value position;  // In Links::code. Without one, the link goes `offset` from the cell's own position.
  std::int64_t offset = 0;
  std::int32_t line = 0;
};

// All of a rule's, from which a split run works out its halos.
struct Links {
  std::vector<Link> links;
  Code code;  // Has no regions, and only what positions are computed from.
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges;  // Of its values, whatever the parameters.
};

// Of a foreach that writes only its own cell, and reads its own grid only nearby.
struct Locality {
  Coordinates reach = {};
  std::int64_t cell_bytes = 0;  // Read plus written.
};

// How one rule runs a cell at a time.
struct RulePlan {
  // How the kernel leaves a fold's result; see prelude/cells.hpp. OnHost has no kernel, as its term is
  // uniform.
  enum class Fold : std::uint8_t { None, Sum, RealSum, Min, Max, OnHost };

  GridId grid;
  Code uniforms;                // What the host computes for each launch. It also assigns Uniform fields.
  std::vector<Kernel> kernels;  // In order: own assignments, claims, link writes.
  std::vector<FieldWrite> writes;
  std::optional<Locality> locality;
  Fold fold = Fold::None;
  Type fold_type = Type::Void;
  int cells_per_thread = 4;  // On a GPU: 1, 4, 16, or a whole run of 128.
  bool whole_warps = false;  // The threads of a run work together.
  double cost = 0;           // Rough operations a cell.
  int chain = -1;            // Takes the rule's place, if there is one.
  Links links;
};

// Foreaches that always run one after another, and kernels that take several such steps in one pass.
struct Chain {
  enum class Kind : std::uint8_t { Strips, Exchanges };

  Kind kind = Kind::Strips;
  std::vector<RuleId> rules;
  std::vector<Code> uniforms;  // By rule. A step's uniforms are all their results, in order.
  std::vector<FieldId> written;
  std::vector<Kernel> passes;  // Deepest first; the last takes one step.
  double cost = 0;             // Rough operations a cell and step.

  // Strips. A step's reach is `side` cells along x, `margin` rows across a patch and `span` along a strip.
  int unit = 0;
  int patch_rows = 1;
  int side = 0;
  int margin = 0;
  int span = 0;
  int overrun = 0;  // How far beyond its ends a strip loads, whether or not a result depends on it.
  bool has_slow_border = false;
  std::optional<Kernel> resident;

  // Exchanges. The first uniform is the distance, and a thread holds 2^thread_bits cells.
  int thread_bits = 0;
};

// A GPU kernel that takes whole steps, with a block for each run. It is compiled apart, and only if needed.
struct FleetPlan {
  Kernel kernel;              // Its arguments and uniforms begin each run's record.
  Code constants;             // Those uniforms: all that is fixed for a run.
  std::vector<RuleId> rules;  // Each has a job there.
  // Those that are written or uniform have a word: their one value, or the size of a copy that is to live in
  // shared memory. An array's word comes back as whether its copies have swapped.
  std::vector<FieldId> fields;
  std::vector<VariableId> variables;  // They follow the fields.
  int most_threads = 0;
  std::string source;
};

struct Plan {
  std::vector<Storage> storage;  // By field.
  std::vector<RulePlan> rules;
  std::vector<Chain> chains;
  std::vector<std::string> strategies;
  std::string source;
  std::optional<FleetPlan> fleet;
  std::vector<RuleId> fillers;  // Run once, to fill the hidden fields: those that no grid lists.
};

struct Module {
  Program program;
  Target target = Target::Cpu;
  std::vector<Plan> plans;  // The first whose guard holds is used. The last one's always does.
  // The step without the `stop`s that wait for folds or reads, where nothing else does; see
  // Engine::Deferring.
  std::optional<Code> step_ahead;
};

// Machine code for every plan of a module.
struct Images {
  std::string march;  // For a CPU: one of cpu::levels().
  int sm = 0;         // For a GPU.
  bool is_ptx = false;
  std::vector<std::string> plans;
  std::vector<std::string> fleets;  // By plan; empty where there is none.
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
