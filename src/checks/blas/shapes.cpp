#include "checks/blas/shapes.hpp"

#include <fmt/format.h>

#include "checks/blas/storage.hpp"

namespace gpuvet::blas {
namespace {

// m, n and k.
std::array<std::size_t, 3> sides_of(CaseShape::Kind kind, std::size_t size, Rng& rng) {
  // These are 2000 and 100 from a size of 1024.
  const std::size_t tall = 2000 * std::min<std::size_t>(size, 1024) / 1024;
  const std::size_t thin = divide_up(tall, 20);
  const auto up_to = [&](std::size_t most) -> std::size_t { return rng.below(most) + 1; };
  switch (kind) {
    case CaseShape::Kind::square:
      return {size, size, size};
    case CaseShape::Kind::odd:
      return {(size / 3) | 1, (size / 4) | 3, (size / 5) | 1};
    case CaseShape::Kind::skinny:
      return {tall, thin, thin};
    case CaseShape::Kind::offset:
      return {size / 6 + up_to(16), size / 6 + up_to(16), size / 6 + up_to(16)};
    case CaseShape::Kind::wide:
      return {thin, tall, thin};
    case CaseShape::Kind::deep:
      return {thin, thin, 2 * size};
    case CaseShape::Kind::vector:
      return {size, 1, size};
    case CaseShape::Kind::seeded:
      break;
  }
  return {up_to(size / 2 + 1), up_to(size / 2 + 1), up_to(size / 2 + 1)};
}

// Small integers, each of which costs an exact product at most two bits. Only complex types get the last
// three.
Scalar draw_factor(Type type, Rng& rng) {
  constexpr std::array<Scalar, 7> factors{{{1, 0}, {-1, 0}, {2, 0}, {-3, 0}, {0, 1}, {1, -1}, {-2, 1}}};
  return factors.at(rng.below(is_complex(type) ? 7 : 4));
}

}  // namespace

const std::vector<CaseShape>& all_shapes() {
  static const std::vector<CaseShape> shapes = [] {
    using Kind = CaseShape::Kind;
    std::vector<CaseShape> list{{"square", Kind::square},
                                {"odd", Kind::odd},
                                {"skinny", Kind::skinny},
                                {"offset", Kind::offset},
                                {"wide", Kind::wide, Level::standard},
                                {"deep", Kind::deep, Level::standard},
                                {"vector", Kind::vector, Level::standard}};
    for (int number = 1; number <= 16; ++number) {
      list.push_back(
          {fmt::format("seeded{}", number), Kind::seeded, number <= 4 ? Level::standard : Level::thorough});
    }
    return list;
  }();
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

Call shaped_call(Call base, const CaseShape& shape, std::size_t size, std::uint64_t seed) {
  Rng rng(seed);
  base.layout = static_cast<Layout>(rng.below(2));
  base.transpose_a = static_cast<Transpose>(rng.below(3));
  base.transpose_b = static_cast<Transpose>(rng.below(3));
  base.side = static_cast<Side>(rng.below(2));
  base.triangle = static_cast<Triangle>(rng.below(2));
  base.diagonal = static_cast<Diagonal>(rng.below(2));
  base.alpha = draw_factor(base.type, rng);
  base.beta = rng.below(3) == 0 ? 0 : draw_factor(base.type, rng);
  const auto [m, n, k] = sides_of(shape.kind, size, rng);
  base.m = m;
  base.n = n;
  base.k = k;
  const bool padded = shape.kind == CaseShape::Kind::offset || shape.kind == CaseShape::Kind::seeded;
  return laid_out(base, padded ? std::optional(rng) : std::nullopt);
}

Call plain_call(Call base, std::size_t size) {
  base.m = base.n = base.k = size;
  return laid_out(base);
}

}  // namespace gpuvet::blas
