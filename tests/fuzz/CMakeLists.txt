set(feeds_use gcac_aig gcac_interp gcac_matmul gcac_notation gcac_runner gcac_sema gcac_ssd)
gcac_test(fuzz ${feeds_use})
if(NOT GCAC_SANITIZE)
  return()
endif()

# Counting coverage slows code down, so only the parsers do it.
set(coverage -fsanitize=fuzzer-no-link)
foreach(library diagnostics io notation patterns runner sema support syntax)
  target_compile_options(gcac_${library} PRIVATE ${coverage})
endforeach()
foreach(source kernels/aig/aiger kernels/aig/stimulus kernels/matmul/matrix_market simulation/checkpoint
        engine/tuning        kernels/ssd/bnet kernels/ssd/booleannet kernels/ssd/formula_reader kernels/ssd/line kernels/ssd/sbml)
  set(path ${PROJECT_SOURCE_DIR}/runtime/${source}.cpp)
  cmake_path(GET path PARENT_PATH folder)
  set_source_files_properties(${path} DIRECTORY ${folder} PROPERTIES COMPILE_OPTIONS ${coverage})
endforeach()

foreach(name aiger array checkpoint matrix_market network notation pattern rule settings)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL libfuzzer/entry.cpp ${name}.cpp)
  target_compile_definitions(fuzz_${name} PRIVATE FEED=feed_${name})
  target_link_libraries(fuzz_${name} PRIVATE ${feeds_use} -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
