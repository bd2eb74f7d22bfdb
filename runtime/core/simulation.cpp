#include "runtime/core/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "runtime/core/exact_sum.hpp"
#include "runtime/prelude/f16.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac {
namespace {

constexpr std::int64_t most_steps_ahead = 512, fuel_ahead = 1 << 22;
constexpr std::int64_t most_printed_lines = 1000;

struct Failed : Error {
  Failed(const Failure& found, bool in_observation)
      : Error(found.error), failure(found), is_in_observation(in_observation) {}

  Failure failure;
  bool is_in_observation;
};

// Whether central variables or single cells may have been set on the way to an instruction.
bool may_have_set(const Program& program, std::span<const Instruction> code, std::size_t at) {
  // A loop around it may come round from what follows.
  std::vector<Op> regions;
  std::size_t end = 0;
  for (; end < at || std::ranges::count(regions, Op::Loop) > 0; ++end) {
    const Op op = code[end].op;
    if (opens_region(op)) regions.push_back(op);
    if (op == Op::End) regions.pop_back();
  }
  return std::ranges::any_of(code.first(end), [&](const Instruction& one) {
    return one.op == Op::LinkWrite ||
           (one.op == Op::Set && program[one.variable()].kind == Variable::Kind::Central);
  });
}

template <class Real>
void make_nans_canonical(std::span<std::byte> cells) {
  for (std::size_t at = 0; at < cells.size(); at += sizeof(Real)) {
    Real value;
    std::memcpy(&value, &cells[at], sizeof value);
    if (std::isnan(+value)) value = Real(NAN);
    std::memcpy(&cells[at], &value, sizeof value);
  }
}

}  // namespace

bool step_looks_at_cells(const Program& program) {
  return program.step.has(Op::Fold) || program.step.has(Op::Load);
}

Simulation::Simulation(const Program& program, State state, const EngineFactory& make_engine)
    : program_(program),
      state_(std::move(state)),
      engine_(make_engine(state_)),
      plane_(engine_->plane()),
      step_(program, program.step),
      observe_(program, program.observe) {
  step_.checks = observe_.checks = engine_->checks();
}

void Simulation::initialise() {
  for (FieldId id{0}; id.index < std::ssize(program_.fields); ++id.index)
    if (const Field& field = program_[id]; field.recomputed_line != 0 && state_.loaded[id.index])
      throw input_error(
          program_.place(field.recomputed_line),
          "'init' computes '{0}' from itself, and '{0}' was loaded from a file; put this under "
          "'if loaded({0})' to change the file's values, or under 'if not loaded({0})' to keep them",
          field.name);
  Machine init(program_, program_.init);
  init.checks = engine_->checks();
  state_.initialising = true;
  state_.ordinal = 0;
  init.run(state_, this);
  state_.initialising = false;
}

void Simulation::take_steps(Machine& step, std::int64_t generation, std::int64_t every,
                            const std::function<void(const Row&)>& on_row) {
  while (state_.generation < generation && !state_.stopped) {
    if (plane_ != nullptr)
      if (const std::optional<Error> shortage = plane_->shortage(state_))
        throw Failed({*shortage, true}, false);
    state_.ordinal = 0;
    if (plane_ != nullptr && program_.plane->is_steady) {
      const std::int64_t left = generation - state_.generation;
      const std::int64_t most = every > 0 ? std::min(left, every - state_.generation % every) : left;
      std::int64_t taken = 0;
      // One leap can outgrow the room that shortage() keeps.
      if (const std::optional<Error> failure = failure_of([&] { taken = plane_->leap(most, state_); })) {
        if (failure->status() == Status::Machine) throw Failed({*failure, true}, false);
        throw Error(*failure);
      }
      if (taken == 0) return;
      state_.generation += taken;
    } else {
      step.run(state_, this);
      ++state_.generation;
    }
    // A step that stopped skipped its last folds, so its row cannot come from the results that came in.
    const bool is_due = every > 0 && state_.generation % every == 0;
    if (is_due && (mode_ == Mode::Live || !state_.stopped)) on_row(observe());
  }
}

