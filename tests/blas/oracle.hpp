// Runs one call through the public interface and through OpenBLAS, and compares the whole of the output's
// buffer.
#pragma once

#include <cblas.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "base/seed.hpp"
#include "blas/call.hpp"
#include "support/device.hpp"

namespace gpuvet::blas {

template <class Element>
struct Oracle {
  static constexpr bool complex = !std::is_floating_point_v<Element>;
  using Part = decltype(std::abs(Element{}));
  using Wide = std::complex<double>;

  opencl::Device device = test::open_test_device();
  Blas blas{device.queue()()};
  Rng rng{1};
  std::size_t alignment = 1;  // of offsets and of the gaps between lines, in elements

  double draw() { return static_cast<Part>(static_cast<double>(rng.word()) / 0x1p31 - 1); }
  Wide number() { return {draw(), complex ? draw() : 0}; }

  static Element narrow(Wide value) {
    if constexpr (complex) {
      return Element(value);
    } else {
      return static_cast<Element>(value.real());
    }
  }

  // Whatever must not be read is NaN.
  std::vector<Wide> make(Matrix& matrix, Extent extent, bool read,
                         const std::function<Wide(std::size_t, std::size_t)>& at) {
    matrix.offset = alignment * rng.below(4);
    matrix.leading = std::max<std::size_t>(extent.length, 1) + alignment * rng.below(3);
    std::vector<Wide> values(matrix.offset + extent.lines * matrix.leading + 3, Wide(NAN, NAN));
    for (std::size_t line = 0; read && line < extent.lines; ++line) {
      for (std::size_t place = 0; place < extent.length; ++place) {
        values[matrix.offset + line * matrix.leading + place] = Wide(narrow(at(place, line)));
      }
    }
    return values;
  }

  cl::Buffer upload(Matrix& matrix, const std::vector<Wide>& values) {
    std::vector<Element> elements(values.size());
    std::transform(values.begin(), values.end(), elements.begin(), narrow);
    cl::Buffer buffer(device.context(), CL_MEM_COPY_HOST_PTR, elements.size() * sizeof(Element),
                      elements.data());
    matrix.buffer = buffer();
    return buffer;
  }

  // OpenBLAS works in double complex for every type, which makes it the more precise side.
  static void reference(const Call& call, const std::vector<Wide>& a, std::vector<Wide>& b,
                        std::vector<Wide>& c) {
    const auto size = [](std::size_t value) { return static_cast<blasint>(value); };
    const auto transpose = [](Transpose value) {
      return std::array{CblasNoTrans, CblasTrans, CblasConjTrans}.at(static_cast<int>(value));
    };
    const auto layout = call.layout == Layout::row_major ? CblasRowMajor : CblasColMajor;
    if (call.routine == Routine::gemm) {
      // Some of its kernels multiply by a zero alpha, where the reference BLAS reads nothing.
      return cblas_zgemm(layout, transpose(call.transpose_a), transpose(call.transpose_b), size(call.m),
                         size(call.n), call.alpha == 0.0 ? 0 : size(call.k), &call.alpha, &a[call.a.offset],
                         size(call.a.leading), &b[call.b.offset], size(call.b.leading), &call.beta,
                         &c[call.c.offset], size(call.c.leading));
    }
    (call.routine == Routine::trmm ? cblas_ztrmm : cblas_ztrsm)(
        layout, call.side == Side::left ? CblasLeft : CblasRight,
        call.triangle == Triangle::upper ? CblasUpper : CblasLower, transpose(call.transpose_a),
        call.diagonal == Diagonal::unit ? CblasUnit : CblasNonUnit, size(call.m), size(call.n), &call.alpha,
        &a[call.a.offset], size(call.a.leading), &b[call.b.offset], size(call.b.leading));
  }

  void enqueue(const Call& call) {
    const Options options{call.path, call.matrix_units};
    const Element alpha = narrow(call.alpha);
    if (call.routine == Routine::gemm) {
      return blas.gemm(call.layout, call.transpose_a, call.transpose_b, call.m, call.n, call.k, alpha, call.a,
                       call.b, narrow(call.beta), call.c, options);
    }
    (blas.*(call.routine == Routine::trmm ? &Blas::trmm<Element> : &Blas::trsm<Element>))(
        call.layout, call.side, call.triangle, call.transpose_a, call.diagonal, call.m, call.n, alpha, call.a,
        call.b, options);
  }

  testing::AssertionResult agrees(Call call) {
    const bool is_gemm = call.routine == Routine::gemm;
    const Extents extents = extents_of(call);
    const auto any = [&](std::size_t, std::size_t) { return number(); };
    const auto triangle = [&](std::size_t place, std::size_t line) {
      const bool below = (call.triangle == Triangle::lower) == (call.layout == Layout::column_major);
      if (place == line) return call.diagonal == Diagonal::unit ? Wide(NAN, NAN) : number() + 3.0;
      if ((place > line) != below) return Wide(NAN, NAN);
      return call.routine == Routine::trsm ? number() / std::sqrt(4.0 * static_cast<double>(extents.a.length))
                                           : number();
    };
    const bool multiplies = call.alpha != 0.0;
    const std::vector<Wide> a =
        is_gemm ? make(call.a, extents.a, multiplies, any) : make(call.a, extents.a, multiplies, triangle);
    std::vector<Wide> b = make(call.b, extents.b, multiplies, any);
    std::vector<Wide> c = make(call.c, extents.c, call.beta != 0.0, any);
    const std::array buffers{upload(call.a, a), upload(call.b, b), upload(call.c, c)};
    enqueue(call);
    reference(call, a, b, c);

    const std::vector<Wide>& expected = is_gemm ? c : b;
    std::vector<Element> actual(expected.size());
    device.read(buffers.at(is_gemm ? 2 : 1), 0, actual.size() * sizeof(Element), actual.data());
    const double tolerance =
        16 * std::numeric_limits<Part>::epsilon() * static_cast<double>(reduce(call).k + 4);
    for (std::size_t index = 0; index < actual.size(); ++index) {
      const bool untouched = std::isnan(expected[index].real()) && std::isnan(std::real(actual[index]));
      if (untouched || std::abs(Wide(actual[index]) - expected[index]) <= tolerance) continue;
      return testing::AssertionFailure()
             << fmt::format(
                    "routine {} layout {} transposes {}{} side {} triangle {} diagonal {} path {}, {}x{}x{}: "
                    "element {}",
                    int(call.routine), int(call.layout), int(call.transpose_a), int(call.transpose_b),
                    int(call.side), int(call.triangle), int(call.diagonal), int(call.path), call.m, call.n,
                    call.k, index)
             << " is " << actual[index] << ", not " << expected[index];
    }
    return testing::AssertionSuccess();
  }
};

// Numbers 0 to 17 for GEMM, and 0 to 47 for the others, give every combination of options.
inline Call combination(Routine routine, std::uint64_t number) {
  const auto take = [&](std::uint64_t choices) {
    return static_cast<int>(std::exchange(number, number / choices) % choices);
  };
  Call call{.routine = routine, .layout = Layout{take(2)}, .transpose_a = Transpose{take(3)}};
  if (routine == Routine::gemm) {
    call.transpose_b = Transpose{take(3)};
  } else {
    call.side = Side{take(2)};
    call.triangle = Triangle{take(2)};
    call.diagonal = Diagonal{take(2)};
  }
  return call;
}

}  // namespace gpuvet::blas
