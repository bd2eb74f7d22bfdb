# Optional: without Clang, everything but `import` works. Clang's own CMake package is not used, because it
# picks any version that it meets and insists on tools that are not needed here.
find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config-18 llvm-config-17 llvm-config-16 llvm-config-15 llvm-config-14)
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_path(CLANG_INCLUDE clang/Tooling/Tooling.h PATHS ${llvm}/include NO_DEFAULT_PATH)
  find_library(CLANG_LIBRARY clang-cpp PATHS ${llvm}/lib NO_DEFAULT_PATH)
  find_library(LLVM_LIBRARY NAMES LLVM PATHS ${llvm}/lib NO_DEFAULT_PATH)
endif()
if(NOT (CLANG_INCLUDE AND CLANG_LIBRARY AND LLVM_LIBRARY))
  message(STATUS "Clang 14 to 19 was not found, so gcac-import is left out")
  return()
endif()

# It shares Clang's libstdc++, so it takes none of the options with which the other programs link.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gcac-import ${sources})
gcac_embed(gcac-import import_library_files library/*)
target_include_directories(gcac-import PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(gcac-import SYSTEM PRIVATE ${CLANG_INCLUDE})
target_compile_options(gcac-import PRIVATE $<TARGET_PROPERTY:gcac_options,INTERFACE_COMPILE_OPTIONS>)
if(GCAC_SANITIZE)
  # Clang's headers would poison memory that its library, built without ASan, goes on to use.
  target_compile_options(gcac-import PRIVATE -fno-sanitize=address)
endif()
target_link_libraries(gcac-import PRIVATE ${CLANG_LIBRARY} ${LLVM_LIBRARY})
