# libgpuvet.so, as gpuvet::gpuvet.
add_library(gpuvet_shared SHARED)
# The folders that define the public API are taken whole, and export only what their headers mark.
foreach(folder gpuvet_api gpuvet_api_memtestcl gpuvet_blas)
  set_target_properties(${folder} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_sources(gpuvet_shared PRIVATE $<TARGET_OBJECTS:${folder}>)
  target_link_libraries(gpuvet_shared PRIVATE ${folder})
endforeach()
target_link_libraries(gpuvet_shared PUBLIC OpenCL::OpenCL)
target_include_directories(gpuvet_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(gpuvet_shared PRIVATE
  LINKER:--exclude-libs,ALL LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
# The thread that reads sensors can outlive a run, so its code must outlive dlclose.
target_link_options(gpuvet_shared PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
target_link_options(gpuvet_shared PRIVATE "$<$<PLATFORM_ID:Windows>:-static;LINKER:--export-all-symbols>")
set_target_properties(gpuvet_shared PROPERTIES
  OUTPUT_NAME gpuvet EXPORT_NAME gpuvet LINKER_LANGUAGE CXX LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(top_level)
  set_target_properties(gpuvet_shared PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()
add_library(gpuvet::gpuvet ALIAS gpuvet_shared)

# The same library, for programs that say #include "memtestCL_core.h".
add_library(gpuvet_memtestcl_header INTERFACE)
target_link_libraries(gpuvet_memtestcl_header INTERFACE gpuvet_shared)
target_include_directories(gpuvet_memtestcl_header INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/gpuvet/compat>)
set_target_properties(gpuvet_memtestcl_header PROPERTIES EXPORT_NAME memtestCL)
add_library(gpuvet::memtestCL ALIAS gpuvet_memtestcl_header)
