// Our routines beside CLBlast at n = 4096, in TFLOP/s with packing included. With `--tune TYPE PATH
// TILING...`, GEMM and TRSM for each tiling, given as its fields with commas between.
#include <random>

#include "base/text.hpp"
#include "blas/routines.hpp"
#include "blas/tiling.hpp"
#include "harness.hpp"

#ifdef WITH_CLBLAST
#include <clblast_c.h>
#endif

namespace gpuvet::bench {
namespace {

using blas::Call;
using blas::Path;
using blas::Routine;
using blas::Type;

constexpr std::size_t order = 4096;

// Random operands. The triangle is near the identity, so that repeated calls in place keep B's magnitude.
class Operands {
 public:
  Operands(opencl::Device& device, Type type) : device_(device), type_(type) {
    blas::is_double(type) ? fill<double>() : fill<float>();
  }

  [[nodiscard]] Call call(Routine routine, Path path = Path::buffer, bool matrix_units = true) const {
    return {.routine = routine,
            .type = type_,
            .m = order,
            .n = order,
            .k = order,
            .a = {a_(), 0, order},
            .b = {b_(), 0, order},
            .c = {c_(), 0, order},
            .path = path,
            .matrix_units = matrix_units};
  }

  [[nodiscard]] double teraflops(const Call& call, const std::function<void()>& enqueue) const {
    return blas::operations_of(call) / 1e12 / median_time(7, [&] {
                                                enqueue();
                                                device_.queue().finish();
                                              }).count();
  }

 private:
  template <class Part>
  void fill() {
    const std::size_t parts = blas::parts_of(type_);
    std::vector<Part> values(order * order * parts);
    std::generate(values.begin(), values.end(), [engine = std::minstd_rand()]() mutable {
      return static_cast<Part>(engine()) / Part(0x1p30) - 1;
    });
    const auto upload = [&] {
      return cl::Buffer(device_.context(), CL_MEM_COPY_HOST_PTR, values.size() * sizeof(Part), values.data());
    };
    b_ = upload();
    c_ = upload();
    for (Part& value : values) value /= order;
    for (std::size_t row = 0; row < order; ++row) values[row * (order + 1) * parts] += 1;
    a_ = upload();
  }

  opencl::Device& device_;
  Type type_;
  cl::Buffer a_, b_, c_;
};

#ifdef WITH_CLBLAST
void enqueue_clblast(const Call& call, cl_command_queue queue) {
  const auto run = [&](auto one, auto gemm, auto trmm, auto trsm) {
    if (call.routine == Routine::gemm) {
      return gemm(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeNo, order, order, order, one,
                  call.a.buffer, 0, order, call.b.buffer, 0, order, decltype(one){}, call.c.buffer, 0, order,
                  &queue, nullptr);
    }
    return (call.routine == Routine::trmm ? trmm : trsm)(
        CLBlastLayoutColMajor, CLBlastSideLeft, CLBlastTriangleLower, CLBlastTransposeNo,
        CLBlastDiagonalNonUnit, order, order, one, call.a.buffer, 0, order, call.b.buffer, 0, order, &queue,
        nullptr);
  };
  const CLBlastStatusCode status = call.type == Type::s ? run(1.0F, CLBlastSgemm, CLBlastStrmm, CLBlastStrsm)
                                   : call.type == Type::d ? run(1.0, CLBlastDgemm, CLBlastDtrmm, CLBlastDtrsm)
                                   : call.type == Type::c
                                       ? run(cl_float2{{1, 0}}, CLBlastCgemm, CLBlastCtrmm, CLBlastCtrsm)
                                       : run(cl_double2{{1, 0}}, CLBlastZgemm, CLBlastZtrmm, CLBlastZtrsm);
  if (status != CLBlastSuccess)
    throw std::runtime_error(fmt::format("CLBlast returned {}", static_cast<int>(status)));
}
#endif

void compare(opencl::Device& device, [[maybe_unused]] bool with_peer) {
  blas::Routines routines(device.queue(), [&](const opencl::Source& source) { return device.build(source); });
  for (const Type type : {Type::s, Type::d, Type::c, Type::z}) {
    const Operands operands(device, type);
    for (const Routine routine : {Routine::gemm, Routine::trmm, Routine::trsm}) {
      const auto measure = [&](const char* label, const Call& call) {
        print_figure(blas::routine_name(routine, type) + label,
                     operands.teraflops(call, [&] { routines.enqueue(call); }));
      };
      const Call call = operands.call(routine);
      measure("_buffer", call);
      measure("_portable", operands.call(routine, Path::buffer, false));
      measure("_image", operands.call(routine, Path::image));
#ifdef WITH_CLBLAST
      if (!with_peer) continue;
      print_figure(blas::routine_name(routine, type) + "_clblast",
                   operands.teraflops(call, [&] { enqueue_clblast(call, device.queue()()); }));
#endif
    }
  }
}

void tune_tilings(opencl::Device& device, const std::vector<std::string>& words) {
  const Operands operands(device, static_cast<Type>(std::string_view("sdcz").find(words.at(1))));
  for (std::size_t index = 3; index < words.size(); ++index) {
    std::vector<std::size_t> fields;
    for (const std::string& field : split(words[index], ',')) fields.push_back(parse_count(field));
    fields.resize(8);
    const blas::Tiling tiling{fields[0], fields[1], fields[2], fields[3], fields[4],
                              fields[5], fields[6], fields[7], true};
    blas::Routines routines(
        device.queue(), [&](const opencl::Source& source) { return device.build(source); }, &tiling);
    guarded([&] {
      const auto rate = [&](Routine routine) {
        const Call call = operands.call(routine, words[2] == "image" ? Path::image : Path::buffer);
        return operands.teraflops(call, [&] { routines.enqueue(call); });
      };
      fmt::print("{} {} {}: GEMM {:.1f}, TRSM {:.1f}\n", words[1], words[2], words[index],
                 rate(Routine::gemm), rate(Routine::trsm));
    });
  }
}

}  // namespace
}  // namespace gpuvet::bench

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  return gpuvet::bench::guarded([&] {
    gpuvet::opencl::Device device = gpuvet::bench::open_first_device();
    if (!words.empty() && words[0] == "--tune") return gpuvet::bench::tune_tilings(device, words);
    gpuvet::bench::compare(device, words.empty() || words[0] != "--alone");
  });
}
