#pragma once

#include "runtime/recording/run_options.hpp"
#include "runtime/support/ledger.hpp"

namespace gcac::run {

// The files that one output of a run goes to: one, or one for each generation that is saved.
class Frames {
 public:
  struct Schedule {
    std::int64_t first = 0, last = 0;  // Of the run. The last may be `never`.
    std::int64_t interval = 0;
  };

  // Refuses a name that cannot be written, or that is known to be taken.
  Frames(std::string path, const std::string& option, const RunOptions& options, Schedule schedule,
         FileKind kind = FileKind::Plain);

  // Claims the file too.
  std::string at(std::int64_t generation) const;

 private:
  std::string path_, owner_;
  std::int64_t last_;
  FileKind kind_;
};

}  // namespace gcac::run
