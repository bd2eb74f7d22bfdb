# How a folder becomes a library, a program or a test.

add_library(gcac_options INTERFACE)
target_include_directories(gcac_options INTERFACE ${PROJECT_SOURCE_DIR})
# Contraction is off because the host must compute the same bits as the generated code.
target_compile_options(gcac_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off $<$<BOOL:${GCAC_WERROR}>:-Werror>)
# At -O3, GCC 12 sees overlaps inside std::string that cannot happen (its bug 105651).
target_compile_options(gcac_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Programs need only the C library, so that they can be copied to another machine. A target with the property
# GCAC_SHARES_LIBRARIES lives in a process with others' code, and so takes the shared form of each library.
set(GCAC_SHARES $<BOOL:$<TARGET_PROPERTY:GCAC_SHARES_LIBRARIES>>)
target_link_options(gcac_options INTERFACE "$<$<NOT:${GCAC_SHARES}>:-static-libstdc++;-static-libgcc>")
# The cache tells builds apart by it.
target_link_options(gcac_options INTERFACE LINKER:--build-id)

# Adds each folder directly below the given ones that has a CMakeLists.txt.
function(gcac_add_folders)
  foreach(parent IN LISTS ARGN)
    file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory(${folder})
    endforeach()
  endforeach()
endfunction()

# gcac_library(NAME dependency...): the folder's sources as the static library gcac_NAME.
function(gcac_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(gcac_${name} STATIC ${sources})
  target_link_libraries(gcac_${name} PUBLIC gcac_options ${ARGN})
endfunction()

# gcac_program(NAME dependency...): the folder's sources as bin/NAME.
function(gcac_program name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE gcac_options ${ARGN})
endfunction()

# gcac_test(NAME dependency... [NEEDS need...]): the folder's Catch2 cases as tests/test_NAME. The cases that are
# tagged with a need, as in [gpu], are a test of their own, which is reported as skipped where that is lacking.
function(gcac_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" NEEDS)
  gcac_program(test_${name} gcac_test_support ${arg_UNPARSED_ARGUMENTS})
  # Optimising a test costs more time than it saves.
  target_compile_options(test_${name} PRIVATE $<IF:$<BOOL:${GCAC_SANITIZE}>,-O0,-O1>)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  foreach(need IN LISTS arg_NEEDS)
    add_test(NAME ${name}_${need} COMMAND test_${name} [${need}] WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name}_${need} PROPERTIES SKIP_RETURN_CODE 77)
    string(APPEND others ~[${need}])
  endforeach()
  add_test(NAME ${name} COMMAND test_${name} ${others} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# gcac_skipped_test(NAME REASON): stands for a test that cannot be built here.
function(gcac_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endfunction()

# gcac_find_library(VARIABLE NAME): what to link for libNAME, which is its archive or its shared object.
function(gcac_find_library variable name)
  set(hints HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
  find_library(${name}_SHARED lib${name}.so ${hints} REQUIRED)
  set(${variable} ${${name}_SHARED} PARENT_SCOPE)
  # A wheel holds no program that would need the archive.
  if(NOT SKBUILD)
    find_library(${name}_ARCHIVE NAMES lib${name}.a lib${name}-static.a ${hints} REQUIRED)
    set(${variable} $<IF:${GCAC_SHARES},${${name}_SHARED},${${name}_ARCHIVE}> PARENT_SCOPE)
  endif()
endfunction()
