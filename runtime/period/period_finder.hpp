#pragma once

#include <unordered_map>

#include "runtime/period/recurrence.hpp"
#include "runtime/simulation/recorder.hpp"

namespace gcac::run {

// Ends a run once it is known to repeat for ever. A fingerprint that comes again begins a trial: that state
// is kept, and later ones are compared with it cell by cell.
class PeriodFinder : public Recorder {
 public:
  // Refuses a step that draws, or that depends on the generation other than in a cycle. The program must
  // outlive it.
  explicit PeriodFinder(const Program& program);

  // The observed columns, and then its own.
  std::vector<Column> columns_after(std::vector<Column> observed) const;
  // Adds its own to rows of the present generation.
  std::vector<Row> completed(std::vector<Row> rows, Simulation& simulation);

  std::int64_t look(Simulation& simulation) override;
  void finish(Simulation& /*simulation*/) override {}
  bool may_end_run() const override { return true; }
  bool ends_run() const override { return period_ > 0; }

 private:
  struct Trial {
    std::int64_t first = 0, last = 0;  // Places in `history_`.
    std::vector<Bits> others;
  };

  std::vector<Bits> other_state(const State& state) const;
  void examine(Simulation& simulation);
  std::int64_t start_of_cycle() const;

  const Program& program_;
  std::int64_t cycle_;
  int rank_;
  std::unique_ptr<Recurrence> recurrence_;
  std::int64_t first_generation_ = 0;
  std::vector<Fingerprint> history_;
  std::unordered_map<std::uint64_t, std::int64_t> last_seen_;  // By Fingerprint::parts.
  std::optional<Trial> trial_;
  std::int64_t period_ = 0, settled_ = 0;
  Motion motion_;
};

}  // namespace gcac::run
