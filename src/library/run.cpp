// A run from the caller's arguments to its report.
#include <fmt/format.h>

#include <algorithm>

#include "engine/framing.hpp"
#include "library/order.hpp"
#include "library/result.hpp"
#include "library/rounding.hpp"
#include "library/visit.hpp"
#include "opencl/discovery.hpp"

namespace gpuvet {
namespace {

struct Subject {
  cl::Context context;
  cl::Device device;
  DeviceInfo info;
};

// Asks only the device's own platform, so as to start no other driver in the caller's process.
Subject identify(cl_context context, cl_device_id device) {
  Subject subject{context != nullptr ? cl::Context(context, true) : cl::Context(), cl::Device(device, true)};
  if (context != nullptr) {
    const std::vector<cl::Device> members = subject.context.getInfo<CL_CONTEXT_DEVICES>();
    if (std::find(members.begin(), members.end(), subject.device) == members.end()) {
      throw std::invalid_argument("the device is not one of the context's");
    }
  }
  subject.info = opencl::describe_device(subject.device);
  for (const opencl::Discovered& found :
       opencl::list_devices({cl::Platform(subject.device.getInfo<CL_DEVICE_PLATFORM>())})) {
    if (found.device == subject.device) subject.info = found.info;
  }
  return subject;
}

// The program numbers devices otherwise, so an index of ours could name another card there.
std::string lasting_selector(const DeviceInfo& info) {
  return info.uuid || info.pci ? selector_for(info) : info.kind == DeviceKind::cpu ? "cpu" : "gpu";
}

void mend_commands(DeviceReport& device) {
  const std::string ours = fmt::format("gpuvet --device {} ", selector_for(device.info));
  for (Finding& finding : device.findings) {
    if (!finding.command || !finding.command->starts_with(ours)) continue;
    finding.command->replace(0, ours.size(),
                             fmt::format("gpuvet --device {} ", lasting_selector(device.info)));
  }
}

void check_subject(cl_context context, cl_device_id device, Order order, Journal& journal) {
  std::vector<std::string> command{"gpuvet"};
  std::optional<Subject> subject;
  std::string refusal;
  try {
    subject = identify(context, device);
    command.insert(command.end(), {"--device", lasting_selector(subject->info)});
    if (subject->info.kind == DeviceKind::cpu && !order.has_hang_timeout)
      order.plan.hang_timeout = cpu_hang_timeout;
  } catch (const cl::Error& error) {
    refusal = fmt::format("The device could not be opened: {}.", opencl::describe(error));
  }
  command.insert(command.end(), order.words.begin(), order.words.end());
  journal.hear(run_started(command, order.plan));
  journal.hear(event::Note{"This run was made by the gpuvet library, inside another program."});
  if (!subject) return journal.hear(event::Found{make_finding(cause::not_opened, refusal)});
  journal.hear(event::DeviceFound{subject->info});
  visit_device(subject->context, subject->device, subject->info, std::move(order.plan), journal);
}

library::Report run_here(cl_context context, cl_device_id device, const library::Options& options,
                         const library::OnProgress& on_progress, const std::atomic<bool>* cancel) {
  if (device == nullptr) throw std::invalid_argument("the device is null");
  const Rounding ours;
  const library::OnProgress as_the_caller_rounds = [&](const library::Progress& progress) {
    if (!on_progress) return;
    const Rounding theirs(ours.before());
    on_progress(progress);
  };
  Journal journal(as_the_caller_rounds, cancel);
  check_subject(context, device, make_order(options), journal);
  Report report = journal.close();
  for (DeviceReport& one : report.devices) mend_commands(one);
  return library::Report(std::make_shared<library::Report::State>(library::Report::State{std::move(report)}));
}

}  // namespace

const char* library::version() noexcept { return GPUVET_VERSION; }

library::Report library::run(cl_device_id device, const Options& options, const OnProgress& on_progress,
                             const std::atomic<bool>* cancel) {
  return run_here(nullptr, device, options, on_progress, cancel);
}

library::Report library::run(cl_context context, cl_device_id device, const Options& options,
                             const OnProgress& on_progress, const std::atomic<bool>* cancel) {
  if (context == nullptr) throw std::invalid_argument("the context is null");
  return run_here(context, device, options, on_progress, cancel);
}

}  // namespace gpuvet
