#pragma once

// Runs a program's own kernels on a batch of squares. Each gets a slot in a bounded grid, with a halo of its
// own, so what the slots do to each other never reaches the cells that are taken back.

#include <cmath>
#include <map>

#include "runtime/core/engine.hpp"
#include "runtime/plane/tree.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::plane {

// A foreach, with what it reads of the control code's state.
struct Call {
  RuleId rule;
  std::int64_t generation = 0, ordinal = 0;
  std::vector<std::vector<Bits>> inputs;  // As PlaneRule::inputs.

  auto operator<=>(const Call&) const = default;  // NOLINT(modernize-use-nullptr): a fault of that check
};

struct Work {
  std::span<const Call> calls;
  std::int64_t repeats = 1;
  std::int64_t reach = 0;  // Of all that. It is at most a quarter of a square's side.
  bool is_placed = false;

  Work repeated(std::int64_t times) const { return {calls, repeats * times, reach * times, is_placed}; }
};

class Atlas {
 public:
  // `bounded` is the program that the engines run.
  Atlas(const Program& bounded, EngineFactory make_engine, Tree& tree);

  // The state that gives the parameters and the seed.
  void configure(const State& state);

  // The middle half of each square, after the work.
  void advance(const Work& work, int level, std::span<const Square> squares, std::span<Node> results);
  // Visits each row of a field in the same cells, with the number of its square.
  using RowVisitor = std::function<void(std::size_t, std::span<const std::byte>)>;
  void survey(const Work& work, FieldId field, int level, std::span<const Square> squares,
              const RowVisitor& visit);

  // The least that any batch has taken for a step of a cell, with its transfers.
  double seconds_a_cell() const { return seconds_a_cell_; }
  // Of the engine that has run last.
  EngineReport report();

 private:
  // A bounded grid of slots, and the host's copy of its cells.
  struct Sheet {
    State state;
    std::unique_ptr<Engine> engine;
    std::vector<Box> boxes;  // Of its slots.
    std::vector<std::vector<std::uint64_t>> cells;
    Canvas canvas;
    Stopwatch watch;  // Since its batch went to the engine.
  };
  using Taker = std::function<void(Sheet&, std::size_t first, std::span<const Box> middles)>;

  void run(const Work& work, int level, std::span<const Square> squares, const Taker& take);
  bool has_bits(const Sheet& sheet, std::size_t field) const;
  std::span<std::byte> bytes_of(const Sheet& sheet, std::size_t field) const;
  void download(Sheet& sheet) const;
  void upload(Sheet& sheet) const;
  Sheet& sheet_for(const Coordinates& slot, std::size_t squares);
  void write_positions(Sheet& sheet, std::span<const Square> squares, std::int64_t inset) const;

  const Program& program_;
  EngineFactory make_engine_;
  Tree& tree_;
  State configured_;
  std::map<std::pair<Coordinates, Coordinates>, Sheet> sheets_;
  Engine* latest_ = nullptr;
  double seconds_a_cell_ = HUGE_VAL;
  double compile_seconds_ = 0;  // Of the sheets that are gone.
};

}  // namespace gcac::plane