void Simulation::advance(std::int64_t generation, std::int64_t every,
                         const std::function<void(const Row&)>& on_row) {
  if (failure_ && !failure_->is_between_steps) return;
  failure_.reset();
  deferring_ = every > 0 || step_looks_at_cells(program_) ? engine_->deferring() : nullptr;
  try {
    while (deferring_ != nullptr && steps_ahead_ > 0 && generation - state_.generation > 1 && !state_.stopped)
      run_ahead(std::min(generation, state_.generation + steps_ahead_), every, on_row);
    take_steps(step_, generation, every, on_row);
  } catch (const Failed& failed) {
    failure_ = failed.failure;
  }
}

void Simulation::run_ahead(std::int64_t generation, std::int64_t every,
                           const std::function<void(const Row&)>& on_row) {
  Deferring& device = *deferring_;
  const auto ignore = [](const Row& /*row*/) {};
  const State start = state_;
  const auto take_again = [&](Mode mode, const std::function<void(const Row&)>& use_row) {
    std::tie(state_, mode_, next_recalled_) = std::tuple(start, mode, 0);
    take_steps(step_, generation, every, use_row);
    mode_ = Mode::Live;
  };
  steps_ahead_ = std::min(2 * steps_ahead_, most_steps_ahead);
  Machine ahead(program_, device.step_ahead());
  if (program_.can_stop() || program_.can_fail()) {
    device.save();
    // Past a `stop`, a `while` may never end.
    ahead.fuel = fuel_ahead;
  }
  mode_ = Mode::Ahead;
  try {
    take_steps(ahead, generation, every, ignore);
  } catch (const Machine::OutOfFuel&) {
    device.results();
    device.restore();
    std::tie(state_, mode_, steps_ahead_) = std::tuple(start, Mode::Live, 0);
    return;
  }
  recalled_ = device.results();
  const State reached = state_;
  std::vector<Row> rows;
  bool has_failed = false;
  try {
    take_again(Mode::Recall, [&](const Row& row) { rows.push_back(row); });
  } catch (const Failed& failed) {
    // The step that fails is taken again, live.
    has_failed = true;
    steps_ahead_ = 0;
    state_.generation -= std::int64_t(failed.is_in_observation);
  }
  if (has_failed || state_.generation != reached.generation || state_.ordinal != reached.ordinal) {
    device.restore();
    generation = state_.generation;
    take_again(Mode::CatchUp, ignore);
  }
  for (const Row& row : rows) on_row(row);
  if (state_.stopped && every > 0 && state_.generation % every == 0) on_row(observe());
}

void Simulation::reconfigure(const Settings& changes, const Data& data) {
  State next = reconfigured(program_, state_, changes, data);
  engine_->reconfigure(next);
  state_ = std::move(next);
}

Row Simulation::observe() {
  observe_.run(state_, this);
  return row_of(program_, state_, observe_);
}

void Simulation::prepare(const View& view) {
  // A view's size is checked only now, so that a run that draws nothing is not refused for it.
  check_extents(program_, program_[program_[view.color].grid], state_.extents(view));
  Machine(program_, view.prepare).run(state_, this);
}

void Simulation::render(const View& view, std::optional<ViewWindow> window) {
  state_.set_window(program_, view, window);
  engine_->update(view.rule, state_);
}

std::vector<Flaw> Simulation::flaws() {
  Machine audit(program_, program_.audit);
  audit.run(state_, this);
  std::vector<Flaw> found;
  for (std::size_t n = 0; n < program_.audit.results.size(); ++n)
    if (audit.result(n) != Flaw::none) found.push_back(Flaw::of_key(audit.result(n)));
  return found;
}

