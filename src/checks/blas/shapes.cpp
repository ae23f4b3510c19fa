#include "checks/blas/shapes.hpp"

#include <fmt/format.h>

#include "checks/blas/storage.hpp"

namespace gpuvet::blas {
namespace {

// Small integers, each of which costs an exact product at most two bits. Only complex types get the last
// three.
Scalar draw_factor(Type type, Rng& rng) {
  constexpr std::array<Scalar, 7> factors{{{1, 0}, {-1, 0}, {2, 0}, {-3, 0}, {0, 1}, {1, -1}, {-2, 1}}};
  return factors.at(rng.below(is_complex(type) ? 7 : 4));
}

}  // namespace

std::vector<CaseShape> all_shapes(std::size_t size) {
  // These are 2000 and 100 from a size of 1024.
  const std::size_t tall = 2000 * std::min<std::size_t>(size, 1024) / 1024;
  const std::size_t thin = divide_up(tall, 20);
  std::vector<CaseShape> shapes{{"square", Level::quick, size, size, size},
                                {"odd", Level::quick, (size / 3) | 1, (size / 4) | 3, (size / 5) | 1},
                                {"skinny", Level::quick, tall, thin, thin},
                                {"offset", Level::quick, size / 6, size / 6, size / 6, 16},
                                {"wide", Level::standard, thin, tall, thin},
                                {"deep", Level::standard, thin, thin, 2 * size},
                                {"vector", Level::standard, size, 1, size}};
  for (int number = 1; number <= 16; ++number) {
    const Level level = number <= 4 ? Level::standard : Level::thorough;
    shapes.push_back({.name = fmt::format("seeded{}", number), .level = level, .most_added = size / 2 + 1});
  }
  return shapes;
}

std::vector<Call> all_routines() {
  std::vector<Call> calls;
  for (const Routine routine : {Routine::gemm, Routine::trmm, Routine::trsm}) {
    for (const Type type : {Type::s, Type::d, Type::c, Type::z}) {
      calls.push_back({.routine = routine, .type = type});
    }
  }
  return calls;
}

Call shaped_call(Call base, const CaseShape& shape, std::uint64_t seed) {
  Rng rng(seed);
  base.layout = static_cast<Layout>(rng.below(2));
  base.transpose_a = static_cast<Transpose>(rng.below(3));
  base.transpose_b = static_cast<Transpose>(rng.below(3));
  base.side = static_cast<Side>(rng.below(2));
  base.triangle = static_cast<Triangle>(rng.below(2));
  base.diagonal = static_cast<Diagonal>(rng.below(2));
  base.alpha = draw_factor(base.type, rng);
  base.beta = rng.below(3) == 0 ? 0 : draw_factor(base.type, rng);
  std::tie(base.m, base.n, base.k) = std::tie(shape.m, shape.n, shape.k);
  if (shape.most_added == 0) return laid_out(base);
  for (std::size_t* side : {&base.m, &base.n, &base.k}) *side += rng.below(shape.most_added) + 1;
  return laid_out(base, rng);
}

Call plain_call(Call base, std::size_t size) {
  base.m = base.n = base.k = size;
  return laid_out(base);
}

}  // namespace gpuvet::blas
