#include "compiler/endless/lower.hpp"

#include <algorithm>
#include <set>

#include "compiler/endless/links.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/passes/facts.hpp"
#include "runtime/prelude/random.hpp"
#include "runtime/support/error.hpp"

namespace gcac::endless {
namespace {

void check_grids(const Program& program, GridId plane) {
  const passes::Context context(program);
  for (GridId id{0}; id.index < std::ssize(program.grids); ++id.index) {
    const Grid& grid = program[id];
    if (!grid.is_view &&
        (grid.endless != program[plane].endless || context.domain(id) != context.domain(plane)))
      throw input_error(
          program.place(grid.line),
          "grid '{}' is endless, so every other grid must have its extents and its endless axes",
          program[plane].name);
  }
  // Both find their cells by number.
  for (const Requirement& requirement : program.requirements)
    if (requirement.finder)
      throw input_error(
          program.place(requirement.line),
          "a rule of an endless grid cannot check its cells; assert a fold in the step instead");
  for (const Trace& trace : program.traces)
    for (const Instruction& one : trace.code.instructions)
      if (one.op == Op::Print)
        throw input_error(program.place(one.line), "a rule of an endless grid cannot print");
}

void free_extents(Program& program, const Grid& plane) {
  PlaneSupport& support = *program.plane;
  support.window = support.extents = plane.extents;
  ir::Builder setup(program);
  for (const Instruction& one : program.setup.instructions) setup.add(one);
  for (int axis = 0; axis < 3; ++axis) {
    if (!plane.endless[axis]) continue;
    const VariableId extent = support.extents[axis] = {std::int32_t(program.variables.size())};
    program.variables.push_back(
        {formatted("atlas_extent_{}", axis), Variable::Kind::Parameter, ScalarType::of(Type::Int)});
    const Value zero = setup.integer(0), declared = setup.add(Op::Get, {zero}, support.window[axis].index);
    setup.add(Op::If, {setup.add(Op::Not, {setup.add(Op::Given, {}, extent.index)})});
    setup.add(Op::Set, {zero, declared}, extent.index);
    setup.add(Op::End);
    for (Grid& grid : program.grids)
      if (grid.is_endless()) grid.extents[axis] = extent;
  }
  program.setup = setup.finish(program.setup.results);
}

// Makes a rule see its cell's place in the plane, wherever its tile lies in the bounded grid.
class Placer {
 public:
  explicit Placer(const Program& program) : program_(program), positions_(program.plane->positions) {}

  Code placed(const Code& body) const {
    return ir::rebuilt(program_, body, [&](ir::Builder& out, Value /*old*/, Instruction one) {
      if (one.op == Op::Coordinate) return position(out, int(one.immediate));
      if (is_draw(one.op)) return draw(out, one);
      for (int axis = 0; axis < 3 && (one.op == Op::Load || one.op == Op::LinkWrite); ++axis) {
        if (!positions_[axis]) continue;
        const Value offset = out.add(Op::Subtract, {one.operands[1 + axis], position(out, axis)});
        one.operands[1 + axis] = out.add(Op::Add, {coordinate(out, axis), offset});
      }
      return out.add(std::move(one));
    });
  }

 private:
  static Value coordinate(ir::Builder& out, int axis) { return out.add(Op::Coordinate, {}, -1, axis); }

  Value position(ir::Builder& out, int axis) const {
    if (!positions_[axis]) return coordinate(out, axis);
    return out.add(Op::Load, {out.integer(0), coordinate(out, 0), coordinate(out, 1), coordinate(out, 2)},
                   positions_[axis].index);
  }

  // A kernel's own draws count cells in 32 bits, and by their place in the bounded grid.
  Value draw(ir::Builder& out, const Instruction& one) const {
    Value words = one.operands[0];
    for (int axis = program_.grids[0].rank - 1; axis >= 0; --axis)
      words = out.add(Op::Substream, {words, position(out, axis)});
    if (one.op == Op::DrawWords) return words;
    if (one.op == Op::DrawDigits)
      return one.immediate == 64
                 ? words
                 : out.add(Op::WrapUnsigned,
                           {out.add(Op::ShiftRight, {words, out.integer(64 - one.immediate)})}, -1,
                           one.immediate);
    const Value limit = one.operands[1];
    if (one.op == Op::DrawBelow)
      return out.add(Op::Select, {out.add(Op::LessEqual, {limit, out.integer(prelude::most_choices)}),
                                  out.add(Op::WordsBelow, {words, limit}), out.integer(0)});
    const auto as_unsigned = [&](Value bits) { return out.add(Op::Xor, {bits, out.integer(INT64_MIN)}); };
    return out.add(Op::Or, {out.add(Op::Less, {as_unsigned(words), as_unsigned(limit)}),
                            out.add(Op::Equal, {limit, out.integer(prelude::certain)})});
  }

