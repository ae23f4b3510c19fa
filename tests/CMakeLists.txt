find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB layer_sources CONFIGURE_DEPENDS stand_ins/fault_layer/*.cpp)
add_library(fault_layer MODULE ${layer_sources})
target_compile_options(fault_layer PRIVATE -Wall -Wextra)
target_compile_definitions(fault_layer PRIVATE MATRIX_UNITS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/stand_ins/fault_layer/matrix_units.cl")
gpuvet_batch(fault_layer)

add_library(ptx_defects MODULE ptx_defects/preload.cpp)
target_link_libraries(ptx_defects PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_options(ptx_defects PRIVATE -Wall -Wextra)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
gpuvet_batch(test_support)
target_include_directories(test_support PUBLIC .)
# Tests spend their time in the product, so they are compiled quickly rather than well: without optimisation, with
# fmt as a library and with one precompiled header, which a program can share only if it too has -fPIC.
target_compile_options(test_support PUBLIC -O0 -UFMT_HEADER_ONLY -fPIC)
target_precompile_headers(test_support PRIVATE
  <gmock/gmock.h> <rapidcheck.h> <fmt/format.h> <filesystem> <fstream> <thread> ${PROJECT_SOURCE_DIR}/src/device/opencl/cl.hpp)
target_compile_definitions(test_support PUBLIC
  GPUVET_PROGRAM="$<TARGET_FILE:gpuvet>" GPUVET_FAULT_LAYER="$<TARGET_FILE:fault_layer>"
  GPUVET_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GPUVET_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC gpuvet_compat GTest::gmock GTest::gtest ${RAPIDCHECK} fmt::fmt)
add_dependencies(test_support gpuvet fault_layer)

# Stand-ins for NVIDIA's management library and its CUDA driver, found through LD_LIBRARY_PATH.
function(gpuvet_stand_in name library)
  file(GLOB sources CONFIGURE_DEPENDS stand_ins/${name}/*.cpp)
  add_library(${name} SHARED ${sources})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${library} SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${name})
  add_dependencies(test_support ${name})
  # Like the real one, it has types of its own behind the pointers of its C interface.
  if(GPUVET_SANITIZE MATCHES undefined AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    target_compile_options(${name} PRIVATE -fno-sanitize=function)
  endif()
endfunction()
gpuvet_stand_in(fake_nvml nvidia-ml)
gpuvet_stand_in(fake_cuda cuda)

# Each folder of *_test.cpp files is one program, test_FOLDER. The fast set is made of whole folders.
set(fast_folders analysis base checks device engine fleet/reports layout memory model os output search/forms serialize)
add_custom_target(test_programs)
add_custom_target(fast_test_programs)
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(source IN LISTS test_sources)
  get_filename_component(folder ${source} DIRECTORY)
  string(REPLACE "/" "_" program test_${folder})
  if(NOT TARGET ${program})
    add_executable(${program})
    gpuvet_batch(${program})
    add_dependencies(test_programs ${program})
    set_target_properties(${program} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests POSITION_INDEPENDENT_CODE OFF)
    target_link_libraries(${program} PRIVATE test_support)
    target_precompile_headers(${program} REUSE_FROM test_support)
    set(label slow)
    if(folder IN_LIST fast_folders)
      set(label fast)
      add_dependencies(fast_test_programs ${program})
    elseif(folder STREQUAL gpu)
      set(label gpu)
    endif()
    gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
      PROPERTIES TIMEOUT 600 LABELS ${label})
  endif()
  target_sources(${program} PRIVATE ${source})
endforeach()

find_path(GPUVET_NVML_INCLUDE nvml.h PATHS /usr/local/cuda/include)
if(GPUVET_NVML_INCLUDE)
  target_compile_definitions(test_sensors PRIVATE GPUVET_NVML_HEADER="${GPUVET_NVML_INCLUDE}/nvml.h")
endif()
find_library(OPENBLAS openblas REQUIRED)
target_link_libraries(test_blas PRIVATE ${OPENBLAS})
target_link_libraries(test_api PRIVATE gpuvet_api)
target_link_libraries(test_cli PRIVATE gpuvet_api)
target_link_libraries(test_api_memtestcl PRIVATE gpuvet_api_memtestcl)

add_subdirectory(campaign)
add_subdirectory(fuzz)
target_link_libraries(test_fuzz PRIVATE fuzz_targets)

add_subdirectory(install)
add_subdirectory(release)

add_test(NAME torch COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/torch/run ${PROJECT_BINARY_DIR})
set_tests_properties(torch PROPERTIES TIMEOUT 1200 LABELS slow SKIP_RETURN_CODE 77)
