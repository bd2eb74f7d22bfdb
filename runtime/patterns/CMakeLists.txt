gcac_find_library(ZLIB_LIBRARY z)
gcac_library(patterns gcac_io ${ZLIB_LIBRARY})
