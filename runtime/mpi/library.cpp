#include "runtime/mpi/library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "runtime/mpi/launcher.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/symbols.hpp"

namespace gcac::mpi {
namespace {

// Fixed by the ABI that MPICH shares with Intel MPI, MVAPICH and Cray MPICH.
constexpr Handle mpich_world = 0x44000000, mpich_byte = 0x4c00010d;

std::vector<std::string> library_names() {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) return {"libmpi.so.40"};
  if (launched().suits_open_mpi) return {"libmpi.so.40", "libmpich.so.12", "libmpi.so.12"};
  return {"libmpich.so.12", "libmpi.so.12", "libmpi.so.40"};
}

// The loader does not look in a conda environment, nor in any other prefix that is only on the path.
std::vector<std::string> library_paths(const std::vector<std::string>& names) {
  std::vector<std::string> paths;
  if (const std::string folder = launchers_library_folder(); !folder.empty())
    for (const std::string& name : names) paths.push_back(formatted("{}/{}", folder, name));
  for (const std::string& name : names) {
    paths.push_back(name);
    for (const std::string& folder : library_folders_on_path())
      paths.push_back(formatted("{}/{}", folder, name));
  }
  return paths;
}

}  // namespace

std::string Library::version() const {
  std::string text(8192, 0);
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  text.resize(text.find_first_of({"\n,\0", 3}));
  std::erase(text, '\t');
  return text;
}

Library load_library() {
  const char* const named = std::getenv("GCAC_MPI");
  const bool is_named = named != nullptr && *named != 0;
  const std::vector<std::string> names = is_named ? std::vector<std::string>{named} : library_names();
  for (const std::string& name : is_named ? names : library_paths(names)) {
    // Open MPI's plugins need its symbols.
    void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (handle == nullptr) continue;
    Library table;
    SymbolLoader load{handle};
#define GCAC_ENTRY(function, ...) load(table.function, #function);
    GCAC_MPI_FUNCTIONS(GCAC_ENTRY)
#undef GCAC_ENTRY
    if (!load.missing.empty())
      throw machine_error("{} is not an MPI library: it lacks {}", name, load.missing);
    const auto open_mpi_world = reinterpret_cast<Handle>(dlsym(handle, "ompi_mpi_comm_world"));
    table.world = open_mpi_world != 0 ? open_mpi_world : mpich_world;
    table.byte = open_mpi_world != 0 ? reinterpret_cast<Handle>(dlsym(handle, "ompi_mpi_byte")) : mpich_byte;
    return table;
  }
  throw machine_error(
      "--mpi needs MPICH or Open MPI, but {} cannot be loaded; install one, or set GCAC_MPI to its library",
      joined(names, " or "));
}

}  // namespace gcac::mpi
