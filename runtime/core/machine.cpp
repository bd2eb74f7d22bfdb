#include "runtime/core/machine.hpp"

#include "runtime/prelude/random.hpp"

namespace gcac {

void State::add_variables(const Program& program) {
  for (std::size_t n = variables.size(); n < program.variables.size(); ++n) {
    const Variable& variable = program.variables[n];
    variables.push_back(variable.values);
    variables.back().resize(variable.is_open ? variable.length() / variable.shape[0] : variable.length());
  }
  given.resize(variables.size());
  loaded.resize(program.fields.size());
}

Coordinates State::extents(const View& view) const {
  return {(*this)[view.extents[0]][0], (*this)[view.extents[1]][0], 1};
}

void State::set_window(const Program& program, const View& view, std::optional<ViewWindow> window) {
  if (!view.has_window()) return;
  if (!window) window = {.extents = {extents(view)[0], extents(view)[1]}};
  for (const int axis : {0, 1}) {
    (*this)[view.corner[axis]][0] = window->corner[axis];
    (*this)[program[program[view.color].grid].extents[axis]][0] = window->extents[axis];
  }
  (*this)[view.stride][0] = window->stride;
}

Coordinates State::extents(const Grid& grid) const {
  return {(*this)[grid.extents[0]][0], (*this)[grid.extents[1]][0], (*this)[grid.extents[2]][0]};
}

std::vector<std::int64_t> State::shape(const Program& program, VariableId parameter) const {
  std::vector<std::int64_t> shape = program[parameter].shape;
  if (program[parameter].is_open)
    shape[0] = std::ssize((*this)[parameter]) / (element_count(shape) / shape[0]);
  return shape;
}

Error unmet(const Program& program, const State& state, const Requirement& requirement,
            std::string_view when) {
  const std::string indices =
      requirement.length ? formatted(", which are 0 and {}", state[requirement.length][0] - 1) : "";
  return input_error(program.place(requirement.line), "{}{}{}", requirement.message, indices, when);
}

std::int64_t apply_boundary(Boundary boundary, std::int64_t coordinate, std::int64_t extent) {
  switch (boundary) {
    case Boundary::Wrap: return prelude::wrap_index(coordinate, extent);
    case Boundary::Clamp: return prelude::clamp_index(coordinate, extent);
    case Boundary::Mirror: return prelude::mirror_index(coordinate, extent);
    default: return coordinate;
  }
}

std::int64_t number_of(const Coordinates& cell, const Coordinates& extents) {
  return cell[0] + extents[0] * (cell[1] + extents[1] * cell[2]);
}

Coordinates cell_numbered(std::int64_t number, const Coordinates& extents) {
  return {number % extents[0], number / extents[0] % extents[1], number / extents[0] / extents[1]};
}

std::string cell_text(const Grid& grid, const State& state, std::int64_t number) {
  const Coordinates cell = cell_numbered(number, state.extents(grid));
  std::string text = formatted("cell ({}", cell[0]);
  for (int axis = 1; axis < grid.rank; ++axis) text += formatted(", {}", cell[axis]);
  return text + ")";
}

bool is_inside(const Coordinates& cell, const Coordinates& extents) {
  for (int axis = 0; axis < 3; ++axis)
    if (cell[axis] < 0 || cell[axis] >= extents[axis]) return false;
  return true;
}

// If leads to its Else or End; Else, Loop and Block to their End; End and Exit to their region's start.
Machine::Machine(const Program& program, const Code& code)
    : program_(&program), code_(&code), values_(code.size()), partner_(code.size()), has_exit_(code.size()) {
  std::vector<std::int32_t> open;
  std::vector<std::int32_t> exits_to;
  for (std::int32_t at = 0; at < code.size(); ++at) {
    const Op op = code.instructions[at].op;
    if (op == Op::Else || op == Op::End) {
      partner_[open.back()] = at;
      partner_[at] = open.back();
      if (!exits_to.empty() && exits_to.back() == open.back()) exits_to.pop_back();
      open.pop_back();
    }
    if (op == Op::Else || opens_region(op)) open.push_back(at);
    if (op == Op::Loop || op == Op::Block) exits_to.push_back(at);
    if (op == Op::Exit) has_exit_[partner_[at] = exits_to.back()] = true;
    if (op == Op::Stop)
      for (const std::int32_t start : exits_to) has_exit_[start] = true;
  }
}

void Machine::run(State& state, Environment* environment) {
  const std::vector<Instruction>& instructions = code_->instructions;
  const auto operand = [&](const Instruction& instruction, int n) {
    return values_[instruction.operands[n].index];
  };
  const std::int32_t size = code_->size();
  for (std::int32_t at = 0; at < size; ++at) {
    if (--fuel < 0) throw OutOfFuel();
    const Instruction& instruction = instructions[at];
    switch (instruction.op) {
      case Op::Constant: values_[at] = instruction.immediate; break;
      case Op::Get: values_[at] = state[instruction.variable()][operand(instruction, 0)]; break;
      case Op::Set: {
        std::vector<Bits>& elements = state[instruction.variable()];
        const auto element = std::size_t(operand(instruction, 0));
        if (element >= elements.size()) [[unlikely]]
          elements.resize(element + 1);
        elements[element] = operand(instruction, 1);
        break;
      }
      case Op::Stop: state.stopped = true; return;
      case Op::If:
        if (!operand(instruction, 0)) at = partner_[at];
        break;
      case Op::Else: at = partner_[at]; break;
      case Op::Loop:
        values_[at] = operand(instruction, 0);
        if (values_[at] > operand(instruction, 1))
          at = partner_[at];
        else if (!has_exit_[at] && double(operand(instruction, 1)) - double(values_[at]) > double(fuel))
          throw OutOfFuel();
        break;
      case Op::Block: break;
      case Op::Exit: at = partner_[partner_[at]]; break;
      case Op::End: {
        const std::int32_t start = partner_[at];
        if (instructions[start].op == Op::Loop && values_[start] < operand(instructions[start], 1)) {
          ++values_[start];
          at = start;
          if (environment != nullptr) environment->repeat();
        }
        break;
      }
      default: values_[at] = compute(instruction, state, environment);
    }
  }
}

Bits Machine::compute(const Instruction& instruction, State& state, Environment* environment) {
  const std::size_t count = instruction.operands.size();
  const auto operand = [&](std::size_t n) { return n < count ? values_[instruction.operands[n].index] : 0; };
  const Bits a = operand(0), b = operand(1);
  const Op op = instruction.op;
  if (is_arithmetic(op)) {
    if (op >= Op::Exp && op <= Op::Viridis) fuel -= fuel_of_a_function - 1;
    const Bits result = evaluate(instruction, (*code_)[instruction.operands.back()].type, a, b, operand(2));
    if (checks) {
      const bool is_store = (op == Op::WrapUnsigned || op == Op::WrapSigned) && instruction.target == 1;
      const bool divides_by_zero = ((op == Op::FloorDivide || op == Op::Modulo) && b == 0) ||
                                   (op == Op::Divide && as_real(instruction.type, b) == 0);
      if (divides_by_zero || ((is_store || op == Op::ClampIndex) && result != a))
        environment->notice(instruction, a);
    }
    return result;
  }
  const auto x = std::uint32_t(cell[0]), y = std::uint32_t(cell[1]), z = std::uint32_t(cell[2]);
  switch (op) {
    case Op::Seed: return state.seed;
    case Op::Generation: return state.generation;
    case Op::Ordinal: return state.ordinal;
    case Op::Given: return state.given[instruction.target];
    case Op::Loaded: return state.loaded[instruction.target];
    case Op::Coordinate: return cell[instruction.immediate];
    case Op::DrawChance: return prelude::draw_chance(a, x, y, z, b);
    case Op::DrawDigits: return prelude::draw_digits(a, x, y, z, int(instruction.immediate));
    case Op::DrawBelow: return prelude::draw_below(a, x, y, z, b);
    case Op::DrawWords: return prelude::draw_words(a, x, y, z);
    case Op::Bound: {
      const Grid& grid = (*program_)[instruction.grid()];
      const std::int64_t axis = instruction.immediate;
      return apply_boundary(grid.boundaries[axis], a, state[grid.extents[axis]][0]);
    }
    case Op::Length: return std::ssize(state[instruction.variable()]);
    case Op::Require:
      if (a) return 0;
      if (environment == nullptr)
        throw unmet(*program_, state, program_->requirements[instruction.target], "");
      [[fallthrough]];
    default:
      ensure(environment != nullptr, "code that reaches beyond State has an environment");
      operands_.clear();
      for (const Value value : instruction.operands) operands_.push_back(values_[value.index]);
      return environment->perform(instruction, operands_);
  }
}

}  // namespace gcac