void Simulation::read(FieldId field, std::int64_t first, std::span<std::byte> cells) {
  engine_->read(field, first, cells);
  const ScalarType::Kind kind = program_[field].type.kind;
  if (kind == ScalarType::Kind::F16) make_nans_canonical<prelude::f16>(cells);
  if (kind == ScalarType::Kind::F32) make_nans_canonical<float>(cells);
  if (kind == ScalarType::Kind::F64) make_nans_canonical<double>(cells);
}

Bits Simulation::perform(const Instruction& instruction, std::span<const Bits> operands) {
  switch (instruction.op) {
    case Op::Fold: return (folded_ = fold(instruction.rule()))[0];
    case Op::Bin: return operands[1] < std::ssize(folded_) ? folded_[operands[1]] : 0;
    case Op::Foreach:
      if (mode_ != Mode::Recall) engine_->update(instruction.rule(), state_);
      state_.ordinal += instruction.immediate != hidden_foreach;
      break;
    case Op::Load: return load(instruction, operands);
    case Op::LinkWrite: store(instruction, operands); break;
    case Op::Collect: collect(program_.tallies[instruction.target]); break;
    case Op::Require: fail(instruction); break;
    case Op::Print: print(program_.messages[instruction.target], operands); break;
    case Op::Trace: trace(program_.traces[instruction.target]); break;
    default: ensure(false, "control code has only these effects");
  }
  return 0;
}

Folded Simulation::fold(RuleId rule) {
  if (mode_ == Mode::Live) return engine_->fold(rule, state_);
  if (mode_ != Mode::Ahead) return recalled_.at(next_recalled_++);
  deferring_->start_fold(rule, state_);
  return {0};
}

Bits Simulation::load(const Instruction& instruction, std::span<const Bits> operands) {
  const Field& field = program_[instruction.field()];
  const Coordinates cell = {operands[1], operands[2], operands[3]};
  const Coordinates extents = state_.extents(program_[field.grid]);
  if (!has_cell(field.grid, cell)) return state_[field.initial][operands[0]];
  if (mode_ == Mode::Recall || mode_ == Mode::CatchUp) return recalled_.at(next_recalled_++)[0];
  if (mode_ == Mode::Ahead) {
    deferring_->start_read(instruction.field(), number_of(cell, extents), operands[0]);
    return 0;
  }
  return field.type.load(&read_cell(instruction.field(), cell)[operands[0] * field.type.bytes()]);
}

bool Simulation::has_cell(GridId grid, Coordinates cell) const {
  for (int axis = 0; axis < 3; ++axis)
    if (program_[grid].endless[axis]) cell[axis] = 0;
  return is_inside(cell, state_.extents(program_[grid]));
}

std::vector<std::byte> Simulation::read_cell(FieldId id, const Coordinates& cell) {
  const Field& field = program_[id];
  std::vector<std::byte> elements(field.cell_bytes());
  if (program_[field.grid].is_endless())
    plane_->read_cell(id, cell, elements);
  else
    engine_->read(id, number_of(cell, state_.extents(program_[field.grid])), elements);
  return elements;
}

void Simulation::store(const Instruction& instruction, std::span<const Bits> operands) {
  const Field& field = program_[instruction.field()];
  const Coordinates cell = {operands[1], operands[2], operands[3]};
  const Coordinates extents = state_.extents(program_[field.grid]);
  if (!has_cell(field.grid, cell)) return;
  std::vector<std::byte> elements(field.type.bytes());
  if (field.length() > 1) elements = read_cell(instruction.field(), cell);
  field.type.store(&elements[operands[0] * field.type.bytes()], operands[4]);
  if (program_[field.grid].is_endless())
    plane_->write_cell(instruction.field(), cell, elements);
  else
    engine_->write(instruction.field(), number_of(cell, extents), elements);
}

