# The tool and the runtime must be a pair: the distribution's, conda-forge's, or those that tools/setup fetched.
set(fetched ${PROJECT_SOURCE_DIR}/build/antlr)
find_program(ANTLR_TOOL antlr4 HINTS ${fetched}/bin REQUIRED)
find_path(ANTLR_INCLUDE antlr4-runtime.h HINTS ${fetched}/include PATH_SUFFIXES antlr4-runtime REQUIRED)
# That archive suits a shared library too, which then needs nothing from the checkout.
set(ANTLR_LIBRARY ${fetched}/lib/libantlr4-runtime.a)
if(NOT EXISTS ${ANTLR_LIBRARY})
  gcac_find_library(ANTLR_LIBRARY antlr4-runtime)
endif()
find_package(Threads REQUIRED)

# The generated headers find this copy first. It leaves out unused parts that Clang 14 refuses.
file(READ ${ANTLR_INCLUDE}/antlr4-runtime.h runtime_header)
string(REGEX REPLACE "#include \"(misc/InterpreterDataReader|tree/xpath/)[^\n]*" "" runtime_header "${runtime_header}")
file(CONFIGURE OUTPUT antlr4-runtime.h CONTENT "${runtime_header}" @ONLY)

set(sources RuleLexer.cpp RuleParser.cpp)
add_custom_command(
  OUTPUT ${sources} RuleLexer.h RuleParser.h
  # conda-forge's ANTLR brings its own Java.
  COMMAND sh -c [[PATH=$PATH:${0%/*} exec "$0" "$@"]] ${ANTLR_TOOL}
          -Dlanguage=Cpp -no-listener -Werror -package gcac::grammar
          -o ${CMAKE_CURRENT_BINARY_DIR} Rule.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS Rule.g4
  COMMENT "Generating the parser"
  VERBATIM)

add_library(gcac_grammar STATIC ${sources})
target_include_directories(gcac_grammar SYSTEM PUBLIC ${ANTLR_INCLUDE} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gcac_grammar PUBLIC ${ANTLR_LIBRARY} Threads::Threads)
# ANTLR 4.7 writes u8"..." where it means a std::string, which C++20 refuses.
target_compile_options(gcac_grammar PRIVATE -fno-char8_t -w)