  const Program& program_;
  std::array<FieldId, 3> positions_;
};

// The tiles of a batch share one grid, so a fold leaves its terms for the host to combine by tile.
void add_term_rule(ir::Unit& unit, RuleId id, const Code& body) {
  using Kind = ir::Rule::Kind;
  Program& program = unit.program;
  PlaneRule& known = program.plane->rules[id.index];
  const ir::Rule fold = unit[id];
  known.combine = fold.kind == Kind::Sum                             ? Combine::Add
                  : fold.kind == Kind::Min || fold.kind == Kind::All ? Combine::Min
                                                                     : Combine::Max;
  Value term = body.results[0];
  // A count's terms then take a byte.
  if (body[term].op == Op::Convert && body[term].type == Type::Int &&
      body[body[term].operands[0]].type == Type::Bool)
    term = body[term].operands[0];
  known.terms = add_hidden_field(program, "term", fold.grid, ScalarType::of(body[term].type));
  known.term_rule = {std::int32_t(unit.rules.size())};
  ir::Builder out(program);
  for (const Instruction& one : body.instructions) out.add(one);
  out.add(Op::Store, {out.integer(0), term}, known.terms.index);
  unit.rules.push_back({Kind::Update, fold.grid, out.finish(), fold.line});
  PlaneRule of_terms = known;
  of_terms.body = {};
  program.plane->rules.push_back(std::move(of_terms));
}

std::vector<VariableId> inputs_of(const Program& program, const Code& body) {
  std::set<VariableId> inputs;
  for (const Instruction& one : body.instructions)
    if (one.op == Op::Get && program[one.variable()].may_change()) inputs.insert(one.variable());
  return {inputs.begin(), inputs.end()};
}

bool is_steady(const Program& program) {
  return std::ranges::all_of(program.step.instructions, [&](const Instruction& one) {
    if (one.op == Op::Foreach) {
      const PlaneRule& rule = program.plane->rules[one.target];
      return !rule.is_placed && !rule.is_timed;
    }
    if (one.op == Op::Set) return program[one.variable()].kind != Variable::Kind::Central;
    return one.op != Op::Generation && one.op != Op::Load && (!has_effect(one.op) || one.op >= Op::If);
  });
}

}  // namespace

ir::Unit lowered(ir::Unit unit) {
  Program& program = unit.program;
  const auto first = std::ranges::find_if(program.grids, &Grid::is_endless);
  if (first == program.grids.end() || program.plane) return unit;
  const Grid& plane = *first;
  check_grids(program, {std::int32_t(first - program.grids.begin())});
  std::vector<PlaneRule> rules;
  rules.reserve(unit.rules.size());
  for (const ir::Rule& rule : unit.rules)
    rules.push_back({.inputs = inputs_of(program, rule.body), .body = rule.body, .line = rule.line});
  for (const Code* code : {&program.step, &program.observe})
    for (const Instruction& call : code->instructions) {
      if (call.op != Op::Foreach && call.op != Op::Fold) continue;
      PlaneRule& rule = rules[call.target];
      const Links links = links_of(program, unit[call.rule()], plane.endless);
      if (links.far_line != 0)
        throw input_error(program.place(links.far_line),
                          "on an endless grid a link must be an offset from the cell, of at most {}; gcac "
                          "can prove no such bound for this one",
                          most_reach);
      rule.covers_plane = true;
      std::tie(rule.reach, rule.is_placed, rule.is_timed) =
          std::tie(links.reach, links.is_placed, links.is_timed);
    }
  const bool has_positions = std::ranges::any_of(rules, &PlaneRule::is_placed);
  PlaneSupport& support = program.plane.emplace(PlaneSupport{.rules = rules});
  free_extents(program, plane);
  for (int axis = 0; axis < 3; ++axis)
    if (has_positions && plane.endless[axis]) {
      support.positions[axis] = add_hidden_field(program, "position", {0}, ScalarType::of(Type::Int));
      // So that it lasts through a change of plan.
      program.grids[0].fields.push_back(support.positions[axis]);
    }
  for (RuleId id{0}; id.index < std::ssize(rules); ++id.index) {
    if (!rules[id.index].covers_plane) continue;
    const Code body = rules[id.index].is_placed ? Placer(program).placed(unit[id].body) : unit[id].body;
    if (unit[id].kind == ir::Rule::Kind::Update)
      unit.rules[id.index].body = body;
    else
      add_term_rule(unit, id, body);
  }
  support.is_steady = is_steady(program);
  ir::verify(unit);
  return unit;
}

void describe_added_rules(ir::Unit& unit) {
  if (!unit.program.plane) return;
  std::vector<PlaneRule>& rules = unit.program.plane->rules;
  for (const ir::Rule& added : std::span(unit.rules).subspan(rules.size())) {
    PlaneRule rule = rules[added.serves.index];
    if (unit.program[added.grid].is_hidden())
      rule = {.covers_plane = rule.covers_plane, .is_helper = true, .inputs = rule.inputs};
    rules.push_back(std::move(rule));
  }
}

}  // namespace gcac::endless
