# The tool and the runtime must be a pair: Debian's, or conda-forge's through CMAKE_PREFIX_PATH.
find_program(ANTLR_TOOL antlr4 REQUIRED)
find_path(ANTLR_INCLUDE antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(ANTLR_ARCHIVE NAMES libantlr4-runtime.a libantlr4-runtime-static.a REQUIRED)
find_package(Threads REQUIRED)

# The generated headers find this copy first. It leaves out unused parts that Clang 14 refuses.
file(READ ${ANTLR_INCLUDE}/antlr4-runtime.h runtime_header)
string(REGEX REPLACE "#include \"(misc/InterpreterDataReader|tree/xpath/)[^\n]*" "" runtime_header "${runtime_header}")
file(CONFIGURE OUTPUT antlr4-runtime.h CONTENT "${runtime_header}" @ONLY)

set(sources RuleLexer.cpp RuleParser.cpp)
add_custom_command(
  OUTPUT ${sources} RuleLexer.h RuleParser.h
  COMMAND ${ANTLR_TOOL} -Dlanguage=Cpp -no-listener -Werror -package gcac::grammar
          -o ${CMAKE_CURRENT_BINARY_DIR} Rule.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS Rule.g4
  COMMENT "Generating the parser")

add_library(gcac_grammar STATIC ${sources})
target_include_directories(gcac_grammar SYSTEM PUBLIC ${ANTLR_INCLUDE} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gcac_grammar PUBLIC ${ANTLR_ARCHIVE} Threads::Threads)
# ANTLR 4.7 writes u8"..." where it means a std::string, which C++20 refuses.
target_compile_options(gcac_grammar PRIVATE -fno-char8_t -w)
