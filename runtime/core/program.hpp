#pragma once

// What a program declares, and its control code: all that the runtime knows of it, apart from kernels.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/code.hpp"

namespace gcac {

// So that a coordinate plus any bounded offset fits 32 bits.
constexpr std::int64_t max_extent = std::int64_t(1) << 30;
constexpr std::int64_t max_cells = std::int64_t(1) << 40;
constexpr std::int64_t max_generation = std::int64_t(1) << 53;

using Coordinates = std::array<std::int64_t, 3>;
inline constexpr std::array<const char*, 3> extent_names = {"width", "height", "depth"};

inline std::int64_t element_count(const std::vector<std::int64_t>& shape) {
  std::int64_t count = 1;
  for (const std::int64_t length : shape) count *= length;
  return count;
}

struct Variable {
  enum class Kind : std::uint8_t {
    Constant,   // Holds `values`.
    Parameter,  // Set by the user, or else by `setup`.
    Derived,    // Set by `setup` from the parameters, with no name that the user could set.
    Central,    // Lasts from step to step, so a checkpoint holds it.
    Control,    // A local of control code. Rules may read it.
    Local,      // A local of one rule. It is set before it is read.
  };

  std::string name;
  Kind kind = Kind::Local;
  ScalarType type;
  std::vector<std::int64_t> shape;  // Empty for a scalar. Elements are numbered in row-major order.
  std::vector<Bits> values;
  std::int32_t line = 0;
  // Its first length is known only when a run starts, and `shape` has the most. It grows as it is set.
  bool is_open = false;

  std::int64_t length() const { return element_count(shape); }
  // In the course of a run, as a rule sees it.
  bool may_change() const { return kind == Kind::Central || kind == Kind::Control; }
};

struct ParameterRange {
  VariableId parameter;
  std::int64_t low = 0, high = 0;

  bool is_exact() const { return low == high; }
};

// A counter whose range in a cell depends on the cell's stage, which is another field.
struct Timer {
  struct Stage {
    std::int64_t number = 0, low = 0, high = 0;
  };

  FieldId counter, stage;
  std::vector<Stage> stages;  // No cell is in any other.
};

// No Grid has the last: see Grid::endless.
enum class Boundary : std::uint8_t { Wrap, Fixed, Clamp, Mirror, Endless };
inline constexpr std::string_view boundary_names[] = {"wrap", "fixed", "clamp", "mirror", "endless"};

struct Grid {
  std::string name;
  int rank = 1;
  // Scalar variables: the parameter itself where the extent is just its name, and a constant 1 beyond the
  // rank.
  std::array<VariableId, 3> extents;
  std::array<Boundary, 3> boundaries = {};
  bool hexagonal = false;
  bool is_view = false;  // The pixels of a view. They are not part of the run's state.
  std::vector<FieldId> fields;
  std::int32_t line = 0;
  bool is_stepped = false;  // Whether the step writes any of its fields.
  bool is_tally = false;    // Each process of a split run has the whole of it.
  // Along such an axis the extent is only a window on the plane, and to kernels the boundary is Fixed.
  std::array<bool, 3> endless = {};

  bool is_endless() const { return endless[0] || endless[1] || endless[2]; }
  int axes_with(Boundary kind) const {
    return int(std::count(boundaries.begin(), boundaries.begin() + rank, kind));
  }

  // Scratch space that the compiler added. It lists no fields, so no file or checkpoint holds them.
  bool is_hidden() const { return fields.empty(); }
};

struct Field {
  std::string name;
  GridId grid;
  ScalarType type;
  std::vector<std::int64_t> shape;
  VariableId initial;  // The default: a Constant or Derived variable of the same type and shape.
  std::int32_t line = 0;
  // Where `init` computes the field from itself and does not say what to do if a file filled it; else 0.
  std::int32_t recomputed_line = 0;

  std::int64_t length() const { return element_count(shape); }
  std::int64_t cell_bytes() const { return length() * type.bytes(); }
};

// A `require`, an `assert`, or a check that the compiler adds.
struct Requirement {
  std::string message;
  std::int32_t line = 0;
  VariableId length;  // Of the array that is read beyond its ends, if that is the check.
  // One that stands for all the checks of a rule has no message. This fold over the grid gives the least key,
  // which is a cell's number and then the requirement that it fails.
  RuleId finder;
  GridId grid;

  static constexpr int cell_shift = 20;
};

// A `print`. Each part has two operands: whether it is shown, and the value that follows its text.
struct Message {
  struct Part {
    std::string text;
    std::optional<ScalarType> type;  // With none, no value follows.
  };

  std::vector<Part> parts;
  std::int32_t line = 0;
};

// A rule with nothing left but its prints. The host runs it for the few cells that print.
struct Trace {
  GridId grid;
  Code code;
  RuleId finder;     // A fold that gives the first cell that prints,
  VariableId first;  // from this one on.
};

// The bins of a keyed fold. Each row of the field is a copy of them all, so that few cells write to the same
// place at once. A write may go to any row in place of its own.
struct Tally {
  FieldId copies;
  Combine combine = Combine::Add;
  Type terms = Type::Int;  // For AddReal, each bin is the limbs of a sum of these.
  VariableId total;        // An array.
};

// An `observe`. A scalar is the next result of Program::observe, which leaves an array in a variable.
struct Observable {
  std::string name;
  Type type = Type::Int;
  VariableId array;
  VariableId length;  // Of an array that is open.
};

// A picture: `rule` is a foreach over a grid of pixels, whose one field is the u24 `color`.
struct View {
  std::string name;
  RuleId rule;
  FieldId color;
  Code prepare;                       // The folds that all pixels share.
  std::array<VariableId, 2> extents;  // As declared.
  // Most views can be computed in part. The grid of pixels is then a window, and its cell (i, j) is the
  // view's `corner + stride * (i, j)`. The host sets these and the grid's extents.
  std::array<VariableId, 2> corner;
  VariableId stride;

