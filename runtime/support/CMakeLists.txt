find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
gcac_static_library(GOMP_ARCHIVE gomp)

# Link this for `#pragma omp`. The archive keeps libgomp out of what a standalone executable needs.
add_library(gcac_openmp INTERFACE)
target_compile_options(gcac_openmp INTERFACE ${OpenMP_CXX_FLAGS})
target_link_libraries(gcac_openmp INTERFACE ${GOMP_ARCHIVE})

gcac_library(support)
target_include_directories(gcac_support SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
gcac_embed(gcac_support prelude_files ../prelude/*.hpp)
