# Instruments every target. scripts/sanitize and scripts/fuzz set this, and the options that a run needs.
set(GPUVET_SANITIZE "" CACHE STRING "What -fsanitize takes, such as address,undefined or thread")
if(NOT GPUVET_SANITIZE)
  return()
endif()

add_compile_options(-fsanitize=${GPUVET_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
add_link_options(-fsanitize=${GPUVET_SANITIZE})
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# RapidJSON adds to a null pointer to learn that its empty stack must grow.
add_compile_options("$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,gpuvet_serialize>:-fno-sanitize=pointer-overflow>")

# Unoptimised, the host's matrix products and the fault layer's loops over memory take minutes. The rest
# would take longer to optimise than to run.
if(GPUVET_SANITIZE STREQUAL "address,undefined")
  add_compile_options("$<$<IN_LIST:$<TARGET_PROPERTY:NAME>,gpuvet_checks_blas;gpuvet_search;gpuvet_blas;fault_layer>:-O1>")
endif()
