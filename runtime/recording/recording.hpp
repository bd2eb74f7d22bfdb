#pragma once

#include <exception>

#include "runtime/period/period_finder.hpp"
#include "runtime/recording/supervisor.hpp"
#include "runtime/simulation/averages.hpp"
#include "runtime/simulation/recorder.hpp"
#include "runtime/simulation/stepper.hpp"

namespace gcac::run {

// Where a run reports as it goes.
struct Listener {
  std::function<void(const std::vector<Row>&)> rows = [](const std::vector<Row>& /*rows*/) {};
  std::function<void(std::int64_t more_steps)> progress = [](std::int64_t /*steps*/) {};
};

// The same, but its rows go to the averages, which must outlive it.
Listener averaged(Averages& averages, Listener listener);
// The same, but its rows have the finder's columns too. Both must outlive it.
Listener with_period(PeriodFinder& finder, Simulation& simulation, Listener listener);
// Refuses a run that has averages too.
std::shared_ptr<PeriodFinder> period_finder(const Program& program, bool has_averages);
void refuse_empty_averages(const Averaging& averaging, std::int64_t last_generation);

// A simulation on its way to the generation `last`, while recorders look at it and its rows go to a listener.
// It ends sooner at a `stop`, or when the caller is interrupted. A failure between steps ends it too, but is
// thrown only once all that can be saved has been.
class Recording {
 public:
  // The simulation must outlive it.
  Recording(Simulation& simulation, Recorders recorders, std::int64_t every, std::int64_t last,
            Listener listener);

  void take_steps(Stepper& stepper, Supervisor& supervisor);

  // The same in parts, for a caller that advances the simulation itself. The first lets the recorders look,
  // and says how many steps to take before the next call: 0 at the end. The second takes the rows of those.
  std::int64_t steps_due(std::int64_t most);
  void report(const std::vector<Row>& rows);

  // Gives the last state its row, lets the recorders finish, and warns of NaN.
  void end();
  // In place of end(), where the recorders will see more of the simulation.
  void pause() const;
  // In place of end(), if a step does not end. Returns advice.
  std::string abandon();

 private:
  void attempt(const std::function<void()>& work);

  Simulation& simulation_;
  Recorders recorders_;
  std::int64_t every_, last_;
  Listener listener_;
  std::int64_t reported_;          // The generation that the listener knows of.
  std::vector<std::int64_t> due_;  // By recorder.
  std::int64_t last_row_ = -1;
  std::exception_ptr failure_;
};

}  // namespace gcac::run