void Simulation::collect(const Tally& tally) {
  const Field& field = program_[tally.copies];
  const auto [width, rows, layers] = state_.extents(program_[field.grid]);
  std::vector<Bits> copies = engine_->read_copies(tally.copies, width * rows);
  const bool adds = tally.combine == Combine::Add || tally.combine == Combine::AddReal;
  for (std::int64_t first = width; first < std::ssize(copies); first += width)
    for (std::int64_t x = 0; x < width; ++x)
      copies[x] = adds ? prelude::wrapping_add(copies[x], copies[first + x])
                       : combined(tally.combine, field.type, copies[x], copies[first + x]);
  std::vector<Bits>& totals = state_[tally.total];
  if (tally.combine != Combine::AddReal) return totals.assign(copies.begin(), copies.begin() + width);
  totals.clear();
  for (std::int64_t first = 0, limbs = limbs_for(tally.terms); first < width; first += limbs)
    totals.push_back(bits_of(total_of_limbs(tally.terms, std::span(copies).subspan(first, limbs))));
}

std::string Simulation::when() const {
  return (state_.initialising ? "init" : formatted("generation {}", state_.generation)) + of_run;
}

void Simulation::fail(const Instruction& instruction) {
  // The results of folds are not known yet.
  if (mode_ == Mode::Ahead) return;
  const Requirement* requirement = &program_.requirements[instruction.target];
  std::string where;
  if (requirement->finder && mode_ == Mode::Live) {
    const Bits key = engine_->fold(requirement->finder, state_)[0];
    where = ", in " + cell_text(program_[requirement->grid], state_, key >> Requirement::cell_shift);
    requirement = &program_.requirements.at(key % (1 << Requirement::cell_shift));
  }
  const auto is_it = [&](const Instruction& one) { return &one == &instruction; };
  const std::vector<Instruction>& step = program_.step.instructions;
  const auto in_step = std::ranges::find_if(step, is_it);
  const bool is_half_done =
      in_step != step.end() && (state_.ordinal > 0 || may_have_set(program_, step, in_step - step.begin()));
  throw Failed({unmet(program_, state_, *requirement, formatted("{}, in {}", where, when())), !is_half_done},
               in_step == step.end());
}

void Simulation::print(const Message& message, std::span<const Bits> values) {
  if (++printed_lines_ > most_printed_lines) {
    if (printed_lines_ == most_printed_lines + 1)
      caller().print(
          formatted("note: that is {} lines{}, and no more are printed", most_printed_lines, of_run));
    return;
  }
  std::string text = formatted("{}: {}{}: ", program_.place(message.line), when(), traced_cell_);
  for (std::size_t n = 0; n < message.parts.size(); ++n)
    if (const auto& [words, type] = message.parts[n]; values[2 * n] != 0)
      text += words + (type ? typed_text(*type, values[2 * n + 1]) : "");
  caller().print(text);
}

void Simulation::trace(const Trace& trace) {
  const Grid& grid = program_[trace.grid];
  const Coordinates extents = state_.extents(grid);
  const std::int64_t cells = extents[0] * extents[1] * extents[2];
  Machine machine(program_, trace.code);
  // A search is a pass over the grid, so the cell after one that printed is simply tried.
  bool has_printed = false;
  for (std::int64_t cell = 0; cell < cells && printed_lines_ <= most_printed_lines; ++cell) {
    state_[trace.first][0] = cell;
    if (!has_printed) cell = engine_->fold(trace.finder, state_)[0];
    if (cell >= cells) break;
    const std::int64_t before = printed_lines_;
    machine.cell = cell_numbered(cell, extents);
    traced_cell_ = ", " + cell_text(grid, state_, cell);
    machine.run(state_, this);
    traced_cell_.clear();
    has_printed = printed_lines_ > before;
  }
}

void Simulation::notice(const Instruction& instruction, Bits operand) {
  engine_->notice(instruction, operand, state_);
}

// Steps that are taken ahead or again cannot be left half done.
void Simulation::repeat() {
  if (mode_ == Mode::Live && caller().gives_up())
    throw Error(Status::Interrupted, "interrupted in a step that does not end, which is left half done");
}

}  // namespace gcac
