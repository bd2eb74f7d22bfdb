#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/core/configuration.hpp"
#include "runtime/core/engine.hpp"
#include "runtime/core/observations.hpp"

namespace gcac {

// Whether the step's control code needs results from the grids.
bool step_looks_at_cells(const Program& program);

// An `assert` that did not hold, or a read beyond the ends of a series.
struct Failure {
  Error error;
  bool is_between_steps = false;  // Otherwise the step is half done, and the state is no generation's.
};

// One run: the control program, driving an engine.
class Simulation : private Environment {
 public:
  // The program must outlive the simulation.
  Simulation(const Program& program, State state, const EngineFactory& make_engine);

  // To start from files: write their fields, set state().loaded for each, and initialise. To resume: write
  // every field, and restore the generation, `loaded`, `stopped` and the central variables.
  void initialise();

  // Steps until `generation`, a `stop` or a failure; on an endless plane, an interrupt too. With `every`
  // above 0, each multiple of it that is reached gives a row, perhaps after later steps have run. The engine
  // may still be working when this returns.
  void advance(std::int64_t generation, std::int64_t every = 0,
               const std::function<void(const Row&)>& on_row = {});

  // Holds from the next step; see reconfigured(). If it fails, nothing has changed.
  void reconfigure(const Settings& changes, const Data& data = {});

  // What ended the last call of advance(), if anything. After one in the middle of a step, no more are taken.
  const std::optional<Failure>& failure() const { return failure_; }

  // These three throw a failure's error.
  Row observe();
  // Checks a view, and computes what its pixels share.
  void prepare(const View& view);
  // After that: computes the pixels, which can then be read from its `color` field.
  void render(const View& view, std::optional<ViewWindow> window = {});
  // The first of each grid that has any.
  std::vector<Flaw> flaws();
  // As Engine::read, with every NaN made canonical.
  void read(FieldId field, std::int64_t first, std::span<std::byte> cells);
  // The elements of a cell that the grid has.
  std::vector<std::byte> read_cell(FieldId field, const Coordinates& cell);
  bool has_cell(GridId grid, Coordinates cell) const;

  const Program& program() const { return program_; }
  State& state() { return state_; }
  Engine& engine() { return *engine_; }

  std::string of_run;  // For messages about one run of a sweep: " of run 3".

 private:
  Bits perform(const Instruction& instruction, std::span<const Bits> operands) override;
  void notice(const Instruction& instruction, Bits operand) override;
  void repeat() override;
  // What foreaches and folds do. A read of one cell is as a fold.
  enum class Mode {
    Live,
    Ahead,    // Folds are only started.
    Recall,   // The grids are ahead already; folds give the results that came in.
    CatchUp,  // Foreaches run again, and folds give those results.
  };

  void take_steps(Machine& step, std::int64_t generation, std::int64_t every,
                  const std::function<void(const Row&)>& on_row);
  void run_ahead(std::int64_t generation, std::int64_t every, const std::function<void(const Row&)>& on_row);
  Bits load(const Instruction& instruction, std::span<const Bits> operands);
  void store(const Instruction& instruction, std::span<const Bits> operands);
  Folded fold(RuleId rule);
  void collect(const Tally& tally);
  void fail(const Instruction& instruction);
  void print(const Message& message, std::span<const Bits> values);
  void trace(const Trace& trace);
  std::string when() const;

  const Program& program_;
  State state_;
  std::unique_ptr<Engine> engine_;
  Plane* plane_;
  Machine step_;
  Machine observe_;
  Deferring* deferring_ = nullptr;
  Mode mode_ = Mode::Live;
  Folded folded_;  // By the latest fold.
  std::vector<Folded> recalled_;
  std::size_t next_recalled_ = 0;
  std::int64_t steps_ahead_ = 8;  // Doubles, so that a short run wastes little.
  std::optional<Failure> failure_;
  std::int64_t printed_lines_ = 0;
  std::string traced_cell_;  // While a trace runs.
};

}  // namespace gcac
