#pragma once

#include <map>
#include <mutex>
#include <string>

#include "runtime/support/ledger.hpp"

namespace gcac {

// Whoever asked for the work in hand: the command line, or one call of the library. The runtime and the
// compiler print nothing and watch no signal; they tell this and ask it. Several threads may do so at once.
class Caller {
 public:
  virtual ~Caller() = default;

  // A note or a warning, as a whole line without its end.
  virtual void tell(const std::string& /*line*/) {}
  // A line of the program's own `print`.
  virtual void print(const std::string& line) { tell(line); }
  // Each replaces the one before, and an empty one clears it.
  virtual void show_progress(const std::string& /*bar*/) {}
  // Whether the work should end at its next chance.
  virtual bool interrupted() { return false; }
  // Whether it should end even in the middle of a step.
  virtual bool gives_up() { return false; }

  // How often this has been called with the topic, this time included.
  int count(const std::string& topic);

  Ledger ledger;

 private:
  std::mutex mutex_;
  std::map<std::string, int> counts_;
};

// That of this thread's innermost scope, or else the default, which at first hears nothing.
Caller& caller();
void set_default_caller(Caller& fallback);

class CallerScope {
 public:
  explicit CallerScope(Caller& inner);
  CallerScope(const CallerScope&) = delete;
  CallerScope& operator=(const CallerScope&) = delete;
  ~CallerScope();

 private:
  Caller* outer_;
};

// Tells "note: " and the line, unless the caller has heard the same already.
void note(const std::string& line);
void warn(const std::string& line);
// For what every run of a sweep might say. After the first few, `in_place_of_rest` is told once.
void warn_sparingly(const std::string& line, const std::string& in_place_of_rest);

// Throws an Error of Status::Interrupted if the caller is.
void end_if_interrupted();

}  // namespace gcac
