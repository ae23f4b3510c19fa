include(CMakeFindDependencyMacro)
if(NOT TARGET OpenCL::OpenCL)
  find_dependency(OpenCL)
endif()
# Found through /lib, which is a link to /usr/lib, the targets would look for /include.
get_filename_component(_gpuvet_targets "${CMAKE_CURRENT_LIST_DIR}/gpuvet-targets.cmake" REALPATH)
include("${_gpuvet_targets}")
unset(_gpuvet_targets)
