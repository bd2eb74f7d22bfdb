#include "compiler/driver/golly_line.hpp"

#include <algorithm>
#include <filesystem>
#include <random>
#include <set>

#include "compiler/interp/interpreter.hpp"
#include "compiler/ir/influence.hpp"
#include "compiler/notation/notation.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac {
namespace {

constexpr std::int64_t soup_side = 48, most_soup_cells = 1 << 20;
constexpr int most_range = 16;

// Whether the sources have a say in what a step makes of the field.
bool decide_step(const ir::Unit& unit, FieldId field, const ir::Influence::Sources& sources) {
  ir::Influence influence(unit, sources, ir::Influence::Through::ValuesOfFields);
  influence.follow(unit.program.setup);
  influence.follow(unit.program.step);
  return influence.reaches(field);
}

// Whether a step goes by anything but the field itself: time, place, chance, or what another field held
// before.
bool has_hidden_state(const ir::Unit& unit, FieldId field) {
  std::set<FieldId> fresh = {field};
  std::set<const Instruction*> stale_loads;
  for (const Instruction& call : unit.program.step.instructions) {
    if (call.op != Op::Foreach) continue;
    const Code& body = unit[call.rule()].body;
    for (const Instruction& load : body.instructions)
      if (load.op == Op::Load && !fresh.contains(load.field())) stale_loads.insert(&load);
    for (const Instruction& store : body.instructions)
      if (store.op == Op::Store) fresh.insert(store.field());
  }
  return decide_step(unit, field, [&](const Code& code, const Instruction& one) {
    if (one.op == Op::Get) return unit.program[one.variable()].kind == Variable::Kind::Central;
    if (one.op == Op::Load) return &code == &unit.program.step || stale_loads.contains(&one);
    return one.op == Op::Generation || (one.op >= Op::Loaded && one.op <= Op::DrawWords) ||
           one.op == Op::Fold;
  });
}

std::vector<VariableId> parameters_of_step(const ir::Unit& unit, FieldId field) {
  std::vector<VariableId> found = run::settable_parameters(unit.program);
  std::erase_if(found, [&](VariableId id) {
    return !decide_step(unit, field, [=](const Code& /*code*/, const Instruction& one) {
      return one.op == Op::Get && one.variable() == id;
    });
  });
  return found;
}

State sized(const Program& program, const Coordinates& extents) {
  Settings settings;
  for (int axis = 0; axis < 2; ++axis)
    if (const VariableId extent = program.grids[0].extents[axis];
        run::is_settable(program[extent]) && std::ranges::count(program.golly_parameters, extent) == 0)
      settings.emplace_back(extent, extents[axis]);
  return configure(program, settings, 0);
}

std::vector<Bits> after_one_step(const ir::Unit& unit, const State& state, std::span<const Bits> cells) {
  const FieldId field = run::find_field(unit.program, "");
  const ScalarType& type = unit.program[field].type;
  std::vector<std::byte> bytes = type.store_all(cells);
  Simulation simulation(unit.program, state,
                        [&](const State& start) { return interp::make_interpreter(unit, start); });
  simulation.engine().write(field, 0, bytes);
  simulation.advance(1);
  simulation.read(field, 0, bytes);
  return type.load_all(bytes);
}

// The soups go from empty on the left to full on the right, so that every count of neighbors is met.
bool agree_on_soups(const ir::Unit& unit, const notation::Translation& named) {
  const ir::Unit golly = sema::analyze({named.rule, named.text});
  const std::int64_t side = soup_side + 2 * named.range;
  const State state = sized(unit.program, {side, side});
  const auto [width, height, depth] = state.extents(unit.program.grids[0]);
  if (std::min(width, height) <= 2 * named.range || width * height > most_soup_cells) return false;
  const State golly_state = sized(golly.program, {width, height});
  std::mt19937 dice;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the verdict must not vary
  for (std::int64_t tried = 0; tried < 8 * soup_side * soup_side / named.range;) {
    std::vector<Bits> soup(width * height);
    for (std::int64_t cell = 0; cell < width * height; ++cell)
      if (std::int64_t(dice() % width) <= cell % width) soup[cell] = 1 + Bits(dice() % (named.states - 1));
    const std::vector<Bits> own = after_one_step(unit, state, soup),
                            wanted = after_one_step(golly, golly_state, soup);
    for (std::int64_t y = named.range; y < height - named.range; ++y)
      for (std::int64_t x = named.range; x < width - named.range; ++x, ++tried)
        if (own[y * width + x] != wanted[y * width + x]) return false;
  }
  return true;
}

bool is_named_rule(ir::Unit& unit, bool reads_files) {
  Program& program = unit.program;
  const FieldId field = run::find_field(program, "");
  const notation::Translation named = notation::translate_rule(
      program.golly_rule, {.place = program.file,
                           .folders = {std::filesystem::path(program.file).parent_path(), "."},
                           .reads_files = reads_files});
  const bool fits = program.grids[0].rank == 2 && program[field].shape.empty() &&
                    !is_real(program[field].type.computed()) &&
                    program[field].type.highest() >= named.states - 1;
  if (!fits || named.alternates || named.range > most_range || has_hidden_state(unit, field)) return false;
  program.golly_parameters = parameters_of_step(unit, field);
  return agree_on_soups(unit, named);
}

}  // namespace

void check_golly_line(ir::Unit& unit, bool reads_files) {
  Program& program = unit.program;
  bool holds = program.golly_rule.empty();
  if (!holds) failure_of([&] { holds = is_named_rule(unit, reads_files); });
  if (holds) return;
  note(formatted(
      "{} says `// golly: {}`, but its step is not seen to be that rule, so saved patterns name none",
      program.file, program.golly_rule));
  program.golly_rule.clear();
}

}  // namespace gcac
