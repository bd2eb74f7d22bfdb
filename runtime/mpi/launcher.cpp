#include "runtime/mpi/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "runtime/cpu/control_groups.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/words.hpp"

namespace gcac::mpi {
namespace {

// Open MPI 5, Open MPI 4 and MPICH.
constexpr std::array launcher_programs = {"prte", "prted", "orterun", "orted", "hydra_pmi_proxy"};

std::optional<int> number_in(const char* variable) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? parse_integer(text) : std::nullopt;
}

}  // namespace

// Inside a Slurm job mpirun starts its own daemons by srun, so its variables come first. A batch script has
// SLURM_NTASKS too, but only srun sets the step's.
Launched launched() {
  if (const auto size = number_in("OMPI_COMM_WORLD_SIZE"))
    return {number_in("OMPI_COMM_WORLD_RANK"), size, true};
  if (const auto size = number_in("PMI_SIZE")) return {number_in("PMI_RANK"), size};
  const std::optional<int> pmix_rank = number_in("PMIX_RANK");
  if (const auto size = number_in("SLURM_STEP_NUM_TASKS"))
    return {number_in("SLURM_PROCID"), size, pmix_rank.has_value()};
  return {pmix_rank, std::nullopt, pmix_rank.has_value()};
}

// A script may stand between the launcher and this process.
std::string launchers_library_folder() {
  for (int process = getppid(); process > 1;
       process = int(cpu::kernel_figure(formatted("/proc/{}/status", process), "PPid:").value_or(0))) {
    std::error_code ignored;
    const std::filesystem::path program =
        std::filesystem::read_symlink(formatted("/proc/{}/exe", process), ignored);
    if (std::ranges::count(launcher_programs, program.filename().string()) > 0)
      return program.parent_path().parent_path() / "lib";
  }
  return "";
}

std::vector<std::string> library_folders_on_path() {
  const char* const path = std::getenv("PATH");
  std::vector<std::string> folders;
  for (const std::string& folder : nonempty_parts(path != nullptr ? path : "", ':'))
    if (folder.starts_with('/') && access((folder + "/mpirun").c_str(), X_OK) == 0)
      folders.push_back(folder + "/../lib");
  return folders;
}

}  // namespace gcac::mpi
