gcac_program(gcac-standalone gcac_runner)
set_source_files_properties(old_glibc.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A sanitizer has its own versions of these functions.
if(NOT GCAC_SANITIZE)
  set(wrapping "^GCAC_(OLD|AS|OWN)\\(([a-z0-9_]+)")
  file(STRINGS old_glibc.cpp lines REGEX ${wrapping})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS old_glibc.cpp)
  foreach(line IN LISTS lines)
    if(line MATCHES ${wrapping})
      target_link_options(gcac-standalone PRIVATE LINKER:--wrap=${CMAKE_MATCH_2})
    endif()
  endforeach()
  # An old glibc has threads and dlopen in these, and must meet them before libc.so.6.
  target_link_options(gcac-standalone PRIVATE LINKER:--push-state,--no-as-needed,-l:libpthread.so.0,-l:libdl.so.2,--pop-state)
endif()
