# Run by CPack on the installed tree, before it is packed. Other people's files come from Debian's packages
# now, so that each licence is that of the version in use.
set(root "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
set(documents "${root}/share/doc/gpuvet")
# The zip for Windows takes only the licences.
if(STAGED)
  set(documents "${STAGED}")
endif()

function(copy_file from to)
  if(NOT EXISTS "${from}")
    message(FATAL_ERROR "${from} is missing. Packages are made on Debian or Ubuntu, by scripts/package.")
  endif()
  configure_file("${from}" "${to}" COPYONLY NO_SOURCE_PERMISSIONS)
endfunction()

function(copy_notice name package)
  copy_file(/usr/share/doc/${package}/copyright "${documents}/third-party/${name}.txt")
endfunction()

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

copy_notice(CLI11 libcli11-dev)
copy_notice(fmt libfmt-dev)
copy_notice(RapidJSON rapidjson-dev)
copy_notice(utfcpp libutfcpp-dev)
copy_notice(OpenCL-CLHPP opencl-clhpp-headers)
copy_notice(OpenCL-Headers opencl-c-headers)

if(STAGED)
  copy_notice(mingw-w64 mingw-w64-common)
  copy_file(/usr/share/common-licenses/Apache-2.0 "${documents}/third-party/Apache-2.0.txt")
  return()
elseif(CPACK_GENERATOR STREQUAL "DEB")
  file(RENAME "${documents}/LICENSE" "${documents}/copyright")
  file(RENAME "${root}/share/zsh/site-functions" "${root}/share/zsh/vendor-completions")
  run(gzip -9nf "${root}/share/man/man1/gpuvet.1")
else()
  # CMake would take the two programs for the same file where their times agree.
  file(REMOVE "${root}/bin/gpuvet")
  run("${CMAKE_COMMAND}" --install "${CPACK_GPUVET_BUILD}" --component portable --prefix "${root}" --strip)
  # By package, since the loader that the build found may be a vendor's, which we may not pass on.
  run(dpkg --print-architecture)
  string(STRIP "${output}" architecture)
  run(dpkg-query --listfiles ocl-icd-libopencl1:${architecture})
  string(REGEX MATCH "/[^\n]*/libOpenCL\\.so\\.1" loader "${output}")
  copy_file("${loader}" "${root}/${CPACK_GPUVET_LOADER_FOLDER}/libOpenCL.so.1")
  copy_notice(ocl-icd ocl-icd-libopencl1)
  # The Khronos notices refer to it.
  copy_file(/usr/share/common-licenses/Apache-2.0 "${documents}/third-party/Apache-2.0.txt")
endif()

# Whatever the packager's umask.
run(chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}")
