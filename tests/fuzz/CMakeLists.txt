# The same targets are in test_fuzz, which every build has, and in gpuvet_fuzz, which scripts/fuzz builds.
add_custom_command(OUTPUT run.log.hpp
  COMMAND ${CMAKE_COMMAND} -DINPUT=${CMAKE_CURRENT_SOURCE_DIR}/run.log -DOUTPUT=run.log.hpp
    -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS run.log ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
add_custom_target(fuzz_seeds DEPENDS run.log.hpp)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
add_library(fuzz_targets INTERFACE)
target_sources(fuzz_targets INTERFACE ${sources})
target_include_directories(fuzz_targets INTERFACE .. ${CMAKE_CURRENT_BINARY_DIR})
# The linker keeps the first copy of an inline function, which should be an instrumented one.
target_link_libraries(fuzz_targets INTERFACE gpuvet_fleet gpuvet_api)
add_dependencies(fuzz_targets fuzz_seeds)

if(NOT GPUVET_SANITIZE MATCHES fuzzer-no-link)
  return()
endif()

add_executable(gpuvet_fuzz)
gpuvet_batch(gpuvet_fuzz)
target_link_libraries(gpuvet_fuzz PRIVATE fuzz_targets)
target_link_options(gpuvet_fuzz PRIVATE -fsanitize=fuzzer)

# The planner brings in the checks for their names and parameters, but none of them runs.
get_directory_property(folders DIRECTORY ${PROJECT_SOURCE_DIR}/src BUILDSYSTEM_TARGETS)
list(FILTER folders INCLUDE REGEX "^gpuvet_(checks|harness|matrices|memory|blas|opencl|search|instructions|peer)")
foreach(folder IN LISTS folders)
  target_compile_options(${folder} PRIVATE -O0 -g0 -fno-sanitize=all)
endforeach()
