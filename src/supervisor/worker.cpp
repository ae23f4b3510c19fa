#include "supervisor/worker.hpp"

#include "base/text.hpp"
#include "engine/engine.hpp"
#include "engine/run_rules.hpp"
#include "device/opencl/discovery.hpp"
#include "os/system.hpp"
#include "os/worker_process.hpp"
#include "sensors/host.hpp"
#include "serialize/json.hpp"
#include "supervisor/build_workers.hpp"
#include "supervisor/driver_loading.hpp"
#include "supervisor/peer_worker.hpp"

namespace gpuvet {
namespace {

class Sender {
 public:
  void send(EventBody body) {
    const std::lock_guard lock(mutex_);
    if (const auto* working = std::get_if<event::Working>(&body)) {
      // Signs of life come thousands of times a second; a few are enough.
      const Seconds now = monotonic_now();
      if (working->activity == activity_ && now - last_sign_ < Seconds(0.05)) return;
      activity_ = working->activity;
      last_sign_ = now;
    }
    os::SupervisorLink::send(to_json(Event{.body = std::move(body)}));
  }

 private:
  std::mutex mutex_;
  Activity activity_ = Activity::device;
  Seconds last_sign_{0};
};

void list_driver(const Job& job, const Emit& emit) {
  const std::vector<cl::Platform> platforms = load_driver(job.library);
  const std::vector<opencl::Discovered> devices = opencl::list_devices(platforms);
  for (const opencl::Discovered& found : devices) emit(event::DeviceFound{found.info});
  if (devices.empty()) {
    // The loader says nothing of a library that it cannot load.
    const auto error = platforms.empty() ? os::SharedLibrary(job.library).error() : std::nullopt;
    emit(event::Note{error ? "it does not load: " + *error : "it loads, but offers no device"});
  }
  emit(event::DeviceFinished{});
}

void name_platforms(const Emit& emit) {
  for (const cl::Platform& platform : opencl::list_platforms()) {
    emit(event::Note{std::string(trim(platform.getInfo<CL_PLATFORM_NAME>()))});
  }
  emit(event::DeviceFinished{});
}

// For --inject hang: falls silent once the first check has begun, as a worker does whose device has stopped,
// but with nothing queued on the card.
Emit with_hang(const Emit& emit) {
  return [emit](EventBody body) {
    const bool begins = std::holds_alternative<event::CheckStarted>(body);
    emit(std::move(body));
    if (!begins) return;
    emit(event::Injected{"the worker stopped making progress; the card was idle"});
    emit(event::Working{Activity::device});
    while (!os::SupervisorLink::stop_requested()) std::this_thread::sleep_for(Seconds(0.05));
  };
}

// The driver is not loaded, so nothing is taken from the card.
[[noreturn]] void read_records(const DeviceInfo& device, const Emit& emit) {
  const sensors::Monitor monitor([device] { return sensors::open_source(device); }, emit);
  monitor.await_first();
  emit(event::DeviceReady{});
  monitor.read_now();
  emit(event::DeviceFinished{});
  os::exit_now(0);
}

// Returns false if the supervisor asks for a stop first.
bool rest(Seconds time, const Emit& emit) {
  constexpr Seconds sign_interval{10};
  const Seconds end = monotonic_now() + time;
  for (Seconds left = time; left > Seconds(0); left = end - monotonic_now()) {
    emit(event::Working{Activity::host});
    if (os::SupervisorLink::await_stop(std::min(left, sign_interval))) break;
  }
  if (time > Seconds(0)) emit(event::Working{Activity::device});
  return !os::SupervisorLink::stop_requested();
}

// Like read_records(), until a stop and once more after it. A call that blocks is left to the watchdog.
[[noreturn]] void follow_records(const DeviceInfo& device, Seconds interval, const Emit& emit) {
  if (const std::unique_ptr<sensors::Card> card = sensors::open_source(device)) {
    emit(event::SensorsFound{card->properties()});
    const auto read = [&] {
      Sample sample = card->sample();
      sensors::drop_impossible(sample);
      emit(event::Sampled{sample});
      emit(event::Counted{card->counts()});
      const sensors::Occupancy occupancy = card->occupancy();
      emit(event::Occupied{occupancy.free_bytes, occupancy.exclusive});
    };
    read();
    while (rest(interval, emit)) read();
    read();
  }
  emit(event::DeviceFinished{});
  os::exit_now(0);
}

// The checks ask between any two launches whether to stop, and that is where the rests go.
[[noreturn]] void test_in_bursts(const Job& job, double share, const Emit& emit) {
  opencl::Device device(find_again(job.library, *job.device), opencl::ProgramCache::for_user());
  device.pacer().limit_to(share);
  Engine engine(device, job.plan, 2 * job.plan.hang_timeout + Seconds(10), emit,
                [&] { return !rest(device.pacer().take_rest(), emit); });
  engine.device_context().use_sensors(std::make_shared<sensors::Monitor>(
      [info = *job.device] { return sensors::open_source(info); }, emit, Seconds(3), /*samples=*/false));
  engine.run(job.start, job.began);
  emit(event::DeviceFinished{});
  os::exit_now(0);
}

[[noreturn]] void test_device(const Job& job, const Emit& emit) {
  // Before the driver starts its threads and takes host memory.
  std::optional<std::uint32_t> node = sensors::numa_node_of(*job.device, os::system_root());
  if (node && !os::stay_on_node(*node, sensors::cores_of(*node, os::system_root()))) node.reset();
  leave_out_suspensions();
  os::keep_freed_memory();
  const cl::Device handle = find_again(job.library, *job.device);
  // The sensors open while the context does. Any sooner, and their library could read the environment while
  // SoleDriver changes it.
  const auto monitor =
      std::make_shared<sensors::Monitor>([info = *job.device] { return sensors::open_source(info); }, emit);
  opencl::Device device(handle, opencl::ProgramCache::for_user());
  // The supervisor judges hangs, so the engine's own limit is set out of its way.
  Engine engine(device, job.plan, 2 * job.plan.hang_timeout + Seconds(10),
                job.plan.injection == Injection::hang ? with_hang(emit) : emit,
                os::SupervisorLink::stop_requested);
  engine.device_context().use_sensors(monitor);
  if (job.plan.injection == Injection::bit_flip) engine.device_context().arm_flip();
  require_answer(device);
  monitor->await_first();
  fill_cache_in_parallel(job, device, *monitor, emit);
  emit(event::DeviceReady{node});
  const Engine::Ending ending = engine.run(job.start, job.began);
  monitor->read_now();
  // No destructor runs: the system frees everything sooner, and cannot be asked to wait for a device that
  // does not answer.
  if (ending == Engine::Ending::after_error) os::exit_now(worker_restart_status);
  emit(event::DeviceFinished{});
  os::exit_now(0);
}

}  // namespace

void run_worker() {
  const os::SupervisorLink link;
  Sender sender;
  const Emit emit = [&](EventBody body) { sender.send(std::move(body)); };
  std::string reason;
  try {
    const Job job = job_from_json(link.job());
    if (job.builds) fill_cache(job);
    if (!job.peers.empty()) test_links(job, emit);
    if (job.device && job.reading_interval) follow_records(*job.device, *job.reading_interval, emit);
    if (job.device && job.share) test_in_bursts(job, *job.share, emit);
    if (job.device && job.plan.records_only) read_records(*job.device, emit);
    if (job.device) test_device(job, emit);
    job.library.empty() ? name_platforms(emit) : list_driver(job, emit);
    os::exit_now(0);
  } catch (const cl::Error& error) {
    reason = opencl::describe(error);
  } catch (const std::exception& error) {
    reason = error.what();
  }
  emit(event::GaveUp{reason});
  os::exit_now(1);
}

}  // namespace gpuvet
