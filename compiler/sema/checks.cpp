// No kernel reports anything. A rule's checks and prints move to the control code before it, so the rule
// keeps its strategy, and a failed check leaves the cells as they were.

#include <algorithm>

#include "compiler/ir/influence.hpp"
#include "compiler/ir/prune.hpp"
#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

using Test = std::function<bool(Value)>;

bool is_of_cell(Op op) {
  return (op >= Op::Coordinate && op <= Op::DrawWords) || op == Op::Load || op == Op::Call;
}

// By instruction: whether it needs no region, and no variable beyond a kind.
std::vector<bool> self_contained(const Program& program, const Code& code, Variable::Kind last_kind) {
  std::vector<bool> found;
  for (const Instruction& one : code.instructions) {
    const bool reads = one.op == Op::Get && program[one.variable()].kind <= last_kind;
    found.push_back((one.op == Op::Constant || one.op == Op::Generation || is_arithmetic(one.op) || reads) &&
                    std::ranges::all_of(one.operands, [&](Value operand) { return found[operand.index]; }));
  }
  return found;
}

// Adds self-contained values of other code, with their operands.
std::vector<Value> copy_values(ir::Builder& out, const Code& code, std::vector<Value> values) {
  std::vector<bool> needed(code.size());
  for (const Value value : values) needed[value.index] = true;
  for (Value at{code.size() - 1}; at.index >= 0; --at.index)
    for (const Value operand : code[at].operands)
      needed[operand.index] = needed[operand.index] || needed[at.index];
  std::vector<Value> moved(code.size());
  for (Value at{0}; at.index < code.size(); ++at.index) {
    if (!needed[at.index]) continue;
    Instruction copy = code[at];
    for (Value& operand : copy.operands) operand = moved[operand.index];
    moved[at.index] = out.add(std::move(copy));
  }
  for (Value& value : values) value = moved[value.index];
  return values;
}

class Mover {
 public:
  explicit Mover(Compilation& compilation)
      : compilation_(compilation),
        program_(compilation.program()),
        written_(compilation.unit),
        cells_(written_, [](const Code& /*code*/, const Instruction& one) { return is_of_cell(one.op); }) {}

  // Emits what stands for a rule's checks and prints.
  void move_out(ir::Builder& control, RuleId id) {
    rule_ = &written_[id];
    const Code& body = rule_->body;
    if (!body.has(Op::Require) && !body.has(Op::Print)) return;
    control.line = rule_->line;
    if (body.has(Op::Print)) trace(control);
    // A check takes along every write to its variables, the later ones too.
    while (cells_.follow(body)) continue;
    const auto is_by_cell = [&](Value at) { return cells_.reaches(body, at) || cells_.steers(body, at); };
    copy(
        control, Variable::Kind::Control,
        [&](Value at) { return body[at].op == Op::Require && !is_by_cell(at); },
        [&](const Instruction& check) { add_check(control, check); });
    check_cells(control, [&](Value at) { return body[at].op == Op::Require && is_by_cell(at); });
    compilation_.unit.rules[id.index].body =
        ir::rebuilt(program_, body, [](ir::Builder& out, Value /*at*/, Instruction one) {
          return one.op == Op::Require || one.op == Op::Print ? Value() : out.add(std::move(one));
        });
  }

  // Adds a `Require` of control code, or what stands for it if it is deferred.
  void add_check(ir::Builder& control, const Instruction& check) const {
    if (const VariableId* failed = find_in(compilation_.deferred_checks, check.target))
      note_failure(control, *failed, control.add(Op::Not, check.operands),
                   [&] { return control.integer(check.target); });
    else
      control.add(check);
  }

 private:
  // Only the first counts.
  static void note_failure(ir::Builder& control, VariableId failed, Value fails,
                           const std::function<Value()>& requirement) {
    if (!failed) return;
    const Value zero = control.integer(0),
                is_first = control.add(
                    Op::Equal, {control.add(Op::Get, {zero}, failed.index), control.integer(no_failure)});
    control.add(Op::If, {control.add(Op::And, {fails, is_first})});
    control.add(Op::Set, {zero, requirement()}, failed.index);
    control.add(Op::End);
  }

  VariableId new_variable(std::string name, Variable::Kind kind) {
    program_.variables.push_back({.name = std::move(name), .kind = kind, .line = rule_->line});
    return {std::int32_t(program_.variables.size() - 1)};
  }