  bool has_window() const { return bool(stride); }
};

struct ViewWindow {
  std::array<std::int64_t, 2> corner = {}, extents = {};
  std::int64_t stride = 1;
};

// What the engine of an endless plane knows of a rule.
struct PlaneRule {
  bool covers_plane = false;  // Those of `init` and of views see only the window.
  bool is_helper = false;     // It fills a hidden grid for the next rule.
  std::int64_t reach = 0;
  bool is_timed = false;           // It depends on the generation.
  bool is_placed = false;          // It depends on the cell's position, as a draw does.
  std::vector<VariableId> inputs;  // The variables of control code that it reads.
  Code body;                       // As written.
  // Of a fold: a foreach that leaves its terms in a field, and how they combine.
  RuleId term_rule;
  FieldId terms;
  Combine combine = Combine::Add;
  std::int32_t line = 0;
};

// The kernels of an endless plane work on bounded grids, whose extents along its axes are parameters of their
// own.
struct PlaneSupport {
  std::array<VariableId, 3> window, extents;  // As declared, and as the kernels see them.
  std::array<FieldId, 3> positions;           // Each cell's coordinates in the plane, if any rule needs them.
  std::vector<PlaneRule> rules;
  bool is_steady = false;  // Whether every step is the same function of each cell's surroundings.
};

// What a step depends on besides the cells and the variables. Equal states have equal futures only where the
// clock reads the same.
struct StepClock {
  std::int64_t cycle = 1;      // It sees the generation only modulo this,
  std::int64_t time_line = 0;  // unless there is a line where it sees more.
  std::int64_t draw_line = 0;  // Where it draws a random number, if it does.
};

struct Program {
  std::string name;
  std::string file;  // For messages.
  std::vector<std::string> imported_files;
  std::string source;   // The main file.
  std::string summary;  // The comment at the top of the file.
  // A digest of the tokens, -D values, --boundary and imported headers. Comments and spacing do not change
  // it. Checkpoints hold it, so its definition must not change either.
  std::string identity;
  // The rule's name in Golly, from a comment line `// golly: B3/S23`; else empty. Saved patterns carry it.
  // A translation adds a grid that no boundary implies, and from the next line on a pattern's own rule file.
  std::string golly_rule;
  std::vector<VariableId> golly_parameters;  // The name holds only while these have their defaults.

  std::vector<Variable> variables;
  std::vector<Grid> grids;  // The user's first, in source order; then those of views; then hidden ones.
  std::vector<Field> fields;
  std::vector<Requirement> requirements;
  std::vector<View> views;
  std::vector<Observable> observations;
  std::vector<Message> messages;
  std::vector<Trace> traces;
  std::vector<Tally> tallies;

  Code setup;  // Parameters, requirements, extents, defaults and the first values of central variables.
  Code init;
  Code step;
  Code observe;
  Code audit;  // A result for each grid that has reals: the least key of a Flaw in it.
  bool has_step = false;
  // Only a program that is ready to run has these two.
  std::int64_t step_reach = 1;  // How far a step's near links carry a change.
  StepClock step_clock;
  std::optional<PlaneSupport> plane;

  const Variable& operator[](VariableId id) const { return variables[id.index]; }
  const Grid& operator[](GridId id) const { return grids[id.index]; }
  const Field& operator[](FieldId id) const { return fields[id.index]; }

  bool is_tally(FieldId field) const { return (*this)[(*this)[field].grid].is_tally; }

  void require_step() const;
  bool can_stop() const { return step.has(Op::Stop); }
  // Whether a run can end at an `assert` or the like.
  bool can_fail() const { return step.has(Op::Require) || observe.has(Op::Require); }

  // "life.rule:12"
  std::string place(std::int32_t line) const;
  // "line 12", or "line 12 of mine.rule".
  std::string line_text(std::int32_t line) const;
};

// The fields that make up a run's state: all but hidden ones and the pixels of views.
inline std::vector<FieldId> state_fields(const Program& program) {
  std::vector<FieldId> fields;
  for (const Grid& grid : program.grids)
    if (!grid.is_view) fields.insert(fields.end(), grid.fields.begin(), grid.fields.end());
  return fields;
}

// All code that is not a rule's. The pointers are const if the program is.
template <class AnyProgram>
auto control_codes(AnyProgram& program) {
  std::vector codes = {&program.setup, &program.init, &program.step, &program.observe, &program.audit};
  for (auto& view : program.views) codes.push_back(&view.prepare);
  return codes;
}

// A cell of a field that holds NaN or an infinity. As a key, NaN comes first, and then the first cell.
struct Flaw {
  static constexpr int cell_shift = 20, infinity_shift = 61;
  static constexpr std::int64_t none = INT64_MAX;

  bool is_nan = false;
  std::int64_t cell = 0;
  FieldId field;

  static Flaw of_key(std::int64_t key) {
    return {
        key >> infinity_shift == 0, (key >> cell_shift) % max_cells, {std::int32_t(key % (1 << cell_shift))}};
  }
};

}  // namespace gcac
