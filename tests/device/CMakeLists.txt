gcac_test(device GPU gcac_cuda gcac_jit)
add_dependencies(test_device gcac)
find_path(CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_HEADERS)
  target_include_directories(test_device SYSTEM PRIVATE ${CUDA_HEADERS})
endif()
# cuda.h renames functions by macro, which must not reach the other files.
set_source_files_properties(declarations_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
