find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
gcac_find_library(GOMP_LIBRARY gomp)

# Link this for `#pragma omp`. The archive keeps libgomp out of what a standalone executable needs.
add_library(gcac_openmp INTERFACE)
target_compile_options(gcac_openmp INTERFACE ${OpenMP_CXX_FLAGS})
target_link_libraries(gcac_openmp INTERFACE $<IF:$<CXX_COMPILER_ID:GNU>,${GOMP_LIBRARY},${OpenMP_omp_LIBRARY}>)

gcac_library(support ${CMAKE_DL_LIBS})
target_link_libraries(gcac_support PRIVATE nlohmann_json::nlohmann_json)
# It must be the first to include fmt.
set_source_files_properties(format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
get_target_property(fmt_headers fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(gcac_support SYSTEM PUBLIC ${fmt_headers})
gcac_embed(gcac_support prelude_files ../prelude/*.hpp)
