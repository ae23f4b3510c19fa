# From the bottom up: a folder links, and includes, only those before it.
gpuvet_folder(model nlohmann_json::nlohmann_json)
gpuvet_folder(opencl gpuvet_model OpenCL::OpenCL ${CMAKE_DL_LIBS})
gpuvet_folder(sensors gpuvet_model ${CMAKE_DL_LIBS})

# The rig hands out the families' shared state, and the families use the rig.
gpuvet_folder(checks gpuvet_opencl gpuvet_sensors)
foreach(family memory)
  gpuvet_folder(checks/${family} gpuvet_checks)
  target_link_libraries(gpuvet_checks PUBLIC gpuvet_checks_${family})
endforeach()

gpuvet_folder(engine gpuvet_checks)
gpuvet_folder(supervisor gpuvet_engine)
gpuvet_folder(output gpuvet_model)
gpuvet_folder(cli gpuvet_supervisor gpuvet_output CLI11::CLI11)

gpuvet_program(gpuvet main.cpp)
target_link_libraries(gpuvet PRIVATE gpuvet_cli)
