// Reads a card's sensors on threads of its own, so that a call that blocks costs the run one short wait.
#pragma once

#include "model/event.hpp"
#include "sensors/sensors.hpp"

namespace gpuvet::sensors {

// A sensor that is read at a bad moment can give thousands of degrees. Returns a note of that.
std::optional<std::string> drop_impossible(Sample& sample);

class Monitor : public Source {
 public:
  using Open = std::function<std::unique_ptr<Card>()>;

  enum class Reads {
    occupancy,  // it emits nothing, and only answers occupancy()
    health,
    ports_too,  // with the first reading, and with each that is requested
  };

  // Returns at once. `emit` is called from another thread too, but never after the destructor. No member
  // waits for longer than three seconds, nor twice for the same blocked call.
  Monitor(Open open, Emit emit, Reads reads = Reads::health);
  Monitor(const DeviceInfo& device, Emit emit, Reads reads = Reads::health);
  ~Monitor() override;

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] Occupancy occupancy() const override;

  // Asks for a sample and counts that are read after this call. The constructor asks for the first.
  void request_reading() const;
  // Waits until those have been emitted.
  void await_reading() const;
  // Asks for a sample before its time, and does not wait.
  void sample_soon() const;

  // The latest power draw over the enforced limit.
  [[nodiscard]] std::optional<double> power_share() const;

 private:
  struct State;
  std::shared_ptr<State> state_;  // a blocked thread may outlive us
};

using Monitors = std::vector<std::shared_ptr<const Monitor>>;

// Returns when each has emitted a reading that was made after this call.
void read_now(const Monitors& monitors);

}  // namespace gpuvet::sensors
