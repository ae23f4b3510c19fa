// Multiplies two matrices on the first GPU, or with the argument `cpu` on the CPU device, and compares every
// element with the host's.
#include <gpuvet/blas.hpp>
#include <gpuvet/gpuvet.hpp>
#include <iostream>
#include <limits>

namespace blas = gpuvet::blas;

namespace {

void require(cl_int code, const std::string& call) {
  if (code != CL_SUCCESS) throw std::runtime_error(call + " returned " + std::to_string(code));
}

// Small whole numbers, so that every sum is exact in any order.
std::vector<float> numbers(std::size_t count, std::size_t period) {
  std::vector<float> values(count);
  for (std::size_t at = 0; at < count; ++at) values[at] = static_cast<float>(at % period) - 3;
  return values;
}

cl_mem upload(cl_context context, std::vector<float>& values) {
  cl_int code = CL_SUCCESS;
  cl_mem buffer =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data(), &code);
  require(code, "clCreateBuffer");
  return buffer;
}

}  // namespace

int main(int argc, char** argv) try {
  const gpuvet::library::Device device = gpuvet::library::find_device(argc > 1 ? argv[1] : "gpu");
  cl_int code = CL_SUCCESS;
  cl_context context = clCreateContext(nullptr, 1, &device.id, nullptr, nullptr, &code);
  require(code, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device.id, 0, &code);
  require(code, "clCreateCommandQueue");

  constexpr std::size_t m = 150;
  constexpr std::size_t n = 90;
  constexpr std::size_t k = 200;
  std::vector<float> a = numbers(m * k, 7);
  std::vector<float> b = numbers(k * n, 11);
  std::vector<float> c(m * n, std::numeric_limits<float>::quiet_NaN());
  const blas::Matrix device_a{upload(context, a), 0, k};  // buffer, offset, leading dimension
  const blas::Matrix device_b{upload(context, b), 0, n};
  const blas::Matrix device_c{upload(context, c), 0, n};

  blas::Blas routines(queue);
  routines.gemm(blas::Layout::row_major, blas::Transpose::none, blas::Transpose::none, m, n, k, 1.0F,
                device_a, device_b, 0.0F, device_c);
  require(clEnqueueReadBuffer(queue, device_c.buffer, CL_TRUE, 0, c.size() * sizeof(float), c.data(), 0,
                              nullptr, nullptr),
          "clEnqueueReadBuffer");

  std::size_t wrong = 0;
  for (std::size_t at = 0; at < c.size(); ++at) {
    float sum = 0;
    for (std::size_t step = 0; step < k; ++step) sum += a[at / n * k + step] * b[step * n + at % n];
    if (c[at] != sum) ++wrong;
  }
  std::cout << device.name << ": " << wrong << " of " << c.size() << " elements are wrong\n";

  for (cl_mem buffer : {device_a.buffer, device_b.buffer, device_c.buffer}) clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
