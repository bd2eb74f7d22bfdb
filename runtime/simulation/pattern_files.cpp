#include "runtime/simulation/pattern_files.hpp"

#include <algorithm>

#include "runtime/patterns/cropping.hpp"
#include "runtime/patterns/placement.hpp"
#include "runtime/patterns/writer.hpp"
#include "runtime/plane/plane_engine.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/plane_patterns.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

using patterns::Pattern;
using patterns::Point;

constexpr std::int64_t least_room = 7, max_room = 1024;
// Of a window that gcac chooses, so that its cells can be numbered.
constexpr std::int64_t max_window = 1 << 20;
// Of a file that has every cell of the pattern's box.
constexpr double most_plain_cells = 1 << 30;

Point plane_of(const Program& program, const State& state, FieldId field) {
  const Coordinates extents = state.extents(program[program[field].grid]);
  return {extents[0], extents[1]};
}

bool can_hold_pattern(const Program& program, FieldId field) {
  return program[program[field].grid].rank <= 2 && program[field].shape.empty();
}

void visit_grid(Simulation& simulation, FieldId field, const patterns::RunVisitor& visitor) {
  const Point size = plane_of(simulation.program(), simulation.state(), field);
  std::vector<std::uint8_t> states;
  for_each_block(simulation, field, 0, size[0] * size[1],
                 [&](std::int64_t first, std::span<std::byte> cells) {
                   simulation.read(field, first, cells);
                   states.resize(cells.size() / simulation.program()[field].type.bytes());
                   convert_to_states(simulation.program(), field, cells, states);
                   for (std::span<const std::uint8_t> left = states; !left.empty();) {
                     const std::int64_t count = std::min(size[0] - first % size[0], std::ssize(left));
                     visit_runs_in(left.first(count), first % size[0], first / size[0], visitor);
                     left = left.subspan(count);
                     first += count;
                   }
                 });
}

// The parts of Program::golly_rule.
struct SavedRule {
  std::string name;
  patterns::Topology seams;
  std::string rule_file;
};

SavedRule saved_rule_of(const Program& program) {
  const std::string_view whole = program.golly_rule, line = whole.substr(0, whole.find('\n'));
  return {std::string(patterns::without_topology(line)), patterns::topology_of(line, program.file),
          std::string(whole.substr(std::min(line.size() + 1, whole.size())))};
}

std::optional<VariableId> phase_parameter_of(const Program& program) {
  for (const VariableId id : settable_parameters(program))
    if (program[id].name == patterns::phase_parameter) return id;
  return std::nullopt;
}

class PatternInput : public Input {
 public:
  PatternInput(const Program& program, FieldId field, std::shared_ptr<const Pattern> pattern,
               const Setup& setup)
      : program_(program), field_(field), pattern_(std::move(pattern)), quiet_(setup.quiet) {
    const ScalarType& type = program[field].type;
    if (!can_hold_pattern(program, field))
      throw input_error(pattern_->name,
                        "a pattern fills a scalar field of one or two dimensions, and {} is not one",
                        full_name(program, field));
    if (!is_real(type.computed()) && pattern_->highest_state > type.highest())
      throw input_error(pattern_->name, "the pattern's state {} does not fit {}", pattern_->highest_state,
                        limits_of(type, "field " + full_name(program, field)).holder);
    const std::int64_t steps = std::min(setup.steps.value_or(default_steps), max_room);
    room_ = std::min(steps * program.step_reach, max_room) + least_room + program.step_reach;
    const Settings given = parse_settings(program, setup.parameters);
    const Grid& grid = program[program[field].grid];
    for (int axis = 0; axis < grid.rank; ++axis) {
      endless_[axis] = grid.endless[axis];
      chooses_size_ |= !endless_[axis] && pattern_->topology().size[axis] == 0 &&
                       is_settable(program[grid.extents[axis]]) && !is_set(given, grid.extents[axis]);
    }
  }

  Coordinates wanted_extents() const override {
    const Point own = pattern_->topology().size;
    Coordinates extents = {};
    for (const int axis : {0, 1}) {
      // A header may claim any size, so its empty part is not given room of its own.
      const std::int64_t live = pattern_->live.length(axis);
      const std::int64_t length =
          pattern_->frame.length(axis) - live > max_room ? live : pattern_->frame.length(axis);
      extents[axis] =
          own[axis] > 0 ? own[axis] : std::min(length + 2 * room_, endless_[axis] ? max_window : max_extent);
    }
    return extents;
  }

