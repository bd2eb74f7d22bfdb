#pragma once

#include <atomic>

#include "runtime/support/caller.hpp"

namespace gcac {

// The user of a command line. Messages go to standard error, as does the progress bar if that is a terminal.
class Console final : public Caller {
 public:
  void tell(const std::string& line) override;
  void show_progress(const std::string& bar) override;
  bool interrupted() override { return is_interrupted_; }

  // A signal handler may call it.
  void interrupt() { is_interrupted_ = true; }

 private:
  std::atomic<bool> is_interrupted_ = false;
};

Console& console();

// Writes to standard output. A closed pipe or a full disk is a machine error.
void print(std::string_view text);

}  // namespace gcac
