// Windows has no such log. desktop.hpp reads what its event log says of display drivers.
#include "os/kernel_log.hpp"

namespace gpuvet::os {

const std::string_view log_name = "System log (Event Viewer)";

KernelLog::KernelLog(const std::filesystem::path& /*root*/) {}

std::vector<std::string> KernelLog::read_new() {
  return {};
}  // NOLINT(readability-convert-member-functions-to-static)

}  // namespace gpuvet::os