  void check(const State& state) const override {
    patterns::place(*pattern_, plane_of(program_, state, field_), endless_);
    if (program_.plane && state[program_[field_].initial][0] != 0)
      throw input_error(pattern_->name,
                        "a pattern lies among cells of 0, and endless field {} has another default",
                        full_name(program_, field_));
  }

  void load(Simulation& simulation) override {
    note_other_boundary();
    const ScalarType& type = program_[field_].type;
    const Point size = plane_of(program_, simulation.state(), field_);
    if (chooses_size_ && !quiet_ && size == Point{wanted_extents()[0], wanted_extents()[1]})
      note(formatted(
          "chose a grid of {}x{}, whose edge the pattern cannot reach in {} steps; --size sets another, and "
          "--boundary endless has none",
          size[0], size[1], room_ / program_.step_reach));
    if (plane::World* world = plane::world_of(simulation.engine()))
      return PlaneField(program_, *world, field_).load(*pattern_, patterns::place(*pattern_, size, endless_));
    std::vector<std::byte> cells;
    patterns::visit_rows(*pattern_, size, [&](std::int64_t y, std::span<const std::uint8_t> states) {
      convert_from_states(type, states, cells);
      simulation.engine().write(field_, y * size[0], cells);
    });
  }

 private:
  // A boundary is compiled in, so a pattern cannot bring its own to another program.
  void note_other_boundary() const {
    const patterns::Topology own = pattern_->topology();
    const Grid& grid = program_[program_[field_].grid];
    const patterns::Topology compiled = saved_rule_of(program_).seams;
    bool differs = own.has_seams() ? own.suffix() != compiled.suffix() : compiled.has_seams();
    for (const int axis : {0, 1})
      differs |=
          !own.has_seams() && own.size[axis] > 0 &&
          (grid.endless[axis] || grid.boundaries[axis] != (own.wraps() ? Boundary::Wrap : Boundary::Fixed));
    if (differs && own.bounded() && !quiet_)
      note(formatted("{} was made for {}{}, and grid {} has another boundary", pattern_->name, own.name(),
                     own.has_seams() ? ""
                     : own.wraps()   ? " (--boundary wrap)"
                                     : " (--boundary fixed)",
                     grid.name));
  }

  const Program& program_;
  FieldId field_;
  std::shared_ptr<const Pattern> pattern_;
  bool quiet_;
  std::int64_t room_;
  std::array<bool, 2> endless_ = {};
  bool chooses_size_ = false;
};

// Golly has a torus and a plane with a dead border, and none of our other boundaries.
std::string golly_grid(const Grid& grid, patterns::Topology topology, Point size, Bits outside) {
  topology.size = size;
  if (topology.has_seams()) return topology.suffix();
  if (grid.endless[0] && grid.endless[1]) return "";
  for (const int axis : {0, 1})
    if (grid.endless[axis]) topology.size[axis] = 0;
  const Boundary boundary = grid.boundaries[grid.endless[0] ? 1 : 0];
  if (boundary == Boundary::Fixed && outside != 0) return "";
  if (grid.rank != 2 || grid.hexagonal || (!grid.endless[1] && grid.boundaries[1] != boundary)) return "";
  if (boundary != Boundary::Wrap && boundary != Boundary::Fixed) return "";
  topology.surface = boundary == Boundary::Wrap ? patterns::Surface::Torus : patterns::Surface::Plane;
  return topology.suffix();
}

bool follows_golly_rule(const Program& program, const State& state, FieldId field) {
  if (program.golly_rule.empty() || field != find_field(program, "")) return false;
  if (program.golly_parameters.empty()) return true;
  const State defaults = configure(program, {}, 0);
  return std::ranges::all_of(program.golly_parameters,
                             [&](VariableId id) { return state[id] == defaults[id]; });
}

}  // namespace

void read_patterns(Setup& setup) {
  for (NamedFile& input : setup.inputs)
    if (!input.pattern && setup.resume.empty() && patterns::is_pattern_file(input.path))
      input.pattern = std::make_shared<const Pattern>(patterns::read_pattern(input.path));
}