  // Adds the roots and what they need, with local variables of its own. `on_root` takes a root's place.
  void copy(ir::Builder& out, Variable::Kind kind, const Test& is_root,
            const std::function<void(const Instruction&)>& on_root = {}) {
    const Code& body = rule_->body;
    const std::vector<bool> needed = ir::needed_for(program_, body, is_root);
    std::vector<Value> moved(body.size());
    std::map<std::int32_t, std::int32_t> variables;
    for (Value at{0}; at.index < body.size(); ++at.index) {
      if (!needed[at.index]) continue;
      Instruction one = body[at];
      for (Value& operand : one.operands) operand = moved[operand.index];
      if ((one.op == Op::Get || one.op == Op::Set) &&
          program_[one.variable()].kind == Variable::Kind::Local) {
        const auto [entry, is_new] =
            variables.try_emplace(one.target, std::int32_t(program_.variables.size()));
        if (is_new) program_.variables.emplace_back(Variable(program_[one.variable()])).kind = kind;
        one.target = entry->second;
      }
      ensure(kind == Variable::Kind::Local || !is_of_cell(one.op), "control code has no cell");
      if (on_root && is_root(at))
        on_root(one);
      else
        moved[at.index] = out.add(std::move(one));
    }
  }

  Value own_number(ir::Builder& out) const {
    const Grid& grid = program_[rule_->grid];
    Value number = out.add(Op::Coordinate, {}, -1, grid.rank - 1);
    for (int axis = grid.rank - 2; axis >= 0; --axis) {
      const Value before =
          out.add(Op::Multiply, {number, out.add(Op::Get, {out.integer(0)}, grid.extents[axis].index)});
      number = out.add(Op::Add, {before, out.add(Op::Coordinate, {}, -1, axis)});
    }
    return number;
  }

  // A fold whose term `result` makes of whether a cell fails or prints at a root, and of the first such
  // root's target.
  RuleId fold(ir::Rule::Kind kind, const Test& is_root,
              const std::function<Value(ir::Builder&, Value target, Value is_found)>& result) {
    ir::Builder out(program_);
    out.line = rule_->line;
    const VariableId target = new_variable("target", Variable::Kind::Local),
                     found = new_variable("found", Variable::Kind::Local);
    program_.variables.back().type = ScalarType::of(Type::Bool);
    const Value zero = out.integer(0);
    const auto get = [&](VariableId variable) { return out.add(Op::Get, {zero}, variable.index); };
    out.add(Op::Set, {zero, zero}, target.index);
    out.add(Op::Set, {zero, out.boolean(false)}, found.index);
    copy(out, Variable::Kind::Local, is_root, [&](const Instruction& root) {
      const Value was_found = get(found),
                  now = root.op == Op::Print ? out.boolean(true) : out.add(Op::Not, root.operands);
      const Value earlier = get(target);
      out.add(Op::Set, {zero, out.add(Op::Select, {was_found, earlier, out.integer(root.target)})},
              target.index);
      out.add(Op::Set, {zero, out.add(Op::Or, {was_found, now})}, found.index);
    });
    const Value first_target = get(target), term = result(out, first_target, get(found));
    std::vector<ir::Rule>& rules = compilation_.unit.rules;
    rules.push_back({kind, rule_->grid, out.finish({term}), rule_->line});
    return {std::int32_t(rules.size() - 1)};
  }

  void trace(ir::Builder& control) {
    const Test is_print = [&](Value at) { return rule_->body[at].op == Op::Print; };
    ir::Builder prints(program_);
    copy(prints, Variable::Kind::Local, is_print);
    if (prints.code().has(Op::Call)) {
      const auto first = std::ranges::find(rule_->body.instructions, Op::Print, &Instruction::op);
      compilation_.report.add(
          Mistake::BadReport, compilation_.prints[first->target],
          "'print' cannot depend on imported C++; keep the value in a field, and print that");
    }
    const VariableId first = new_variable("first_cell", Variable::Kind::Control);
    const RuleId finder =
        fold(ir::Rule::Kind::Min, is_print, [&](ir::Builder& out, Value /*target*/, Value is_found) {
          const Value number = own_number(out),
                      is_next =
                          out.add(Op::LessEqual, {out.add(Op::Get, {out.integer(0)}, first.index), number});
          const Value counts = out.add(Op::And, {is_found, is_next});
          return out.add(Op::Select, {counts, number, out.integer(INT64_MAX)});
        });
    control.add(Op::Trace, {}, std::int32_t(program_.traces.size()));
    program_.traces.push_back({rule_->grid, prints.finish(), finder, first});
  }

