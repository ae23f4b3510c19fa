#include "supervisor/build_workers.hpp"

#include <list>

#include "checks/catalog.hpp"
#include "os/system.hpp"
#include "os/worker_process.hpp"
#include "serialize/json.hpp"
#include "supervisor/driver_loading.hpp"

namespace gpuvet {
namespace {

// A process takes as long to open the card as a program takes to build.
constexpr std::size_t programs_for_each_builder = 2;
// Twice the largest context seen.
constexpr std::uint64_t bytes_for_each_builder = gib;
constexpr std::size_t most_builders = 12;
// NVIDIA's driver opens the card for one process at a time. If all ask at once, all get it late.
constexpr Seconds time_to_open{0.12};
constexpr Seconds longest_building{30};

// Those that its checks list, each once, in the order of their use. Errors are dropped in this file: the
// check that needs the program meets the same one, and reports it.
std::vector<opencl::Source> programs_of(const Plan& plan, const opencl::Device& device) {
  std::vector<opencl::Source> sources;
  for (const Step& step : plan.steps) {
    const Check& check = check_named(step.check);
    if (!check.programs) continue;
    try {
      for (opencl::Source& source : check.programs(device, plan.level)) {
        if (std::ranges::find(sources, source) == sources.end()) sources.push_back(std::move(source));
      }
    } catch (const std::exception&) {
      continue;
    }
  }
  return sources;
}

std::uint64_t count_builders(const Plan& plan, const opencl::Device& device, const sensors::Source& card) {
  // A CPU device has no cores to spare.
  if (device.info().kind == DeviceKind::cpu) return 0;
  // Every card of the driver has a worker that does the same.
  std::vector<cl::Device> cards;
  cl::Platform(device.handle().getInfo<CL_DEVICE_PLATFORM>()).getDevices(CL_DEVICE_TYPE_ALL, &cards);
  const std::uint64_t cores =
      std::min(os::usable_cores() / std::max<std::size_t>(cards.size(), 1), most_builders);
  // Whoever limits the memory may have a job on the card, which needs the rest.
  std::uint64_t count = std::min(cores, plan.memory.bytes.value_or(UINT64_MAX) / bytes_for_each_builder);
  if (count < 2) return 0;

  const std::uint64_t missing = std::ranges::count_if(
      programs_of(plan, device),
      [&](const opencl::Source& source) { return device.programs().is_unclaimed(source); });
  count = std::min(count, missing / programs_for_each_builder);
  if (count < 2) return 0;

  const auto free_bytes =
      static_cast<double>(card.occupancy().free_bytes.value_or(device.info().memory_bytes));
  const double allowed_bytes = free_bytes * plan.memory.percent_of_free.value_or(100) / 100;
  return std::min(count, static_cast<std::uint64_t>(allowed_bytes) / bytes_for_each_builder);
}

// Until all have ended, or `is_done` holds.
void await_builders(std::list<os::WorkerProcess>& builders, Seconds limit,
                    const std::function<bool()>& is_done) {
  const Seconds end = monotonic_now() + limit;
  while (!builders.empty() && monotonic_now() < end && !is_done()) {
    os::nap(Seconds(0.01));
    for (os::WorkerProcess& builder : builders) builder.read_output();
    builders.remove_if([](os::WorkerProcess& builder) { return builder.exit().has_value(); });
  }
}

}  // namespace

void build_ahead(const job::BuildPrograms& work, const opencl::Device& device, const sensors::Source& card,
                 const Emit& emit) {
  const std::uint64_t count = count_builders(work.plan, device, card);
  if (count < 2) return;
  emit(event::Working{Activity::build});
  std::list<os::WorkerProcess> builders;
  try {
    while (builders.size() < count && !os::SupervisorLink::stop_requested()) {
      // The last programs, those of the matrix products, are among the longest, so two builders start with
      // them.
      const bool backwards = builders.size() == 1 || builders.size() == 2;
      builders.emplace_back(to_json(Job{job::BuildPrograms{work.device, work.plan, backwards}}));
      os::nap(time_to_open);
    }
  } catch (const std::system_error&) {
    // Those that started go through all the programs.
  }
  await_builders(builders, longest_building, os::SupervisorLink::stop_requested);
  for (os::WorkerProcess& builder : builders) builder.kill();
  await_builders(builders, Seconds(5), [] { return false; });
  emit(event::Working{Activity::device});
}

void build_programs(const job::BuildPrograms& work) {
  const opencl::Device device(find_again(work.device), opencl::ProgramCache::for_user());
  opencl::Programs& programs = device.programs();
  std::vector<opencl::Source> sources = programs_of(work.plan, device);
  if (work.backwards) std::ranges::reverse(sources);
  for (const opencl::Source& source : sources) {
    if (!programs.is_unclaimed(source)) continue;
    programs.claim(source);
    if (programs.is_unclaimed(source)) break;  // the cache cannot be written
    try {
      programs.get(source);
    } catch (const opencl::BuildFailed&) {
      continue;
    }
  }
  os::exit_now(0);
}

}  // namespace gpuvet
