// Where libnetcdf's header is installed, our declarations are held against it.

#include <type_traits>

#include "runtime/io/netcdf_library.hpp"

#if __has_include(<netcdf.h>)
#include <netcdf.h>

namespace gcac::io::nc {

#define GCAC_COMPARE(name, ...) static_assert(std::is_same_v<decltype(Library::name), decltype(&::name)>);
GCAC_NETCDF_FUNCTIONS(GCAC_COMPARE)
GCAC_COMPARE(nc_strerror)
GCAC_COMPARE(nc_inq_libvers)

static_assert(Byte == NC_BYTE && Char == NC_CHAR && Short == NC_SHORT && Int == NC_INT && Float == NC_FLOAT &&
              Double == NC_DOUBLE && Ubyte == NC_UBYTE && Ushort == NC_USHORT && Uint == NC_UINT &&
              Int64 == NC_INT64 && Uint64 == NC_UINT64 && String == NC_STRING);
static_assert(global == NC_GLOBAL && netcdf4_mode == NC_NETCDF4 && max_name == NC_MAX_NAME);
static_assert(classic_format == NC_FORMAT_CLASSIC && offset64_format == NC_FORMAT_64BIT_OFFSET &&
              data64_format == NC_FORMAT_64BIT_DATA);

}  // namespace gcac::io::nc
#endif
