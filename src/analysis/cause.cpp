#include "analysis/cause.hpp"

#include <fmt/format.h>

#include "os/kernel_log.hpp"

namespace gpuvet {

Finding make_finding(const Cause& cause, std::string message, std::string subject) {
  return {.code = std::string(cause.code),
          .severity = cause.severity,
          .message = std::move(message),
          .next_step = fmt::format(fmt::runtime(cause.next_step), fmt::arg("log", os::log_name)),
          .action = cause.action,
          .subject = std::move(subject)};
}

}  // namespace gpuvet
