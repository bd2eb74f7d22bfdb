#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gcac {

struct Finished {
  int status = 0;  // As a shell gives it: 128 + N after signal N.
  std::string out;
  std::string err;
};

// Runs a program to its end, with no shell and no input. One that cannot be started is a machine error.
Finished run_program(const std::vector<std::string>& command);

// A program that reads what we feed it, with no shell. Ctrl-C and the like do not reach it, so that it is
// still there to finish its work when they end ours. It is killed if it is not finished.
class FedProgram {
 public:
  explicit FedProgram(const std::vector<std::string>& command);
  ~FedProgram();

  // Returns false if it no longer reads.
  bool feed(std::string_view bytes);
  // Ends its input, and waits for it.
  Finished finish();

 private:
  struct Child;
  std::unique_ptr<Child> child_;
};

}  // namespace gcac
