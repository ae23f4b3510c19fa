// Tests the first GPU through memtestCL's interface; with the argument `cpu`, a CPU device instead.
// Exits 0 if it is clean, 1 if it is faulty or a test could not run, and 2 if it could not be set up.
#define CL_TARGET_OPENCL_VERSION 120
#include <memtestCL_core.h>

#include <cstring>
#include <vector>

namespace {

bool find_device(cl_device_type type, cl_device_id& device) {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return false;
  std::vector<cl_platform_id> platforms(count);
  clGetPlatformIDs(count, &platforms[0], nullptr);
  for (cl_uint index = 0; index < count; ++index) {
    if (clGetDeviceIDs(platforms[index], type, 1, &device, nullptr) == CL_SUCCESS) return true;
  }
  return false;
}

// `errors` is a reference, so that it is read only after the test in `ran` has set it.
bool report(const char* test, bool ran, const uint& errors) {
  if (ran) {
    printf("%s: %u wrong bits\n", test, errors);
  } else {
    printf("%s: could not run\n", test);
  }
  return ran && errors == 0;
}

int test(cl_context context, cl_device_id device, uint size_mib) {
  memtestMultiTester tester(context, device);
  if (tester.allocate(size_mib) == 0) {
    fprintf(stderr, "%u MiB could not be allocated\n", size_mib);
    return 2;
  }
  uint errors = 0;
  bool clean = report("moving inversions", tester.gpuMovingInversionsOnesZeros(errors), errors);
  clean &= report("walking ones", tester.gpuWalking32Bit(errors, true, 0), errors);
  clean &= report("random blocks", tester.gpuRandomBlocks(errors, getTimeMilliseconds()), errors);
  clean &= report("modulo 20", tester.gpuModuloX(errors, 0, 0x5a5a5a5a, 20, 2), errors);
  clean &= report("logic", tester.gpuShortLCG0(errors, 1), errors);
  printf("%u MiB: %s\n", tester.size(), clean ? "clean" : "NOT clean");
  return clean ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const bool on_cpu = argc == 2 && std::strcmp(argv[1], "cpu") == 0;
  if (argc > 1 && !on_cpu) {
    fprintf(stderr, "usage: %s [cpu]\n", argv[0]);
    return 2;
  }
  cl_device_id device;
  if (!find_device(on_cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, device)) {
    fprintf(stderr, "OpenCL offers no %s\n", on_cpu ? "CPU" : "GPU");
    return 2;
  }
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  if (status != CL_SUCCESS) {
    fprintf(stderr, "no context: %s\n", descriptionOfError(status));
    return 2;
  }
  const int exit_code = test(context, device, on_cpu ? 4 : 1024);
  clReleaseContext(context);
  return exit_code;
}
