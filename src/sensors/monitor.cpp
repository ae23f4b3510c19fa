#include "sensors/monitor.hpp"

#include <condition_variable>
#include <mutex>

#include "base/detached_thread.hpp"
#include "base/lists.hpp"
#include "os/system.hpp"
#include "sensors/host_records.hpp"

namespace gpuvet::sensors {
namespace {

constexpr Seconds sample_interval{0.25};
// Counts cost the driver more, and lose nothing by waiting.
constexpr Seconds count_interval{2};
constexpr Seconds no_interval{3600};
constexpr Seconds sample_life{2};
constexpr Seconds tick{0.25};

std::shared_ptr<HostRecords> host_records_of(const DeviceInfo& device) {
  if (!device.pci || device.kind == DeviceKind::cpu) return nullptr;
  return std::make_shared<HostRecords>(whole_card(device), os::system_root());
}

bool is_at_low_power(const Sample& sample) {
  return sample.watts && sample.limit_watts && *sample.watts < *sample.limit_watts / 3;
}

}  // namespace

// The mutex is held throughout, but for the calls that `unlocked` makes.
struct Monitor::State {
  using Lock = std::unique_lock<std::mutex>;

  // One kind of reading, which has a thread of its own.
  struct Reader {
    std::uint64_t requested = 0;
    std::uint64_t served = 0;
    bool is_busy = false;
    Seconds waited{0};  // by its present reading, in ticks, so that a suspension does not count

    [[nodiscard]] bool is_overdue() const { return waited >= patience; }
    [[nodiscard]] bool is_settled(Seconds limit) const {
      return served >= requested || (is_overdue() && waited >= limit);
    }
  };

  Emit emit;
  Reads reads = Reads::always;
  std::shared_ptr<HostRecords> host;
  std::mutex mutex;
  std::condition_variable changed;
  bool ended = false;
  bool opened = false;
  std::unique_ptr<Card> card;  // set once, with `opened`
  Reader samples, counts, log, occupancy;
  Sample latest;  // its time is by monotonic_now()
  Seconds at_low_power{0};
  Occupancy occupied;
  Readability readability;
  std::optional<std::string> blocked_call;
  bool noted_impossible = false;

  template <class Call>
  static auto unlocked(Lock& lock, const Call& call) {
    lock.unlock();
    auto answer = call();
    lock.lock();
    return answer;
  }

  void publish(EventBody body) {
    if (!ended && reads != Reads::occupancy) emit(std::move(body));
  }

  void serve(Reader& reader, Seconds interval, void (State::*read)(Lock&)) {
    for (Lock lock(mutex);;) {
      const auto is_asked = [&] { return ended || reader.requested > reader.served; };
      const bool was_asked = changed.wait_for(lock, interval, is_asked);
      if (ended) return;
      if (!was_asked && interval == no_interval) continue;
      const std::uint64_t request = reader.requested;
      reader.is_busy = true;
      (this->*read)(lock);
      reader = {.requested = reader.requested, .served = request};
      if (&reader != &log) publish_readability();
      changed.notify_all();
    }
  }

  void open(const Open& opener) {
    std::unique_ptr<Card> found = opener();
    const Lock lock(mutex);
    card = std::move(found);
    opened = true;
    changed.notify_all();
  }

  bool await_card(Lock& lock) {
    changed.wait(lock, [&] { return ended || opened; });
    return card != nullptr;
  }

  void read_sample(Lock& lock) {
    if (!await_card(lock)) return;
    if (samples.served == 0) publish(unlocked(lock, [&] { return with_host(card->properties()); }));
    publish_sample(unlocked(lock, [&] { return card->sample(); }));
  }

  void read_counts(Lock& lock) {
    changed.wait(lock, [&] { return ended || log.served > 0; });
    if (!await_card(lock)) return;
    publish_counts(unlocked(lock, [&] { return card->counts(); }));
    if (const auto ports = unlocked(lock, [&] { return card->ports(); }))
      publish(event::PortsRead{.ports = *ports});
  }

  void read_log(Lock& lock) {
    if (!host) return;
    event::Counted logged;
    logged.counts.events = unlocked(lock, [&] { return host->read_log(); });
    if (host->has_log() && (log.served == 0 || !logged.counts.events.empty())) publish(logged);
    if (counts.is_overdue()) publish_counts({});
  }

  void read_occupancy(Lock& lock) {
    if (await_card(lock)) occupied = unlocked(lock, [&] { return card->occupancy(); });
  }

  [[nodiscard]] event::SensorsFound with_host(CardProperties properties) const {
    if (host) host->add_to(properties);
    return {properties};
  }

  void publish_sample(Sample sample) {
    const std::optional<std::string> note = drop_impossible(sample);
    if (note && !std::exchange(noted_impossible, true)) publish(event::Note{*note});
    publish(event::Sampled{sample});
    sample.time = monotonic_now();
    const bool stays_low = is_at_low_power(latest) && is_at_low_power(sample);
    at_low_power = stays_low ? at_low_power + (sample.time - latest.time) : Seconds(0);
    latest = sample;
  }

  void publish_counts(Counts read) {
    if (host) host->add_link_errors(read);
    publish(event::Counted{std::move(read)});
  }

