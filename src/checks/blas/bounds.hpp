// Holds a rounded result to the host's value. docs/checks/blas.md proves the bounds.
#pragma once

#include "checks/blas/checksums.hpp"

namespace gpuvet::blas {

// The elements where some rows and some columns cross, both in rising order.
struct Sample {
  std::vector<std::size_t> rows;
  std::vector<std::size_t> columns;
};

// Every element if that takes at most `terms` real products, or else an evenly spread choice.
Sample choose_sample(const ProductOperands& product, std::uint64_t terms, std::uint64_t seed);

// What no part of the result can exceed.
double largest_part(const ProductOperands& product);

// `actual` has the sample's columns of the result, whole. A product whose triangle is dominant stands for the
// solve A X = alpha B.
void hold_to_bounds(const ProductOperands& product, const Sample& sample,
                    const std::vector<std::vector<Scalar>>& actual, const Stored& result, Faults& faults);

}  // namespace gpuvet::blas