  // A quick fold tells whether any cell fails. Only then does another find which.
  void check_cells(ir::Builder& control, const Test& is_check) {
    const Code& body = rule_->body;
    std::vector<Value> conditions;
    const VariableId* failed = nullptr;  // The checks of one rule are all deferred, or none is.
    for (Value at{0}; at.index < body.size(); ++at.index) {
      if (!is_check(at)) continue;
      conditions.push_back(body[at].operands[0]);
      failed = find_in(compilation_.deferred_checks, body[at].target);
    }
    const bool is_dropped = failed != nullptr && !*failed;
    if (conditions.empty() || is_dropped) return;
    // Where cells differ only in whether they get to a check, there is nothing to seek while it holds.
    const std::vector<bool> contained = self_contained(program_, body, Variable::Kind::Control);
    const bool is_guarded = std::ranges::all_of(conditions, [&](Value one) { return contained[one.index]; });
    if (is_guarded) {
      Value all = control.boolean(true);
      for (const Value holds : copy_values(control, body, conditions))
        all = control.add(Op::And, {all, holds});
      control.add(Op::If, {control.add(Op::Not, {all})});
    }
    const RuleId any = fold(ir::Rule::Kind::Any, is_check,
                            [](ir::Builder& /*out*/, Value /*target*/, Value is_found) { return is_found; });
    const RuleId finder =
        fold(ir::Rule::Kind::Min, is_check, [&](ir::Builder& out, Value target, Value is_found) {
          const Value number = own_number(out),
                      cell = out.add(Op::ShiftLeft, {number, out.integer(Requirement::cell_shift)});
          const Value key = out.add(Op::Or, {cell, target});
          return out.add(Op::Select, {is_found, key, out.integer(INT64_MAX)});
        });
    const Value fails = control.add({Op::Fold, Type::Bool, any.index});
    if (failed != nullptr) {
      note_failure(control, *failed, fails, [&] {
        const Value key = control.add({Op::Fold, Type::Int, finder.index});
        return control.add(Op::And, {key, control.integer((1 << Requirement::cell_shift) - 1)});
      });
    } else {
      control.add(Op::Require, {control.add(Op::Not, {fails})}, std::int32_t(program_.requirements.size()));
      program_.requirements.push_back({.line = rule_->line, .finder = finder, .grid = rule_->grid});
    }
    if (is_guarded) control.add(Op::End);
  }

  Compilation& compilation_;
  Program& program_;
  const ir::Unit written_;
  ir::Influence cells_;
  const ir::Rule* rule_ = nullptr;
};

// A step that is sure to run out of data should not begin. Its foreaches then stay in a row, too.
Code with_early_checks(const Program& program, const Code& step) {
  const std::vector<bool> contained = self_contained(program, step, Variable::Kind::Derived);
  std::vector<Value> checks, conditions;
  int open_regions = 0;
  for (Value at{0}; at.index < step.size() && step[at].op != Op::Stop; ++at.index) {
    const Op op = step[at].op;
    open_regions += int(opens_region(op)) - int(op == Op::End);
    if (op != Op::Require || open_regions > 0 || !program.requirements[step[at].target].length ||
        !contained[step[at].operands[0].index])
      continue;
    checks.push_back(at);
    conditions.push_back(step[at].operands[0]);
  }
  return ir::rebuilt(program, step, [&](ir::Builder& out, Value at, Instruction one) {
    if (at.index == 0)
      for (std::size_t n = 0; const Value holds : copy_values(out, step, conditions))
        out.add(Op::Require, {holds}, step[checks[n++]].target);
    return std::ranges::binary_search(checks, at) ? Value() : out.add(std::move(one));
  });
}

}  // namespace

void move_checks_out_of_rules(Compilation& compilation) {
  Program& program = compilation.program();
  const auto reports = [](const ir::Rule& rule) {
    return rule.body.has(Op::Require) || rule.body.has(Op::Print);
  };
  if (std::ranges::any_of(compilation.unit.rules, reports)) {
    Mover mover(compilation);
    // A view's rule is run after its `prepare`, which holds no instruction for it.
    for (View& view : program.views)
      view.prepare.instructions.push_back({Op::Foreach, Type::Void, view.rule.index});
    for (Code* code : control_codes(program))
      *code = ir::rebuilt(program, *code, [&](ir::Builder& out, Value /*at*/, Instruction one) {
        if (one.op == Op::Foreach || one.op == Op::Fold) mover.move_out(out, one.rule());
        if (one.op != Op::Require) return out.add(std::move(one));
        mover.add_check(out, one);
        return Value();
      });
    for (View& view : program.views) view.prepare.instructions.pop_back();
  }
  if (program.step.has(Op::Require)) program.step = with_early_checks(program, program.step);
}

}  // namespace gcac::sema
