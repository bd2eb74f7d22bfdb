# gcac_embed(TARGET FUNCTION pattern...) builds the matching files into TARGET. Declare
#   std::span<const EmbeddedFile> FUNCTION();
# in namespace gcac to read them. Paths are relative to the top of the project.

if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(path IN LISTS FILES)
    if(path MATCHES "\\.webp$")
      file(READ ${ROOT}/${path} digits HEX)
      string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
      string(APPEND entries "      {\"${path}\", \"${bytes}\"sv},\n")
    else()
      file(READ ${ROOT}/${path} text)
      string(APPEND entries "      {\"${path}\", R\"embedded(${text})embedded\"sv},\n")
    endif()
  endforeach()
  file(WRITE ${OUTPUT} "#include \"runtime/support/embedded.hpp\"
namespace gcac {
std::span<const EmbeddedFile> ${FUNCTION}() {
  using namespace std::string_view_literals;
  static constexpr EmbeddedFile files[] = {
${entries}  };
  return files;
}
}
")
  return()
endif()

function(gcac_embed target function)
  file(GLOB absolute CONFIGURE_DEPENDS ${ARGN})
  file(GLOB relative RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${relative}" -DFUNCTION=${function}
            -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${absolute} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  # An edit of one of the files then compiles nothing else.
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
