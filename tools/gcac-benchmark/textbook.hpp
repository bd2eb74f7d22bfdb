#pragma once

#include <map>

#include "tools/gcac-benchmark/benchmark.hpp"

namespace gcac::benchmark {

// The kernels of textbook.cu on one device.
class Textbook {
 public:
  explicit Textbook(std::shared_ptr<Device> device);

  // The time of a step of a rule, or on a line the time of its whole job; 0 if there is no such kernel. The
  // kernel is checked, and timed on the nearest grid that it takes; the time is scaled to this one.
  double seconds(const std::string& rule, const std::vector<std::int64_t>& size);

 private:
  std::shared_ptr<Device> device_;
  std::unique_ptr<Library> library_;
  std::map<std::pair<std::string, std::int64_t>, double> seconds_a_cell_;  // By rule and side.
};

}  // namespace gcac::benchmark
