#include "checks/transfer/checks.hpp"

namespace gpuvet::transfer {

std::vector<Check> checks() {
  return {pinned_check(), pageable_check(), mapped_check(), duplex_check(), copy_check(), latency_check()};
}

}  // namespace gpuvet::transfer
