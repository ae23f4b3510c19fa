// The program of the api checks.
#include "checks/api/checks.hpp"
#include "checks/api/relay.cl.hpp"
#include "opencl/ledger.hpp"

namespace gpuvet::api {

opencl::Source source(const opencl::Device& /*device*/) {
  return {.name = "api", .text = opencl::Ledger::with_receipts(embedded::relay_cl)};
}

}  // namespace gpuvet::api
