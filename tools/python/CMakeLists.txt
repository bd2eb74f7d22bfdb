# The package `gcac`. Its install component, `python`, is what a wheel holds beside the .py files.
if(NOT GCAC_PYTHON)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_UNITY_BUILD OFF)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(gcac_python STABLE_ABI NB_SUPPRESS_WARNINGS native.cpp)
target_link_libraries(gcac_python PRIVATE gcac::gcac)
target_compile_options(gcac_python PRIVATE $<TARGET_PROPERTY:gcac_options,INTERFACE_COMPILE_OPTIONS>)
# An RPATH, unlike a RUNPATH, also serves the libraries that libgcac.so needs.
target_link_options(gcac_python PRIVATE LINKER:--disable-new-dtags)
set_target_properties(gcac_python PROPERTIES OUTPUT_NAME _native INSTALL_RPATH $ORIGIN/lib)

set(component COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS gcac_python DESTINATION gcac ${component})
install(TARGETS gcac_api RUNTIME_DEPENDENCY_SET needed LIBRARY DESTINATION gcac/lib ${component} NAMELINK_SKIP)
# Every system has these, and a process must hold only one of each.
install(RUNTIME_DEPENDENCY_SET needed DESTINATION gcac/lib ${component}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so")
if(TARGET gcac-import)
  add_dependencies(gcac_python gcac-import)
  install(TARGETS gcac-import DESTINATION gcac/libexec/gcac ${component})
endif()
if(NOT SKBUILD)
  install(DIRECTORY gcac DESTINATION . ${component} PATTERN __pycache__ EXCLUDE)
endif()
