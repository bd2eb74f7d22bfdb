#pragma once

// The one evaluator of Code. It runs control programs on every back end, constants at compile time, and
// rules in the reference interpreter.

#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <vector>

#include "runtime/core/program.hpp"
#include "runtime/support/error.hpp"

namespace gcac {

// Everything about a run that is not in a grid.
struct State {
  std::vector<std::vector<Bits>> variables;
  std::vector<bool> given;   // By variable.
  std::vector<bool> loaded;  // By field.
  std::int64_t seed = 0;
  std::int64_t generation = 0;
  std::int64_t ordinal = 0;
  bool initialising = false;
  bool stopped = false;

  // Gives each variable that is new its room: zeros, or a constant's values.
  void add_variables(const Program& program);
  std::vector<Bits>& operator[](VariableId id) { return variables[id.index]; }
  const std::vector<Bits>& operator[](VariableId id) const { return variables[id.index]; }
  Coordinates extents(const Grid& grid) const;
  Coordinates extents(const View& view) const;
  // For a view that has a window. Without one, that is all of the view.
  void set_window(const Program& program, const View& view, std::optional<ViewWindow> window = {});
  // As Variable::shape, but with an open array's true length.
  std::vector<std::int64_t> shape(const Program& program, VariableId parameter) const;
};

// Carries out the instructions that reach beyond State, and hears of each Require that fails.
class Environment {
 public:
  virtual ~Environment() = default;
  virtual Bits perform(const Instruction& instruction, std::span<const Bits> operands) = 0;
  // An index was clamped, a divisor was zero or a store wrapped. Called only on a Machine that checks.
  virtual void notice(const Instruction& /*instruction*/, Bits /*operand*/) {}
  // A loop goes round again.
  virtual void repeat() {}
};

class Machine {
 public:
  // Thrown when a run has carried out more than `fuel` instructions, or begins a loop that is sure to.
  struct OutOfFuel : std::runtime_error {
    OutOfFuel() : std::runtime_error("a loop is too long ever to end") {}
  };
  // A transcendental or a colour counts as this many, so that fuel bounds the time.
  static constexpr std::int64_t fuel_of_a_function = 20;

  // Both must outlive the machine.
  Machine(const Program& program, const Code& code);

  // Code that stays within State needs no environment. A failed Require is then an input error.
  void run(State& state, Environment* environment = nullptr);
  Bits result(std::size_t n) const { return values_[code_->results[n].index]; }

  Coordinates cell = {-1, -1, -1};  // As it starts, the reserved cell of control code.
  bool checks = false;
  std::int64_t fuel = std::numeric_limits<std::int64_t>::max();

 private:
  Bits compute(const Instruction& instruction, State& state, Environment* environment);

  const Program* program_;
  const Code* code_;
  std::vector<Bits> values_;
  std::vector<std::int32_t> partner_;  // Where each instruction of a region may jump to.
  std::vector<bool> has_exit_;         // By the start of a region.
  std::vector<Bits> operands_;
};

// "rule.rule:3: error: MESSAGE". `when` follows the message.
Error unmet(const Program& program, const State& state, const Requirement& requirement,
            std::string_view when);

std::int64_t apply_boundary(Boundary boundary, std::int64_t coordinate, std::int64_t extent);
// Cells are numbered with x fastest.
std::int64_t number_of(const Coordinates& cell, const Coordinates& extents);
Coordinates cell_numbered(std::int64_t number, const Coordinates& extents);
// "cell (3, 4)"
std::string cell_text(const Grid& grid, const State& state, std::int64_t number);
bool is_inside(const Coordinates& cell, const Coordinates& extents);

}  // namespace gcac
