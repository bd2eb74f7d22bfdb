#pragma once

// Where compiled forms run.

#include "runtime/engine/device.hpp"
#include "tests/differ/check.hpp"

namespace gcac::differential {

struct Disagreement : std::runtime_error {
  using std::runtime_error::runtime_error;
};

const char* backend_name(Target target);
std::shared_ptr<Device> device_for(Target target, int threads);
std::string machine_code(std::string source, Target target, const Settings& settings);

}  // namespace gcac::differential
