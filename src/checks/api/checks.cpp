#include "checks/api/checks.hpp"

#include "checks/api/relay.cl.hpp"
#include "opencl/ledger.hpp"

namespace gpuvet::api {

std::vector<Check> checks() {
  std::vector all{flags_check(), sizes_check(),       rectangles_check(), copy_check(),  fill_check(),
                  map_check(),   sub_buffers_check(), shared_check(),     errors_check()};
  all.front().programs = [](const opencl::Device& device) { return std::vector{source(device)}; };
  return all;
}

opencl::Source source(const opencl::Device& /*device*/) {
  return {.name = "api", .text = opencl::Ledger::with_receipts(embedded::relay_cl)};
}

}  // namespace gpuvet::api
