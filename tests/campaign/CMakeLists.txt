# Small seeded slices of the campaigns that bench/README.md describes.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(bench ${PROJECT_SOURCE_DIR}/bench)

function(campaign_test name)
  add_test(NAME campaign.${name} COMMAND Python3::Interpreter -B ${ARGN})
  set_tests_properties(campaign.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "GPUVET_BIN=$<TARGET_FILE_DIR:gpuvet>;GPUVET_FAULT_LAYER=$<TARGET_FILE:fault_layer>;PYTHONPATH=${bench}")
endfunction()

campaign_test(calls ${bench}/calls.py --jobs 1 --runs memory api --sample 18)
campaign_test(failed_query_is_not_a_bad_argument
  ${bench}/calls.py --jobs 1 --runs blas --kinds fail --function clGetMemObjectInfo --sample 3)
campaign_test(faults ${bench}/detection.py faults --jobs 1 --each 1 --seed 11 --whole-every 0 --strict
  --kinds stuck transition bridge alias coupling* "one write" "one read" "one logic result"
  "byte lane*" "data lines" "several cells" block stride "scattered blocks")
campaign_test(judges ${CMAKE_CURRENT_SOURCE_DIR}/judges_test.py --verbose)
campaign_test(ptx_defects ${PROJECT_SOURCE_DIR}/tests/ptx_defects/defects_test.py --verbose)
