// From events to a device's Health.
#include <utility>

#include "analysis/fold.hpp"

#include "analysis/damage.hpp"
#include "analysis/port_findings.hpp"
#include "base/lists.hpp"
#include "model/names.hpp"

namespace gpuvet {
namespace {

void mark_recovered(Health& health, EventPart part) {
  for (DriverEvent& event : health.events) {
    if (event.part <= part) event.recovered = true;
  }
}

// A fresh worker cannot read what a lost card is, and that card's vendor will ask.
void fold_properties(Health& health, const CardProperties& latest) {
  const CardProperties known = std::exchange(health.properties, latest);
  for (const auto name : {&CardProperties::serial, &CardProperties::part_number, &CardProperties::vbios}) {
    if (!(latest.*name)) health.properties.*name = known.*name;
  }
  health.properties.firmware.insert(known.firmware.begin(), known.firmware.end());
}

// An Xid may come from NVML and from the log, whose account is the better.
void list_event(Health& health, DriverEvent event) {
  const auto alike = std::ranges::find_if(health.events, [&](const DriverEvent& other) {
    return are_alike(other, event) && other.during_run == event.during_run;
  });
  if (alike == health.events.end()) {
    // Milder ones may not crowd out the others.
    const std::size_t room = event.harm == Harm::none     ? event_limit / 4
                             : event.harm == Harm::lesser ? event_limit * 3 / 4
                                                          : event_limit;
    if (health.events.size() < room) health.events.push_back(std::move(event));
  } else if (alike->line.has_value() == event.line.has_value()) {
    add_earlier(event, *alike);
    *alike = std::move(event);
  } else if (event.line) {
    *alike = std::move(event);
  }
}

// A fresh worker reads the kernel log from its start again.
void fold_events(Health& health, const std::vector<DriverEvent>& events) {
  const std::optional<std::uint64_t> seen = health.last_sequence;
  for (DriverEvent event : events) {
    if (event.sequence && event.sequence <= seen) continue;
    health.last_sequence = std::max(health.last_sequence, event.sequence);
    event.during_run = health.counted || !event.sequence;
    if (event.is_recovery) {
      mark_recovered(health, event.part);
    } else {
      list_event(health, std::move(event));
    }
  }
}

void fold_counts(Health& health, const Counts& counts) {
  keep_worst(health.damage, counts.damage);
  fold_events(health, counts.events);
  health.counted = true;
  if (counts.ecc_uncorrectable) health.counts_current = true;
  follow_total(health.link_corrected, counts.link_corrected);
  follow_total(health.link_uncorrected, counts.link_uncorrected);
  follow_total(health.bus_corrected, counts.bus_corrected);
  follow_total(health.bus_uncorrected, counts.bus_uncorrected);
  follow_total(health.ecc_corrected, counts.ecc_corrected);
  follow_total(health.ecc_uncorrectable, counts.ecc_uncorrectable);
  follow_total(health.link_replays, counts.link_replays);
  follow_total(health.remapped_rows, counts.remapped_rows);
  if (counts.remap_pending) health.remap_pending = counts.remap_pending;
  health.remap_failed = std::max(health.remap_failed, counts.remap_failed);
}

// Only the time between two samples that both show it counts, since a change of clocks can show as a
// slowdown for an instant.
void fold_slowdowns(Health& health, const Sample& sample) {
  const std::vector<Slowdown> before = health.latest.slowdowns.value_or(std::vector<Slowdown>{});
  for (const Slowdown slowdown : sample.slowdowns.value_or(std::vector<Slowdown>{})) {
    Seconds& total = health.slowed.try_emplace(std::string(name_of(slowdown)), 0).first->second;
    if (contains(before, slowdown)) total += std::min(sample.time - health.latest.time, Seconds(1));
  }
}

// Keeps every sample whose number is a multiple of a stride, which doubles whenever the list is full.
void keep_evenly(Health& health, const Sample& sample) {
  const std::uint64_t number = health.samples_taken++;
  std::uint64_t stride = 1;
  while (number / stride >= sample_limit) stride *= 2;
  if (number % stride != 0) return;
  std::vector<Sample>& samples = health.samples;
  if (samples.size() == sample_limit) {
    for (std::size_t index = 1; index < sample_limit / 2; ++index) samples[index] = samples[2 * index];
    samples.resize(sample_limit / 2);
  }
  samples.push_back(sample);
}

void measure_unwatched(Health& health, const DeviceProgress& progress, Seconds time) {
  if (progress.running)
    health.longest_unwatched = std::max(health.longest_unwatched, time - health.watched_at);
}

// A percentage is the speed that the driver intends, and some cards without a fan state 0.
bool fan_stands(const Health& health, const Sample& sample) {
  const bool has_turned = health.fan_percent && health.fan_percent->highest > 0;
  return sample.fan_rpm ? sample.fan_rpm == 0 : has_turned && sample.fan_percent == 0;
}

// An idle card lowers its clocks, and narrows and slows its link.
void fold_load(Health& health, const CheckTraits& running, const Sample& sample) {
  const bool transfers = running.subject == Subject::link;
  const bool is_loaded = running.steady_rate || transfers;
  LinkState& link = health.loaded_link;
  if (is_loaded && health.latest_was_loaded) {
    if (running.steady_rate) health.loaded_core_mhz = std::max(health.loaded_core_mhz, sample.core_mhz);
    if (transfers) link.generation = std::max(link.generation, sample.link_generation);
    if (sample.link_width && sample.link_width == health.latest.link_width) {
      link.width = std::min(link.width.value_or(*sample.link_width), *sample.link_width);
    }
  }
  health.latest_was_loaded = is_loaded;
}

// Before the first check, any work is another program's.
void fold_sharing(DeviceReport& device, const Sample& sample) {
  Health& health = device.health;
  const bool is_before = device.progress.check.empty();
  // Those processes are our own, which fill the program cache.
  if (is_before && device.progress.activity == Activity::build) return;
  const std::uint32_t own = health.has_own_process ? 1 : 0;
  const bool has_company = sample.processes > own && health.latest.processes > own;
  if (has_company || (is_before && sample.busy_percent >= 50)) {
    health.shared = true;
  } else if (!health.shared && (sample.processes || (is_before && sample.busy_percent))) {
    health.shared = false;
  }
}

void fold_sample(DeviceReport& device, Sample sample, Seconds time) {
  Health& health = device.health;
  const DeviceProgress& progress = device.progress;
  const CheckResult* running = find_by(device.checks, &CheckResult::name, progress.check);
  fold_load(health, progress.running && running != nullptr ? running->traits : CheckTraits{}, sample);
  fold_sharing(device, sample);
  if (fan_stands(health, sample) && fan_stands(health, health.latest)) {
    health.hottest_without_fan =
        std::max(health.hottest_without_fan, std::min(sample.celsius, health.latest.celsius));
  }
  widen(health.junction_celsius, sample.junction_celsius);
  widen(health.memory_celsius, sample.memory_celsius);
  widen(health.fan_percent, sample.fan_percent);
  widen(health.fan_rpm, sample.fan_rpm);
  sample.time = time;
  sample.check = progress.running ? std::optional(progress.check) : std::nullopt;
  sample.bytes_per_second = progress.rates.bytes_per_second;
  sample.flops_per_second = progress.rates.flops_per_second;
  widen(health.celsius, sample.celsius);
  widen(health.watts, sample.watts);
  widen(health.core_mhz, sample.core_mhz);
  widen(health.memory_mhz, sample.memory_mhz);
  if (sample.limit_watts) health.limit_watts = sample.limit_watts;
  // An idle card may narrow and slow its link to save power.
  if (!progress.check.empty()) {
    health.link_width = std::max(health.link_width, sample.link_width);
    health.link_generation = std::max(health.link_generation, sample.link_generation);
  }
  if (sample.celsius) {
    measure_unwatched(health, progress, time);
    health.watched_at = time;
  }
  fold_slowdowns(health, sample);
  keep_evenly(health, sample);
  health.latest = std::move(sample);
}

}  // namespace

void follow_total(std::optional<Counter>& counter, std::optional<std::uint64_t> total) {
  if (!total) return;
  if (!counter) counter = Counter{*total, *total};
  counter->rise += *total - std::min(*total, counter->last);
  counter->last = *total;
}

void fold_health(DeviceReport& device, const EventBody& body, Seconds time) {
  Health& health = device.health;
  std::visit(Overloaded{
                 [&](const event::SensorsFound& found) { fold_properties(health, found.properties); },
                 [&](const event::Sampled& sampled) { fold_sample(device, sampled.sample, time); },
                 [&](const event::Counted& counted) { fold_counts(health, counted.counts); },
                 [&](const event::AccessChanged& changed) { health.readability = changed.readability; },
                 [&](const event::PortsRead& read) { fold_ports(device, read.ports); },
                 [&](const event::DeviceReady&) { health.watched_at = time; },
                 [&](const event::CheckFinished&) {
                   measure_unwatched(health, device.progress, time);
                   if (health.counts_current) health.counts_current = false;
                 },
                 [](const auto&) {},
             },
             body);
}

}  // namespace gpuvet
