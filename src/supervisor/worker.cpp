#include "supervisor/worker.hpp"

#include <mutex>

#include "analysis/causes.hpp"
#include "base/text.hpp"
#include "device/cuda/driver.hpp"
#include "device/opencl/exceptions.hpp"
#include "os/system.hpp"
#include "os/worker_process.hpp"
#include "sensors/monitor.hpp"
#include "serialize/json.hpp"
#include "supervisor/build_workers.hpp"
#include "supervisor/driver_loading.hpp"
#include "supervisor/test_jobs.hpp"

namespace gpuvet {
namespace {

class Sender {
 public:
  void send(std::optional<std::uint32_t> device, EventBody body) {
    const std::lock_guard lock(mutex_);
    if (const auto* working = std::get_if<event::Working>(&body)) {
      // Signs of life come thousands of times a second; a few are enough.
      const Seconds now = monotonic_now();
      if (working->activity == activity_ && now - last_sign_ < Seconds(0.05)) return;
      activity_ = working->activity;
      last_sign_ = now;
    }
    os::SupervisorLink::send(to_json(Event{.device = device, .body = std::move(body)}));
  }

 private:
  std::mutex mutex_;
  Activity activity_ = Activity::device;
  Seconds last_sign_{0};
};

void name_platforms(const Emit& emit) {
  for (const cl::Platform& platform : opencl::list_platforms()) {
    emit(event::Note{std::string(trim(platform.getInfo<CL_PLATFORM_NAME>()))});
  }
}

void list_driver(const std::string& library, const Emit& emit) {
  const std::vector<cl::Platform> platforms = load_driver(library);
  const std::vector<opencl::Discovered> devices = opencl::list_devices(platforms);
  for (const opencl::Discovered& found : devices) emit(event::DeviceFound{found.info});
  if (!devices.empty()) return;
  // The loader says nothing of a library that it cannot load.
  const auto error = platforms.empty() ? os::SharedLibrary(library).error() : std::nullopt;
  emit(event::Note{error ? "it does not load: " + *error : "it loads, but offers no device"});
}

// The finding's message is the driver's error alone.
void try_cuda(const Emit& emit) {
  constexpr int system_not_ready = 802;
  try {
    cuda::start();
  } catch (const cuda::Error& error) {
    if (error.code == 0) return;  // it is not installed
    const Cause& why = error.code == system_not_ready ? cause::fabric_not_ready : cause::not_started;
    emit(event::Found{make_finding(why, error.what())});
  }
}

void read_records(const DeviceInfo& device, Seconds hang_timeout, const Emit& emit) {
  const auto monitor =
      std::make_shared<const sensors::Monitor>(device, emit, sensors::Monitor::Reads::on_request);
  monitor->await_reading();
  emit(event::DeviceReady{});
  emit(monitor->occupancy());
  sensors::read_now({monitor}, hang_timeout);
  exit_finished(emit);  // before the card is closed, which may block
}

// It reads once more after a stop.
void follow_records(const job::FollowRecords& work, Seconds hang_timeout, const Emit& emit) {
  const auto monitor =
      std::make_shared<const sensors::Monitor>(work.device, emit, sensors::Monitor::Reads::on_request);
  monitor->await_reading(hang_timeout);
  if (!monitor->readability().access) return;
  emit(monitor->occupancy());
  for (bool goes_on = true; goes_on;) {
    goes_on = rest(work.interval, emit);
    sensors::read_now({monitor}, hang_timeout);
    emit(monitor->occupancy());
  }
  exit_finished(emit);
}

}  // namespace

bool rest(Seconds time, const Emit& emit) {
  constexpr Seconds sign_interval{10};
  const Seconds start = monotonic_now();
  for (Seconds left = time; left > Seconds(0); left = time - (monotonic_now() - start)) {
    emit(event::Working{Activity::host});
    if (os::SupervisorLink::await_stop(std::min(left, sign_interval))) break;
  }
  if (time > Seconds(0)) emit(event::Working{Activity::device});
  return !os::SupervisorLink::stop_requested();
}

void exit_finished(const Emit& emit) {
  emit(event::DeviceFinished{});
  os::exit_now(0);
}

void run_worker() {
  const os::SupervisorLink link;
  Sender sender;
  const DeviceSink send = std::bind_front(&Sender::send, &sender);
  const Emit emit = std::bind_front(send, std::nullopt);
  event::GaveUp last_words;
  try {
    const Job job = job_from_json(link.job());
    std::visit(Overloaded{
                   [&](const job::NamePlatforms&) { name_platforms(emit); },
                   [&](const job::ListDevices& work) { list_driver(work.library, emit); },
                   [&](const job::ListCards&) { sensors::list_nvml_cards(emit); },
                   [&](const job::StartCuda&) { try_cuda(emit); },
                   [&](const job::ReadRecords& work) { read_records(work.device, job.hang_timeout, emit); },
                   [&](const job::FollowRecords& work) { follow_records(work, job.hang_timeout, emit); },
                   [&](const job::TestDevice& work) { test_device(work, emit); },
                   [&](const job::TestInBursts& work) { test_in_bursts(work, emit); },
                   [&](const job::TestLinks& work) { test_links(work, send); },
                   [&](const job::BuildPrograms& work) { build_programs(work); },
               },
               job.work);
    exit_finished(emit);
  } catch (const cl::Error& error) {
    last_words.reason = opencl::describe_exception();
    // A sound driver gives these where another program has the device or its memory.
    if (error.err() != CL_DEVICE_NOT_AVAILABLE && error.err() != CL_MEM_OBJECT_ALLOCATION_FAILURE)
      last_words.driver_failure = DriverFailure::refused_call;
  } catch (...) {
    last_words.reason = opencl::describe_exception();
  }
  emit(last_words);
  os::exit_now(1);
}

}  // namespace gpuvet
