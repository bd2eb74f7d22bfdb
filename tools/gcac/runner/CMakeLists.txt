gcac_library(run gcac_cli gcac_engine gcac_io gcac_mpi gcac_openmp gcac_patterns)
file(GLOB below CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/simulation/*.cpp ${PROJECT_SOURCE_DIR}/runtime/render/*.cpp
  ${PROJECT_SOURCE_DIR}/runtime/recording/*.cpp ${PROJECT_SOURCE_DIR}/runtime/sweep/*.cpp)
target_sources(gcac_run PRIVATE ${below})
