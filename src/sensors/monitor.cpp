#include "sensors/monitor.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace gpuvet::sensors {
namespace {

constexpr Seconds sample_interval{0.25};
// Counts cost the driver more, and lose nothing by waiting.
constexpr Seconds count_interval{2};
constexpr Seconds sample_life{2};
constexpr Seconds patience{3};

}  // namespace

std::optional<std::string> drop_impossible(Sample& sample) {
  std::optional<std::string> note;
  for (const Thermometer& thermometer : thermometers) {
    std::optional<double>& celsius = sample.*thermometer.reading;
    if (!celsius || (*celsius > -200 && *celsius < 200)) continue;
    if (!note)
      note = fmt::format("An impossible {} temperature of {:g} C was ignored.", thermometer.name, *celsius);
    celsius.reset();
  }
  return note;
}

struct Monitor::State {
  using Lock = std::unique_lock<std::mutex>;

  Emit emit;
  Reads reads = Reads::health;
  std::mutex mutex;
  std::condition_variable changed;
  bool ended = false;
  bool opened = false;
  std::unique_ptr<Card> card;  // set once, with `opened`
  Sample latest;               // its time is by monotonic_now()
  std::uint64_t requested = 1;
  std::uint64_t served = 0;
  bool overdue = false;  // somebody gave up on the sampling thread's present call
  bool asking = false;   // for the occupancy
  Occupancy answer;
  bool hurried = false;  // for a sample alone
  bool noted_impossible = false;

  void publish(EventBody body) {
    const Lock lock(mutex);
    if (!ended) emit(std::move(body));
  }

  // The hang timeout may be shorter than our patience, and this is no wait for the device.
  bool await(Lock& lock, const std::function<bool()>& done) {
    if (changed.wait_for(lock, Seconds(0.05), done)) return true;
    emit(event::Working{Activity::host});
    const bool answered = changed.wait_for(lock, patience, done);
    if (!answered) emit(event::Note{"A sensor call did not return in time, so some readings are missing."});
    emit(event::Working{Activity::device});
    return answered;
  }

  void await_sampler(Lock& lock, const std::function<bool()>& done) {
    if (!overdue) overdue = !await(lock, [&] { return (opened && !card) || done(); });
  }

  void open(const Open& opener) {
    std::unique_ptr<Card> found = opener();
    const Lock lock(mutex);
    card = std::move(found);
    opened = true;
    overdue = false;
    changed.notify_all();
  }

  Sample possible_sample() {
    Sample sample = card->sample();
    const std::optional<std::string> note = drop_impossible(sample);
    if (note && !std::exchange(noted_impossible, true)) publish(event::Note{*note});
    return sample;
  }

  void sample_until_ended() {
    publish(event::SensorsFound{card->properties()});
    Seconds counted_at{0};
    for (Lock lock(mutex); !ended;) {
      const std::uint64_t request = requested;
      const bool is_requested = request > served;
      const bool counts = is_requested || monotonic_now() - counted_at >= count_interval;
      hurried = false;
      lock.unlock();
      const Sample sample = possible_sample();
      const Seconds now = monotonic_now();
      publish(event::Sampled{sample});
      if (counts) {
        publish(event::Counted{card->counts()});
        counted_at = now;
      }
      if (is_requested && reads == Reads::ports_too) {
        if (const std::optional<Ports> ports = card->ports()) publish(event::PortsRead{.ports = *ports});
      }
      lock.lock();
      latest = sample;
      latest.time = now;
      served = request;
      overdue = false;
      changed.notify_all();
      changed.wait_for(lock, sample_interval, [&] { return ended || hurried || requested > served; });
    }
  }
};

Monitor::Monitor(Open open, Emit emit, Reads reads) : state_(std::make_shared<State>()) {
  state_->emit = std::move(emit);
  state_->reads = reads;
  std::thread([state = state_, open = std::move(open)] {
    state->open(open);
    if (state->card && state->reads != Reads::occupancy) state->sample_until_ended();
  }).detach();
}

Monitor::Monitor(const DeviceInfo& device, Emit emit, Reads reads)
    : Monitor([device] { return open_source(device); }, std::move(emit), reads) {}

Monitor::~Monitor() {
  const State::Lock lock(state_->mutex);
  state_->ended = true;
  state_->changed.notify_all();
}

std::string Monitor::name() const {
  const State::Lock lock(state_->mutex);
  return state_->card ? state_->card->name() : "";
}

// On a thread apart from the samples, so that neither can block the other.
Occupancy Monitor::occupancy() const {
  State::Lock lock(state_->mutex);
  state_->await_sampler(lock, [&] { return state_->opened; });
  if (!state_->card || std::exchange(state_->asking, true)) return {};
  std::thread([state = state_] {
    const Occupancy answer = state->card->occupancy();
    const State::Lock answering(state->mutex);
    state->answer = answer;
    state->asking = false;
    state->changed.notify_all();
  }).detach();
  return state_->await(lock, [&] { return !state_->asking; }) ? state_->answer : Occupancy{};
}

void Monitor::request_reading() const {
  const State::Lock lock(state_->mutex);
  ++state_->requested;
  state_->changed.notify_all();
}

void Monitor::await_reading() const {
  State::Lock lock(state_->mutex);
  state_->await_sampler(lock, [&] { return state_->served >= state_->requested; });
}

void Monitor::sample_soon() const {
  const State::Lock lock(state_->mutex);
  state_->hurried = true;
  state_->changed.notify_all();
}

std::optional<double> Monitor::power_share() const {
  const State::Lock lock(state_->mutex);
  const Sample& latest = state_->latest;
  if (!latest.watts || !(latest.limit_watts > 0) || monotonic_now() - latest.time > sample_life) {
    return std::nullopt;
  }
  return *latest.watts / *latest.limit_watts;
}

void read_now(const Monitors& monitors) {
  for (const auto& monitor : monitors) monitor->request_reading();
  for (const auto& monitor : monitors) monitor->await_reading();
}

}  // namespace gpuvet::sensors
