foreach(name memory channel rounding blas transfer peer)
  gpuvet_program(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE gpuvet_engine)
endforeach()

# CLBlast is measured beside our routines where it is installed.
find_library(CLBLAST clblast)
if(CLBLAST)
  target_compile_definitions(bench_blas PRIVATE WITH_CLBLAST)
  target_link_libraries(bench_blas PRIVATE ${CLBLAST})
endif()
