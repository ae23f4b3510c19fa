// Reads a card's samples, its counts and the kernel log, each on a thread of its own, so that a call that
// blocks holds up no other source, and costs the run one short wait.
#pragma once

#include "model/event.hpp"
#include "sensors/sensors.hpp"

namespace gpuvet::sensors {

// A reading that takes longer is overdue. What it has so far is emitted, and the card counts as hung until
// the reading ends.
inline constexpr Seconds patience{3};

class HostRecords;

class Monitor : public Source {
 public:
  using Open = std::function<std::unique_ptr<Card>()>;

  enum class Reads {
    occupancy,   // it emits no readings, and only answers occupancy()
    on_request,  // only the kernel log is also read unasked
    always,
  };

  // Returns at once. `emit` is called from other threads too, but never after the destructor. Where the
  // kernel log can be read, the first Counted event has its events since boot.
  Monitor(Open open, Emit emit, Reads reads = Reads::always,
          const std::shared_ptr<HostRecords>& host = nullptr);
  Monitor(const DeviceInfo& device, Emit emit, Reads reads = Reads::always);
  ~Monitor() override;

  // Empty while the card has no source.
  [[nodiscard]] std::string name() const override;
  // Empty if it is overdue.
  [[nodiscard]] Occupancy occupancy() const override;
  [[nodiscard]] Readability readability() const;

  // Asks for a sample and counts that are read after this call. The constructor asks for the first.
  void request_reading() const;
  // Waits until those have been emitted, or the readings that remain have each taken `limit` and are overdue.
  void await_reading(Seconds limit = patience) const;
  // Asks for a sample before its time, and does not wait.
  void sample_soon() const;

  // The latest power draw over the enforced limit.
  [[nodiscard]] std::optional<double> power_share() const;
  [[nodiscard]] std::optional<double> limit_watts() const;
  // For how long every sample has shown under a third of the limit.
  [[nodiscard]] Seconds time_at_low_power() const;

 private:
  struct State;
  std::shared_ptr<State> state_;  // a blocked thread may outlive us
};

using Monitors = std::vector<std::shared_ptr<const Monitor>>;

// For a reading that a verdict rests on. Returns when each has emitted one that was made after this call, or
// has hung for that long. A card whose driver fails is asked twice.
void read_now(const Monitors& monitors, Seconds hang_timeout);

}  // namespace gpuvet::sensors