  [[nodiscard]] Readability present_readability() const {
    if (samples.is_overdue() || counts.is_overdue() || occupancy.is_overdue()) {
      const char* usual = opened ? "a read of its sensors" : "the call that opens its sensors";
      return {Access::hung, blocked_call.value_or(usual) + " did not return"};
    }
    if (!card) return {};
    Readability own = card->readability();
    if (own.access != Access::readable && card->is_open() && host && host->is_asleep())
      return {Access::asleep};
    return own;
  }

  void publish_readability() {
    const Readability now = present_readability();
    if (std::exchange(readability, now) != now) publish(event::AccessChanged{now});
  }

  void publish_unfinished(const Reader& reader) {
    const Unfinished unfinished = card ? card->unfinished() : Unfinished{};
    blocked_call = unfinished.call;
    if (&reader == &samples && samples.served == 0)
      publish(with_host({.source = card ? std::optional(card->name()) : std::nullopt}));
    if (&reader == &samples) publish_sample(unfinished.sample);
    if (&reader == &counts) {
      Counts so_far = unfinished.counts;
      if (card) so_far.events = card->take_events();
      publish_counts(std::move(so_far));
    }
    publish_readability();
  }

  void keep_time() {
    for (Lock lock(mutex); !changed.wait_for(lock, tick, [&] { return ended; });) {
      for (Reader* reader : {&samples, &counts, &log, &occupancy}) {
        if (!reader->is_busy) continue;
        const bool was_overdue = reader->is_overdue();
        reader->waited += tick;
        if (!was_overdue && reader->is_overdue()) publish_unfinished(*reader);
        changed.notify_all();
      }
    }
  }

  // The hang timeout may be shorter than our patience, and this is no wait for the device.
  void await(Lock& lock, const std::function<bool()>& is_settled) {
    if (changed.wait_for(lock, Seconds(0.05), is_settled)) return;
    emit(event::Working{Activity::host});
    changed.wait(lock, is_settled);
    if (readability.access == Access::hung)
      emit(event::Note{"A sensor call did not return in time, so some readings are missing."});
    emit(event::Working{Activity::device});
  }
};

Monitor::Monitor(Open open, Emit emit, Reads reads, const std::shared_ptr<HostRecords>& host)
    : state_(std::make_shared<State>()) {
  state_->emit = std::move(emit);
  state_->reads = reads;
  state_->host = host;
  const auto start = [&](State::Reader& reader, Seconds interval, void (State::*read)(State::Lock&)) {
    start_detached([state = state_, &reader, interval, read] { state->serve(reader, interval, read); });
  };
  if (reads != Reads::occupancy) {
    request_reading();
    start(state_->log, count_interval, &State::read_log);
    start(state_->samples, reads == Reads::always ? sample_interval : no_interval, &State::read_sample);
    start(state_->counts, reads == Reads::always ? count_interval : no_interval, &State::read_counts);
  }
  start(state_->occupancy, no_interval, &State::read_occupancy);
  start_detached([state = state_, open = std::move(open)] { state->open(open); });
  start_detached([state = state_] { state->keep_time(); });
}

Monitor::Monitor(const DeviceInfo& device, Emit emit, Reads reads)
    : Monitor([device] { return open_source(whole_card(device)); }, std::move(emit), reads,
              host_records_of(device)) {}

Monitor::~Monitor() {
  const State::Lock lock(state_->mutex);
  state_->ended = true;
  state_->changed.notify_all();
}

std::string Monitor::name() const {
  const State::Lock lock(state_->mutex);
  return state_->card ? state_->card->name() : "";
}

Occupancy Monitor::occupancy() const {
  State::Lock lock(state_->mutex);
  if (!state_->opened && state_->samples.is_overdue()) return {};
  State::Reader& reader = state_->occupancy;
  ++reader.requested;
  state_->changed.notify_all();
  state_->await(lock, [&] { return reader.is_settled(patience); });
  return reader.is_overdue() ? Occupancy{} : state_->occupied;
}

Readability Monitor::readability() const {
  const State::Lock lock(state_->mutex);
  return state_->readability;
}

void Monitor::request_reading() const {
  const State::Lock lock(state_->mutex);
  for (State::Reader* reader : {&state_->samples, &state_->counts, &state_->log}) ++reader->requested;
  state_->changed.notify_all();
}

void Monitor::await_reading(Seconds limit) const {
  State::Lock lock(state_->mutex);
  state_->await(lock, [&] {
    return state_->samples.is_settled(limit) && state_->counts.is_settled(limit) &&
           state_->log.is_settled(limit) && state_->occupancy.is_settled(limit);
  });
}

void Monitor::sample_soon() const {
  const State::Lock lock(state_->mutex);
  if (state_->reads == Reads::always) ++state_->samples.requested;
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

std::optional<double> Monitor::limit_watts() const {
  const State::Lock lock(state_->mutex);
  return state_->latest.limit_watts;
}

Seconds Monitor::time_at_low_power() const {
  const State::Lock lock(state_->mutex);
  return state_->at_low_power;
}

// The driver logs why a call hung when it gives up on it, so the second round also brings the log up to date.
void read_now(const Monitors& monitors, Seconds hang_timeout) {
  const auto read = [&](const Monitors& these) {
    for (const auto& monitor : these) monitor->request_reading();
    for (const auto& monitor : these) monitor->await_reading(hang_timeout);
  };
  read(monitors);
  read(filtered(monitors, [](const auto& monitor) { return monitor->readability().is_failure(); }));
}

}  // namespace gpuvet::sensors
