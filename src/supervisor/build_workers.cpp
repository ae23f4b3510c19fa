#include "supervisor/build_workers.hpp"

#include <list>

#include "engine/prebuilder.hpp"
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
constexpr Seconds longest_building{30};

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

void fill_cache_in_parallel(const Job& job, const opencl::Device& device, const sensors::Source& card,
                            const Emit& emit) {
  // Whoever limits the memory may have a job on the card, which needs the rest.
  if (maker_of(device.info()) != Maker::nvidia || !job.plan.memory.is_default()) return;
  const std::size_t missing = std::ranges::count_if(
      programs_of(job.plan, device),
      [&](const opencl::Source& source) { return device.programs().is_unclaimed(source); });
  std::uint64_t count = std::min(cores_for_builds(device), missing / programs_for_each_builder);
  if (count >= 2)
    count = std::min(count, card.occupancy().free_bytes.value_or(UINT64_MAX) / bytes_for_each_builder);
  if (count < 2) return;
  emit(event::Working{Activity::build});
  std::list<os::WorkerProcess> builders;
  Job part = job;
  part.builds = true;
  try {
    while (builders.size() < count) builders.emplace_back(to_json(part));
  } catch (const std::system_error&) {
    // Those that started go through all the programs.
  }
  await_builders(builders, longest_building, os::SupervisorLink::stop_requested);
  for (os::WorkerProcess& builder : builders) builder.kill();
  await_builders(builders, Seconds(5), [] { return false; });
  emit(event::Working{Activity::device});
}

void fill_cache(const Job& job) {
  const opencl::Device device(find_again(job.library, job.device.value()), opencl::ProgramCache::for_user());
  opencl::Programs& programs = device.programs();
  for (const opencl::Source& source : programs_of(job.plan, device)) {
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
