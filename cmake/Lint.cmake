# Two targets that are never built. They give clang-tidy the product and the tests as a few large files, since it
# spends about ten seconds on the library headers of each file that it is given.
function(gpuvet_lint_target target files_in_a_batch)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${files_in_a_batch})
  target_link_libraries(${target} PRIVATE test_support)
endfunction()

file(GLOB product CONFIGURE_DEPENDS src/*/*.cpp src/*/*/*.cpp)
list(FILTER product EXCLUDE REGEX /windows/)
file(GLOB_RECURSE tests CONFIGURE_DEPENDS tests/*_test.cpp tests/support/*.cpp)
gpuvet_lint_target(gpuvet_lint_product 120 ${product})
gpuvet_lint_target(gpuvet_lint_tests 60 ${tests})
