find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Each *_test.py is one test, install.NAME.
file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME)
  string(REPLACE _test.py "" name install.${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script} --verbose)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "GPUVET_BUILD=${PROJECT_BINARY_DIR};GPUVET_VERSION=${PROJECT_VERSION}")
endforeach()
