// A failure as a stand-alone C program, for --reproducer. reproducer.c.txt is the part that is always the
// same.
#pragma once

#include "device/opencl/device.hpp"
#include "device/opencl/recording.hpp"

namespace gpuvet {

struct Reproducer {
  // A number in the result, or `runs` runs of `count` that should be the same. Places are counted in words.
  struct Expectation {
    std::uint64_t word = 0;
    std::uint64_t count = 1;
    std::uint64_t stride = 0;
    std::uint64_t runs = 1;
    std::uint64_t run_stride = 0;
    std::uint64_t high_word = 0;  // how far on the upper half of 64 bits is
    int shift = 0;
    int bits = 32;
    int exponent_bits = 0;  // 0 for an integer
    std::uint64_t expected = 0;
    double tolerance = -1;  // none: the bits must be the same, unless both are NaNs
  };

  std::string about;
  opencl::Recording launches;
  // What the host writes before them. Other memory is left for the kernels to fill.
  std::vector<std::pair<cl::Memory, std::vector<std::uint32_t>>> inputs;
  cl::Memory result;  // which must also be the same in every try
  std::vector<Expectation> expectations;
  int tries = 20;

  // The launches' programs must have been built by `device`.
  [[nodiscard]] std::string program_text(const opencl::Device& device) const;
};

}  // namespace gpuvet
