foreach(name memory)
  gpuvet_program(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE gpuvet_engine)
endforeach()
