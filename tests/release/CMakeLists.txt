find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(environment
  GPUVET_PROGRAM=$<TARGET_FILE:gpuvet>
  GPUVET_LIBRARY=$<TARGET_LINKER_FILE:gpuvet_shared>
  GPUVET_CACHES=${PROJECT_BINARY_DIR}/tests
  GPUVET_STAND_INS=${PROJECT_BINARY_DIR}/tests
  CXX=${CMAKE_CXX_COMPILER})

# Runs NAME_test.py as the test release.NAME. The other arguments are its labels.
function(release_test name)
  add_test(NAME release.${name}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py --verbose)
  set_tests_properties(release.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}" LABELS "${ARGN}")
endfunction()

foreach(name checks exit_statuses formats options renderings stored_files)
  release_test(${name} fast)
endforeach()
foreach(name finding_codes runs slurm_settings watch)
  release_test(${name})
endforeach()

# A program without a sanitizer cannot load a library that was built with one.
if(NOT GPUVET_SANITIZE)
  release_test(binary_interface fast)
  release_test(clients)
  release_test(library_options)
  release_test(python_package)
endif()
