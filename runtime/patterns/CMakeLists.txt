gcac_static_library(ZLIB_ARCHIVE z)
gcac_library(patterns gcac_support ${ZLIB_ARCHIVE})
