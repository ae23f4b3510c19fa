#include "os/system.hpp"

namespace gpuvet::os {

std::filesystem::path system_root() {
  const std::string given = variable("GPUVET_SYSTEM_ROOT");
  return given.empty() ? "/" : given;
}

}  // namespace gpuvet::os
