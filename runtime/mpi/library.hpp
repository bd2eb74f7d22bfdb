#pragma once

// The part of MPI that gcac calls. It is loaded when it is asked for, so one program serves MPICH, Open MPI
// and machines with neither. The two differ only in their handles: integers in one, pointers in the other.

#include <cstdint>
#include <string>

namespace gcac::mpi {

using Handle = std::uintptr_t;

// Room for either library's MPI_Status.
struct Receipt {
  std::int64_t words[8];
};

#define GCAC_MPI_FUNCTIONS(X)                                       \
  X(MPI_Init_thread, int*, char***, int, int*)                      \
  X(MPI_Finalize, void)                                             \
  X(MPI_Get_library_version, char*, int*)                           \
  X(MPI_Comm_rank, Handle, int*)                                    \
  X(MPI_Comm_size, Handle, int*)                                    \
  X(MPI_Isend, const void*, int, Handle, int, int, Handle, Handle*) \
  X(MPI_Irecv, void*, int, Handle, int, int, Handle, Handle*)       \
  X(MPI_Iprobe, int, int, Handle, int*, Receipt*)                   \
  X(MPI_Test, Handle*, int*, Receipt*)                              \
  X(MPI_Get_count, const Receipt*, Handle, int*)

// None returns an error: by default MPI ends the whole job at one.
struct Library {
#define GCAC_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;
  GCAC_MPI_FUNCTIONS(GCAC_DECLARE)
#undef GCAC_DECLARE
  Handle world = 0;
  Handle byte = 0;

  std::string version() const;
};

// The one that GCAC_MPI names, or else that goes with the launcher which started us. None is a machine error.
Library load_library();

}  // namespace gcac::mpi
