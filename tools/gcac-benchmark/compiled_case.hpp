#pragma once

// A rule from its .rule text, through the same compiler and engine as `gcac run`.

#include <future>

#include "compiler/driver/backends.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/simulation/parameters.hpp"
#include "tools/gcac-benchmark/textbook.hpp"

namespace gcac::benchmark {

using Size = std::vector<std::int64_t>;

State state_at(const Program& program, const Size& size, std::vector<run::Assignment> parameters = {});

enum class Measure : std::uint8_t { CellsASecond, MicrosecondsAStep, MillisecondsToStop };

struct RuleCase {
  std::string title;
  std::string rule;  // Shipped, or in Golly's notation.
  Size size;
  std::int64_t steps = 0;
  double target = 0;
  Measure measure = Measure::CellsASecond;
  std::vector<Boundary> boundaries;
  bool only_general = false;
  std::string_view text;  // Of a rule that is not shipped.
  Size checked_size;      // Where the usual one would keep the interpreter too long.
};

class CompiledCase {
 public:
  // Returns while the machine code is still being compiled. Any device of the same kind can run it.
  CompiledCase(RuleCase task, const Device& device);
  bool is_compiling() const { return image_.wait_for(std::chrono::seconds(0)) != std::future_status::ready; }
  void wait() const { image_.get(); }

  const RuleCase& task() const { return task_; }
  // Against the interpreter, on a small grid.
  void check(const std::shared_ptr<Device>& device) const;
  // The median time of the task's steps.
  double seconds(const std::shared_ptr<Device>& device) const;
  // Of a run that has been initialised and has touched all its memory: a call takes the task's steps again.
  std::function<void()> steps_on(const std::shared_ptr<Device>& device) const;

  // A time as the row's figure.
  double figure(double seconds) const;
  Row row(double seconds, const Ceilings& ceilings, Textbook* textbook) const;
  // In place of the task's steps, it takes as many as last a tenth of a second.
  Row row_by_time(const std::shared_ptr<Device>& device) const;

 private:
  std::string title() const;
  Size checked_size() const;
  std::vector<std::byte> checked_cells(Simulation& simulation) const;
  Simulation simulation_at(const Size& size, const std::shared_ptr<Device>& device) const;
  double bytes_of(const Kernel& kernel) const;
  Figure ceiling(const Ceilings& ceilings) const;

  RuleCase task_;
  ir::Unit unit_;
  Module module_;
  std::vector<RuleId> in_step_;
  int gates_ = 0, operations_ = 0;  // Of a step, as `gcac explain` counts them.
  double compile_seconds_ = 0;
  std::vector<std::byte> expected_;
  std::shared_future<std::string> image_;
};

// All are compiled side by side, and then checked, so that no compiler runs while one is timed.
std::vector<std::unique_ptr<CompiledCase>> prepare_cases(const std::vector<RuleCase>& cases,
                                                         const std::shared_ptr<Device>& device);

}  // namespace gcac::benchmark
