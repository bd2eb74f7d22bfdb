#pragma once

#include <functional>
#include <memory>
#include <string>

namespace gcac::run {

// Hears what runs are doing, so that a program which owns its process can end that in the middle of a step.
class Supervisor {
 public:
  // Lasts as long as the activity.
  using Activity = std::shared_ptr<void>;

  virtual ~Supervisor() = default;

  // A run has its first state, and so something to lose.
  virtual void on_start() {}
  // `rescue` saves what it can without the grids, from any thread, and returns advice for the user.
  virtual Activity stepping(const std::function<std::string()>& /*rescue*/) { return {}; }
  virtual Activity saving() { return {}; }
};

}  // namespace gcac::run
