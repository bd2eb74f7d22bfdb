#include "runtime/support/caller.hpp"

#include <utility>

#include "runtime/support/error.hpp"

namespace gcac {
namespace {

thread_local Caller* scoped_caller = nullptr;
Caller* default_caller = nullptr;

}  // namespace

int Caller::count(const std::string& topic) {
  const std::scoped_lock lock(mutex_);
  return ++counts_[topic];
}

Caller& caller() {
  static Caller nobody;
  return scoped_caller != nullptr ? *scoped_caller : default_caller != nullptr ? *default_caller : nobody;
}

void set_default_caller(Caller& fallback) { default_caller = &fallback; }

CallerScope::CallerScope(Caller& inner) : outer_(std::exchange(scoped_caller, &inner)) {}

CallerScope::~CallerScope() { scoped_caller = outer_; }

void note(const std::string& line) {
  if (caller().count(line) == 1) caller().tell("note: " + line);
}

void warn(const std::string& line) { caller().tell("warning: " + line); }

void warn_sparingly(const std::string& line, const std::string& in_place_of_rest) {
  constexpr int most_warnings = 20;
  const int count = caller().count(in_place_of_rest);
  if (count <= most_warnings + 1) warn(count <= most_warnings ? line : in_place_of_rest);
}

void end_if_interrupted() {
  if (caller().interrupted()) throw Error(Status::Interrupted, "interrupted");
}

}  // namespace gcac
