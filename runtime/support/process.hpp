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

}  // namespace gcac
