#include "engine/framing.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "model/health_findings.hpp"
#include "opencl/device.hpp"
#include "sensors/host.hpp"

namespace gpuvet {

event::RunStarted run_started(std::vector<std::string> command, Plan plan) {
  return {GPUVET_VERSION, fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
          std::move(command), sensors::describe_host(), std::move(plan)};
}

void require_answer(const opencl::Device& device) {
  cl_uint word = 0;
  const cl::Buffer buffer = device.allocate(sizeof word);
  device.write(buffer, 0, sizeof word, &word);
  device.read(buffer, 0, sizeof word, &word);
}

bool shows_fault(const EventBody& body) {
  const auto* check = std::get_if<event::CheckFinished>(&body);
  const auto* found = std::get_if<event::Found>(&body);
  return std::holds_alternative<event::FaultsFound>(body) ||
         (check != nullptr && check->status >= Status::fail) ||
         (found != nullptr && found->finding.severity == Severity::fail);
}

std::optional<Finding> overheating(const Plan& plan, const Sample& sample, const std::string& check) {
  if (!plan.max_celsius || sample.celsius < plan.max_celsius) return std::nullopt;
  return make_finding(cause::too_hot,
                      fmt::format("The card reached {:g} C, so --max-temp {:g} stopped its test{}.",
                                  *sample.celsius, *plan.max_celsius, check.empty() ? "" : " in " + check));
}

}  // namespace gpuvet
