# Builds the examples against an installed gpuvet:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.20)
project(gpuvet_examples LANGUAGES C CXX)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)

find_package(gpuvet 0.1 REQUIRED)

add_executable(check_first_c check_first.c)
target_link_libraries(check_first_c PRIVATE gpuvet::gpuvet)

add_executable(check_first_cpp check_first.cpp)
target_link_libraries(check_first_cpp PRIVATE gpuvet::gpuvet)

add_executable(multiply_cpp multiply.cpp)
target_link_libraries(multiply_cpp PRIVATE gpuvet::gpuvet)

add_executable(memtestcl_embed_cpp memtestcl_embed.cpp)
target_link_libraries(memtestcl_embed_cpp PRIVATE gpuvet::memtestCL)
