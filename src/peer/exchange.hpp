// Verified copies between open ports. One thread runs an exchange, and another may look at it.
#pragma once

#include <atomic>
#include <mutex>

#include "base/seed.hpp"
#include "model/peer_link.hpp"
#include "peer/port.hpp"

namespace gpuvet::peer {

class Exchange {
 public:
  // One direction. Its stretches are those of no other in the exchange.
  struct Way {
    Port* from = nullptr;
    Port* to = nullptr;
    Stretch source;
    std::uint64_t target_offset = 0;
    PeerLink link;
  };

  using Alarm = std::function<void(const PeerLink&)>;

  // `alarm` gets each way's first wrong copy. links() does not count those words again.
  Exchange(std::vector<Way> ways, std::uint64_t seed, Alarm alarm)
      : ways_(std::move(ways)), rng_(seed), alarm_(std::move(alarm)) {}

  // Each of two ways alone, then both together, and then in small copies for their latency.
  void run_pair(std::uint64_t rounds);
  void run_together(std::uint64_t rounds);

  // Ends it after the copies under way.
  void stop() { stopped_ = true; }
  // Rises whenever a call of a port returns.
  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  // Marks the way whose call has not returned, or has thrown.
  void give_up(Status status, const std::string& reason);
  // Those that have something to tell.
  [[nodiscard]] std::vector<PeerLink> links() const;

 private:
  using Rate = std::optional<double> PeerLink::*;

  template <class Call>
  auto on_way(Way& way, const Call& call);
  void connect();
  void copy(const std::vector<Way*>& ways, Rate rate);
  void measure_latency(Way& way);
  void record_wrong(PeerLink& link, std::uint64_t wrong, std::uint64_t words);
  void verify(Way& way, const Stretch& source, std::uint32_t key);

  std::vector<Way> ways_;
  Rng rng_;
  Alarm alarm_;
  mutable std::mutex mutex_;  // for the ways' links
  std::atomic<Way*> current_ = nullptr;
  std::atomic<std::uint64_t> steps_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace gpuvet::peer
