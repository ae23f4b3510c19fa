# What cmake --install installs. Only the systemd units and NHC's line name the prefix, so the rest can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Not share/doc/PARENT, where this is part of another project.
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/gpuvet)
install(FILES LICENSE DESTINATION ${doc_folder})

# Everything that is installed, without the tests.
add_custom_target(gpuvet_installed ALL)
add_dependencies(gpuvet_installed gpuvet_shared)

install(TARGETS gpuvet_shared EXPORT gpuvet INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS gpuvet_memtestcl_header EXPORT gpuvet
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gpuvet/compat)
install(DIRECTORY include/gpuvet TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpuvet)
write_basic_package_version_file(gpuvet-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT gpuvet NAMESPACE gpuvet:: FILE gpuvet-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/gpuvet-config.cmake ${PROJECT_BINARY_DIR}/gpuvet-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name gpuvet gpuvet-memtestCL)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(NOT GPUVET_PROGRAM)
  return()
endif()

add_dependencies(gpuvet_installed gpuvet)
install(TARGETS gpuvet)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${doc_folder})
install(DIRECTORY docs examples DESTINATION ${doc_folder} PATTERN __pycache__ EXCLUDE)
# Programs that validate reports read the schema from this released path; the manual links to the other copy.
install(FILES docs/reference/report.schema.json DESTINATION ${doc_folder}/docs)

# The older tools' names are in a folder that is on nobody's PATH, so that they replace nothing unasked.
set(link_names memtestCL memtestcl ocl_memtest cuda_memtest gpu_burn gpu-burn)
set(link_folder lib/gpuvet/compat)
file(RELATIVE_PATH link_target ${CMAKE_INSTALL_PREFIX}/${link_folder} ${CMAKE_INSTALL_FULL_BINDIR}/gpuvet)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${link_folder})
foreach(name IN LISTS link_names)
  file(CREATE_LINK ${link_target} ${PROJECT_BINARY_DIR}/${link_folder}/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/${link_folder}/ DESTINATION ${link_folder})

# The scripts find the program from where they are, so these folders are fixed.
install(DIRECTORY deploy/slurm deploy/nhc deploy/prometheus deploy/kubernetes DESTINATION share/gpuvet
  USE_SOURCE_PERMISSIONS PATTERN gpuvet.conf EXCLUDE PATTERN alerts_test.yaml EXCLUDE)
install(PROGRAMS deploy/gpus-idle DESTINATION share/gpuvet)
install(DIRECTORY deploy/systemd/ DESTINATION lib/systemd/system PATTERN *.conf EXCLUDE)
file(GLOB settings_files CONFIGURE_DEPENDS deploy/slurm/gpuvet.conf deploy/systemd/*.conf)
install(FILES ${settings_files} DESTINATION share/gpuvet/defaults)
install(SCRIPT cmake/DeployPaths.cmake CODE [[
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
  # In this order, since the prefix may be /opt/gpuvet itself.
  gpuvet_replace_deploy_path("$ENV{DESTDIR}${prefix}" /opt/gpuvet "${prefix}/share/gpuvet")
  gpuvet_replace_deploy_path("$ENV{DESTDIR}${prefix}" /usr/local/bin/gpuvet "${prefix}/bin/gpuvet")]])

set(completion ${PROJECT_SOURCE_DIR}/src/cli/manual/gpuvet)
install(FILES ${completion}.bash RENAME gpuvet DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${completion}.zsh RENAME _gpuvet DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "gpuvet: no man page without CMAKE_CROSSCOMPILING_EMULATOR")
  return()
endif()

set(manual ${PROJECT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${manual})
add_custom_command(OUTPUT ${manual}/gpuvet.1 COMMAND gpuvet_write_manual ${manual}/gpuvet.1
  DEPENDS gpuvet_write_manual VERBATIM)
add_custom_target(gpuvet_manual_files DEPENDS ${manual}/gpuvet.1)
add_dependencies(gpuvet_installed gpuvet_manual_files)
install(FILES ${manual}/gpuvet.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
