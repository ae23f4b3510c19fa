#include "device/opencl/exceptions.hpp"

#include "device/opencl/cl.hpp"

namespace gpuvet::opencl {

std::string describe_exception() {
  try {
    throw;
  } catch (const cl::Error& error) {
    return describe(error);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

}  // namespace gpuvet::opencl
