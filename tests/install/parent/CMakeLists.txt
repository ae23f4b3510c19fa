# A C project that takes gpuvet in, and refuses to configure if that changes anything of its own.
cmake_minimum_required(VERSION 3.20)
project(parent VERSION 7 LANGUAGES C)
enable_testing()

foreach(name gpuvet library examples install_tests test_support fault_layer bench_blas package_source)
  add_library(${name} INTERFACE)
endforeach()

set(watched CMAKE_BUILD_TYPE CMAKE_C_FLAGS CMAKE_CXX_STANDARD CMAKE_EXPORT_COMPILE_COMMANDS CMAKE_INSTALL_LIBDIR
  CMAKE_LIBRARY_OUTPUT_DIRECTORY CMAKE_POSITION_INDEPENDENT_CODE CMAKE_RUNTIME_OUTPUT_DIRECTORY)
foreach(name IN LISTS watched)
  set(before_${name} "${${name}}")
endforeach()

include(FetchContent)
FetchContent_Declare(gpuvet SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
FetchContent_MakeAvailable(gpuvet)

foreach(name IN LISTS watched)
  if(NOT "${${name}}" STREQUAL "${before_${name}}")
    message(FATAL_ERROR "gpuvet changed ${name} to ${${name}}")
  endif()
endforeach()
if(NOT TARGET gpuvet::memtestCL)
  message(FATAL_ERROR "There is no gpuvet::memtestCL")
endif()

add_executable(job ${gpuvet_SOURCE_DIR}/examples/check_first.c)
target_link_libraries(job PRIVATE gpuvet::gpuvet)
install(TARGETS job DESTINATION bin)
