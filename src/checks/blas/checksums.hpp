// Holds a result that is read back from the device to the checksums of an exact product.
#pragma once

#include "blas/reference/product.hpp"
#include "checks/blas/reader.hpp"

namespace gpuvet::blas {

// One object serves any number of results, of any type that holds the product exactly.
class Checksums {
 public:
  Checksums(const ProductOperands& product, std::uint64_t seed) : product_(product, seed) {}

  // Verifies the result and its guards, and reports the wrong words with `remark`. Returns whether all were
  // right.
  bool verify(BlasRunner& runner, const Stored& result, const std::string& remark = "");

 private:
  ExactProduct product_;
  Residues row_sums_;
};

}  // namespace gpuvet::blas
