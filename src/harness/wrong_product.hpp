// Tells whether a wrong matrix product is the same whichever compute units make it. The blas.* and burn.*
// checks ask this of each one that they find.
#pragma once

#include "harness/check_context.hpp"

namespace gpuvet {

struct WrongProduct {
  cl::Buffer result;
  std::vector<cl::Buffer> buffers;  // all that it read or wrote
  std::uint64_t scratch_bytes = 0;  // that the BLAS took besides
  bool is_widespread = false;       // wrong all over, so that every unit had a part in the wrong words
  // Makes the operands and the result anew, with each part of the work `shift` work-groups further on, and
  // leaves only the result's tiles in the log. It must not stop for the end of the run.
  std::function<void(std::uint32_t shift)> compute_again;
};

// Whether some of `count` rows or columns are in every sixteenth of them.
bool reaches_every_band(const std::set<std::size_t>& lines, std::size_t count);

// Overwrites the buffers, and leaves a product in them that may be right. It does nothing once the check has
// another wrong result on which units did not agree.
Agreement compare_units(CheckContext& context, const WrongProduct& product);

}  // namespace gpuvet
