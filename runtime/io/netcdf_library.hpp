#pragma once

// The part of libnetcdf that gcac calls. It is loaded when a file needs it, so gcac starts where it is
// missing.

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>

namespace gcac::io::nc {

// Of netcdf.h.
enum Type : int { Byte = 1, Char, Short, Int, Float, Double, Ubyte, Ushort, Uint, Int64, Uint64, String };
constexpr int global = -1;
constexpr int netcdf4_mode = 0x1000;
constexpr int classic_format = 1, offset64_format = 2, data64_format = 5;
constexpr std::size_t max_name = 256;

using Lengths = const std::size_t*;

// After those that open a file, each takes the file's number first.
#define GCAC_NETCDF_FUNCTIONS(X)                                                    \
  X(nc_create, const char*, int, int*)                                              \
  X(nc_open, const char*, int, int*)                                                \
  X(nc_close, int)                                                                  \
  X(nc_enddef, int)                                                                 \
  X(nc_def_dim, int, const char*, std::size_t, int*)                                \
  X(nc_def_var, int, const char*, int, int, const int*, int*)                       \
  X(nc_def_var_chunking, int, int, int, Lengths)                                    \
  X(nc_def_var_fill, int, int, int, const void*)                                    \
  X(nc_set_var_chunk_cache, int, int, std::size_t, std::size_t, float)              \
  X(nc_put_att_text, int, int, const char*, std::size_t, const char*)               \
  X(nc_put_att_longlong, int, int, const char*, int, std::size_t, const long long*) \
  X(nc_put_vara, int, int, Lengths, Lengths, const void*)                           \
  X(nc_inq, int, int*, int*, int*, int*)                                            \
  X(nc_inq_format, int, int*)                                                       \
  X(nc_inq_dim, int, int, char*, std::size_t*)                                      \
  X(nc_inq_var, int, int, char*, int*, int*, int*, int*)                            \
  X(nc_inq_var_fill, int, int, int*, void*)                                         \
  X(nc_inq_att, int, int, const char*, int*, std::size_t*)                          \
  X(nc_inq_attname, int, int, int, char*)                                           \
  X(nc_get_att_text, int, int, const char*, char*)                                  \
  X(nc_get_att_string, int, int, const char*, char**)                               \
  X(nc_get_att_double, int, int, const char*, double*)                              \
  X(nc_get_att_longlong, int, int, const char*, long long*)                         \
  X(nc_get_vara, int, int, Lengths, Lengths, void*)                                 \
  X(nc_free_string, std::size_t, char**)

struct Library {
#define GCAC_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;
  GCAC_NETCDF_FUNCTIONS(GCAC_DECLARE)
#undef GCAC_DECLARE
  const char* (*nc_strerror)(int) = nullptr;
  const char* (*nc_inq_libvers)() = nullptr;
  int (*set_hdf5_reporter)(std::int64_t, void*, void*) = nullptr;

  // It is not thread-safe, so this must be held during each call.
  std::unique_lock<std::mutex> lock() const;
  std::string version() const;
};

// The one that GCAC_NETCDF names, or else the system's. None is a machine error.
const Library& library();

}  // namespace gcac::io::nc
