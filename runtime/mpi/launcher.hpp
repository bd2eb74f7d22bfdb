#pragma once

// What mpirun, or Slurm's srun, tells the processes that it starts.

#include <optional>
#include <string>
#include <vector>

namespace gcac::mpi {

struct Launched {
  std::optional<int> rank, size;  // PMIx gives no size.
  bool suits_open_mpi = false;    // Otherwise MPICH is likelier to understand the launcher.
};
Launched launched();

// The `lib` beside the `bin` of the mpirun that started this process, or empty.
std::string launchers_library_folder();
// The same for each mpirun on the path.
std::vector<std::string> library_folders_on_path();

}  // namespace gcac::mpi
