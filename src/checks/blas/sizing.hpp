// How large the matrices may be, for the device's memory and its speed.
#pragma once

#include "checks/blas/blas_runner.hpp"

namespace gpuvet::blas {

// What is free, within --memory.
class MatrixBudget {
 public:
  explicit MatrixBudget(CheckContext& context);

  // Whether there is room for the call's buffers, with `results` copies of its result, and its scratch.
  // With `images_too`, for the scratch of the image path besides.
  [[nodiscard]] bool holds(Call call, std::uint64_t results = 1, bool images_too = false) const;

  // The largest size up to `wanted` that fits, in steps of `step`. Throws Failure if there is none.
  [[nodiscard]] std::size_t largest(std::size_t wanted, std::size_t step,
                                    const std::function<bool(std::size_t)>& fits) const;

  // The check's parameter `size`, made smaller, with a note, unless the user set it.
  [[nodiscard]] std::size_t fitting_size(const std::function<bool(std::size_t)>& fits) const;

 private:
  CheckContext& context_;
  std::uint64_t size_bytes_ = 0;
};

// Times plain calls of growing size, which also teaches the runner how much one launch may do. Returns the
// size, up to `wanted`, at which a call takes about `allowed`.
std::size_t size_for_time(BlasRunner& runner, const Call& base, std::size_t wanted, Seconds allowed);

}  // namespace gpuvet::blas
