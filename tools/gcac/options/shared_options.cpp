#include "tools/gcac/options/shared_options.hpp"

#include <omp.h>

namespace gcac {

void add_backend_options(Command& command, BackendOptions& options, std::vector<std::string> backends) {
  command.choice("--backend", std::move(backends), options.backend,
                 "Where to run. The default, auto, takes the GPU if there is one that works");
  command.integer("--device", options.device, {0, BackendOptions::last_device}, "Which GPU, counted from 0");
  Option& threads = command.integer("--threads", options.threads, {1, BackendOptions::most_threads},
                                    "CPU threads (default: all cores)");
  threads.take = [&options, read = threads.take](const std::string& given) {
    read(given);
    omp_set_num_threads(int(options.threads));
  };
}

void add_table_option(Command& command, io::TableOptions& tables) {
  command.add({.names = "--table",
               .value = "[FILE:]KEY=VALUE",
               .help = "How to read a table that could mean two things: " + io::TableOptions::keys(),
               .take = [&tables](const std::string& text) { tables.add(text); },
               .repeats = true,
               .subject = io::TableOptions::question_of});
}

void add_seed_option(Command& command, std::int64_t& seed) {
  command.integer("--seed", seed, {}, "Seed of the random numbers (default 0)");
}

void StatsFile::add_option(Command& command) {
  command.add({"--stats", "FILE", "Save timings and sizes as JSON", [this](const std::string& path) {
                 reserve_output(path, "--stats");
                 path_ = path;
               }});
}

void StatsFile::write(const JsonObject& stats) const {
  if (!path_.empty()) write_file(path_, json_text(stats));
}

}  // namespace gcac
