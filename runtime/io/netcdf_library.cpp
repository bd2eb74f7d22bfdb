#include "runtime/io/netcdf_library.hpp"

#include <cstdlib>
#include <vector>

#include "runtime/support/error.hpp"
#include "runtime/support/symbols.hpp"

namespace gcac::io::nc {
namespace {

std::vector<std::string> library_names() {
  if (const char* named = std::getenv("GCAC_NETCDF"); named != nullptr && *named != 0) return {named};
  // Those of versions 4.6 to 4.9, and the link that a later one may have.
  return {"libnetcdf.so.22", "libnetcdf.so.19", "libnetcdf.so.18",
          "libnetcdf.so.15", "libnetcdf.so.13", "libnetcdf.so"};
}

Library load_library() {
  const std::vector<std::string> names = library_names();
  for (const std::string& name : names) {
    void* const handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) continue;
    Library table;
    SymbolLoader load{handle};
#define GCAC_ENTRY(function, ...) load(table.function, #function);
    GCAC_NETCDF_FUNCTIONS(GCAC_ENTRY)
#undef GCAC_ENTRY
    load(table.nc_strerror, "nc_strerror");
    load(table.nc_inq_libvers, "nc_inq_libvers");
    if (!load.missing.empty())
      throw machine_error("{} is not a NetCDF library: it lacks {}", name, load.missing);
    // These are HDF5's, which is beneath it but need not be visible.
    load(table.set_hdf5_reporter, "H5Eset_auto2");
    // At exit it would crash on a file that a full disk kept it from closing.
    int (*leave_at_exit)() = nullptr;
    load(leave_at_exit, "H5dont_atexit");
    if (leave_at_exit != nullptr) leave_at_exit();
    return table;
  }
  throw machine_error(
      "a NetCDF file needs libnetcdf, but {} cannot be loaded; install it (libnetcdf-dev on Debian and "
      "Ubuntu), "
      "or set GCAC_NETCDF to its path",
      names.back());
}

}  // namespace

std::unique_lock<std::mutex> Library::lock() const {
  static std::mutex mutex;
  std::unique_lock held(mutex);
  // libnetcdf stops HDF5 from printing its errors only in the thread that calls it first.
  static thread_local bool is_quiet = false;
  if (!is_quiet && set_hdf5_reporter != nullptr) set_hdf5_reporter(0, nullptr, nullptr);
  is_quiet = true;
  return held;
}

std::string Library::version() const {
  const std::string text = nc_inq_libvers();
  return "libnetcdf " + text.substr(0, text.find(' '));
}

const Library& library() {
  static const Library loaded = load_library();
  return loaded;
}

}  // namespace gcac::io::nc
