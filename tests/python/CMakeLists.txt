if(NOT GCAC_PYTHON)
  gcac_skipped_test(python "GCAC_PYTHON is off; tools/setup python makes an environment for it")
  return()
endif()

# The tests import what a wheel would hold, and not the source.
set(site ${CMAKE_CURRENT_BINARY_DIR}/site)
add_test(NAME python_install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component python --prefix ${site})
set_tests_properties(python_install PROPERTIES FIXTURES_SETUP python_site)

function(gcac_pytest name marks)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -m ${marks} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED python_site SKIP_RETURN_CODE 77
    ENVIRONMENT "PYTHONPATH=${site};GCAC=$<TARGET_FILE:gcac>")
endfunction()
gcac_pytest(python "not gpu")
gcac_pytest(python_gpu "gpu and not dlpack")
gcac_pytest(python_dlpack_gpu dlpack)
