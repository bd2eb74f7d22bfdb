#include "runtime/mpi/library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/symbols.hpp"

namespace gcac::mpi {
namespace {

constexpr const char *open_mpi_size = "OMPI_COMM_WORLD_SIZE", *mpich_size = "PMI_SIZE";
// Fixed by the ABI that MPICH shares with Intel MPI, MVAPICH and Cray MPICH.
constexpr Handle mpich_world = 0x44000000, mpich_byte = 0x4c00010d;

std::vector<std::string> library_names() {
  if (const char* named = std::getenv("GCAC_MPI"); named != nullptr && *named != 0) return {named};
  if (std::getenv(open_mpi_size) != nullptr) return {"libmpi.so.40"};
  return {"libmpich.so.12", "libmpi.so.12", "libmpi.so.40"};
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
  const std::vector<std::string> names = library_names();
  for (const std::string& name : names) {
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

int launched_processes() {
  for (const char* variable : {open_mpi_size, mpich_size})
    if (const char* size = std::getenv(variable)) return int(parse_integer(size).value_or(0));
  return 0;
}

}  // namespace gcac::mpi
