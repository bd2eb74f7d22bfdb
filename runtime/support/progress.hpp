#pragma once

#include <chrono>
#include <string>

namespace gcac {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// A bar for the caller, once the work has proved long.
class Progress {
 public:
  // `unit` is a plural: "steps". A total of 0 means that the end is not known.
  Progress(std::string unit, double total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(double done);
  // The same, and then ends the work if the caller is interrupted.
  void update(double done);
  // Call this before printing anything else.
  void clear();

 private:
  std::string unit_;
  double total_;
  bool drawn_ = false;
  double next_drawing_ = 0.5;
  Stopwatch watch_;
};

}  // namespace gcac
