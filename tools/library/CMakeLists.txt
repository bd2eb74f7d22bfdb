# libgcac.so, and what find_package(gcac) needs.

# As objects, for libgcac.so and for `gcac play`.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gcac_api_objects OBJECT ${sources})
target_compile_definitions(gcac_api_objects PUBLIC GCAC_INTERNAL PRIVATE GCAC_VERSION="${PROJECT_VERSION}")
target_include_directories(gcac_api_objects PUBLIC include)
target_link_libraries(gcac_api_objects PUBLIC
  gcac_aig_synthesis gcac_arrays gcac_driver gcac_matmul gcac_soma gcac_ssd gcac_sweep)

add_library(gcac_api SHARED)
add_library(gcac::gcac ALIAS gcac_api)
target_compile_features(gcac_api PUBLIC cxx_std_20)
target_include_directories(gcac_api PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(gcac_api PRIVATE gcac_viewer)
# The standard library's templates would be exported too, whatever the visibility.
target_link_options(gcac_api PRIVATE LINKER:--exclude-libs,ALL)
# Its threads may outlive any dlclose.
target_link_options(gcac_api PRIVATE LINKER:-z,nodelete)
# It lies beside the programs, so that it finds gcac-import.
set_target_properties(gcac_api PROPERTIES
  OUTPUT_NAME gcac EXPORT_NAME gcac GCAC_SHARES_LIBRARIES ON LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
if(SKBUILD)
  return()
endif()

# Before 1.0, any minor version may change the interface. The helpers are found relative to `lib`.
set_target_properties(gcac_api PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
install(TARGETS gcac_api EXPORT gcac DESTINATION lib)
install(DIRECTORY include/gcac DESTINATION include)
install(EXPORT gcac NAMESPACE gcac:: FILE gcacConfig.cmake DESTINATION lib/cmake/gcac)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(gcacConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gcacConfigVersion.cmake DESTINATION lib/cmake/gcac)