std::unique_ptr<Input> pattern_input(const Program& program, FieldId field,
                                     std::shared_ptr<const Pattern> pattern, const Setup& setup) {
  return std::make_unique<PatternInput>(program, field, std::move(pattern), setup);
}

void adopt_phase(const Program& program, const Pattern& pattern, Settings& settings) {
  const std::optional<VariableId> phase = phase_parameter_of(program);
  if (phase && pattern.is_odd_generation && !is_set(settings, *phase)) settings.emplace_back(*phase, 1);
}

bool can_save_pattern(std::string_view path) {
  return extension_of(path) == ".rle" || extension_of(path) == ".cells" || extension_of(path) == ".mc";
}

void check_pattern_output(const Program& program, FieldId field, const std::string& path) {
  const ScalarType& type = program[field].type;
  if (!can_hold_pattern(program, field) || is_real(type.computed()))
    throw call_error(
        "{} cannot hold field {}: a pattern has one whole number a cell, in one or two dimensions", path,
        full_name(program, field));
  const Grid& grid = program[program[field].grid];
  if (extension_of(path) == ".mc" && !(grid.endless[0] && grid.endless[1]))
    throw call_error("{} can hold only a plane that is endless both ways; save this grid as .rle", path);
  if (extension_of(path) == ".cells" && (type.lowest() < 0 || type.highest() > 1))
    throw call_error("{} cannot hold field {}, which has more than two states; save it as .rle", path,
                     full_name(program, field));
}

void save_pattern(Simulation& simulation, FieldId field, const std::string& path, bool crops) {
  const Program& program = simulation.program();
  const Grid& grid = program[program[field].grid];
  const State& state = simulation.state();
  const bool is_rle = extension_of(path) == ".rle";
  const SavedRule rule = saved_rule_of(program);
  patterns::Heading heading = {
      .size = plane_of(program, state, field),
      .multi_state = program[field].type.highest() > 1,
      .comment = formatted("Generation {} of {}, saved by gcac.", state.generation, program.name)};
  // Without its own rule file, the name could mean another rule.
  if (follows_golly_rule(program, state, field) && (is_rle || rule.rule_file.empty())) {
    heading.rule =
        rule.name +
        (crops ? "" : golly_grid(grid, rule.seams, heading.size, state[program[field].initial][0]));
    heading.rule_file = rule.rule_file;
  } else {
    heading.comment += formatted(" {}", patterns::unnamed_rule_remark);
  }
  if (const std::optional<VariableId> phase = phase_parameter_of(program))
    heading.generation = state.generation + (state[*phase][0] & 1);
  heading.corner = {-(heading.size[0] / 2), -(heading.size[1] / 2)};
  patterns::RunSource runs = [&](const patterns::RunVisitor& visitor) {
    visit_grid(simulation, field, visitor);
  };
  std::optional<PlaneField> endless;
  if (plane::World* world = plane::world_of(simulation.engine())) {
    if (state[program[field].initial][0] != 0)
      throw call_error("{} cannot hold endless field {}, whose default is not 0", path,
                       full_name(program, field));
    endless.emplace(program, *world, field);
    plane::Box box = world->live_box();
    for (const int axis : {0, 1}) {
      if (!program.grids[0].endless[axis])
        std::tie(box.low[axis], box.high[axis]) = std::pair(0, heading.size[axis]);
      heading.corner[axis] += box.low[axis];
      heading.size[axis] = box.length(axis);
    }
    if (extension_of(path) == ".cells" &&
        double(heading.size[0]) * double(heading.size[1]) > most_plain_cells)
      throw call_error("the pattern is {}x{} cells, too large for {}; save it as .rle or .mc",
                       heading.size[0], heading.size[1], path);
    runs = [&endless, box](const patterns::RunVisitor& visitor) { endless->visit_runs(box, visitor); };
  }
  // A tree is saved whole, and its runs may be past counting.
  if (crops && extension_of(path) != ".mc") {
    const auto wraps = [&](int axis) { return grid.boundaries[axis] == Boundary::Wrap && !grid.hexagonal; };
    runs = patterns::cropped(runs, {wraps(0), wraps(1)}, heading);
  }
  OutputFile file(path);
  if (extension_of(path) == ".mc")
    patterns::write_macrocell(file, heading, endless->as_tree());
  else
    (is_rle ? patterns::write_rle : patterns::write_plaintext)(file, heading, runs);
  file.commit();
}

}  // namespace gcac::run
