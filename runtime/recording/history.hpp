#pragma once

#include "runtime/simulation/recorder.hpp"

namespace gcac::run {

// Keeps a run in a NetCDF file: the fields and the observations at each multiple of `interval` (none for 0)
// and at the end, with the parameters, the seed and the program. A resumed run adds to the file if that
// ends where it begins, and otherwise leaves it alone.
std::unique_ptr<Recorder> history(std::string path, std::vector<FieldId> fields, std::int64_t interval,
                                  bool is_resumed);

// The same with the present state alone.
void save_history(Simulation& simulation, const std::vector<FieldId>& fields, const std::string& path);

}  // namespace gcac::run
