#pragma once

#include <functional>
#include <string>

#include "runtime/support/progress.hpp"

namespace gcac::run {

// From now on SIGINT, SIGTERM and SIGHUP only ask the run to end. Another, a second or more later, ends the
// process.
void catch_interrupts();
// Asks the same of this process's runs.
void interrupt();
bool interrupted();

// Held while an engine is at work for some runs. If that goes on far longer than ever before, and a signal
// has come, the process ends without it. `rescue` is called first, in another thread, and returns advice for
// the user.
class Stepping {
 public:
  explicit Stepping(std::function<std::string()> rescue);
  Stepping(const Stepping&) = delete;
  Stepping& operator=(const Stepping&) = delete;
  ~Stepping();

  std::string rescue() const { return rescue_(); }
  double seconds() const { return watch_.seconds(); }

 private:
  std::function<std::string()> rescue_;
  Stopwatch watch_;
};

// Held while a run saves its results, which the end of the process then waits for.
class Saving {
 public:
  Saving();
  Saving(const Saving&) = delete;
  Saving& operator=(const Saving&) = delete;
  ~Saving();
};

}  // namespace gcac::run
