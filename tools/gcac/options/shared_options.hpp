#pragma once

// The options that `run` and the hand-written kernels have in common.

#include "runtime/engine/backend.hpp"
#include "runtime/io/table_options.hpp"
#include "runtime/support/files.hpp"
#include "tools/gcac/options/command.hpp"
#include "tools/gcac/options/json.hpp"

namespace gcac {

// --backend, --device and --threads. The last becomes OpenMP's default too.
void add_backend_options(Command& command, BackendOptions& options,
                         std::vector<std::string> backends = {"auto", "cuda", "cpu"});

void add_table_option(Command& command, io::TableOptions& tables);
void add_seed_option(Command& command, std::int64_t& seed);

// --stats FILE. An unwritable file is refused as the option is read, before any work.
class StatsFile {
 public:
  void add_option(Command& command);
  // Does nothing if the option was not given.
  void write(const JsonObject& stats) const;

 private:
  std::string path_;
};

}  // namespace gcac
