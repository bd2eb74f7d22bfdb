#pragma once

#include <string>
#include <vector>

namespace gcac {

struct Finished {
  int status = 0;  // As a shell gives it: 128 + N after signal N.
  std::string out;
  std::string err;
};

// Runs a program to its end, with no shell and no input. One that cannot be started is a machine error.
Finished run_program(const std::vector<std::string>& command);

// The path of one of gcac's own helper programs, beside this one or in ../libexec/gcac; or empty.
std::string find_helper_program(const std::string& name);

}  // namespace gcac
