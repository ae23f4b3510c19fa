// The cards of one driver, and the tests of the links between them. Whatever calls a driver runs on a thread
// of its own, which is left behind if it hangs, so that the other pairs go on.
#pragma once

#include <set>

#include "model/event.hpp"
#include "peer/exchange.hpp"
#include "peer/schedule.hpp"

namespace gpuvet::peer {

// One pass of one check.
struct Trial {
  std::string check;
  std::uint64_t rounds = 1;
  std::uint64_t copy_bytes = 0;  // from fitting()
  std::uint64_t seed = 0;
  std::function<bool()> should_stop = [] { return false; };
  std::function<void(double)> progress = [](double) {};  // called while no copy is under way, so it may throw
};

// What a trial came to. Each link's own result is an event.
struct Totals {
  std::uint64_t verified_bytes = 0;
  bool has_bad_link = false;
};

using OpenPort = std::function<std::unique_ptr<Port>(const DeviceInfo&, std::uint64_t size_bytes)>;

// Its ports are never freed, since a thread that has hung may still use them.
class Network {
 public:
  struct Options {
    OpenPort open;
    std::optional<std::uint64_t> most_bytes;  // to take on a card
    Seconds hang_timeout{15};
    Emit emit;  // it is called from several threads
  };

  Network(const std::vector<DeviceInfo>& cards, Options options);

  // That size of copy, or less where a card has no room for two of it.
  [[nodiscard]] std::uint64_t fitting(std::uint64_t copy_bytes) const;
  // Call it before the first trial, for each size that is to come.
  void reserve(std::uint64_t copy_bytes) { port_bytes_ = std::max(port_bytes_, 2 * fitting(copy_bytes)); }

  // Whether any pair is left to test.
  [[nodiscard]] bool has_pairs() const;
  // Disjoint pairs at once.
  Totals test_pairs(const Trial& trial);
  // Each card to up to seven others, leaving out the pairs that have hung or failed to copy.
  Totals test_all_at_once(const Trial& trial);

 private:
  struct Card {
    DeviceInfo info;
    Port* port = nullptr;
    int hangs = 0;
    bool left_out = false;
  };

  void open_ports(const Trial& trial);
  [[nodiscard]] bool can_test(const Pair& pair) const;
  [[nodiscard]] Exchange::Way way_for(const Trial& trial, const Pair& pair, const Stretch& source,
                                      std::uint64_t target) const;
  [[nodiscard]] std::shared_ptr<Exchange> exchange_for(std::vector<Exchange::Way> ways,
                                                       std::uint64_t seed) const;
  void run(const Trial& trial, const std::vector<std::shared_ptr<Exchange>>& exchanges,
           void (Exchange::*work)(std::uint64_t rounds), Totals& totals);
  void report(const Exchange& exchange, Seconds time, Totals& totals);
  void set_aside(const PeerLink& link);

  std::vector<Card> cards_;
  Options options_;
  std::uint64_t port_bytes_ = 0;
  std::set<Pair> broken_;
};

}  // namespace gpuvet::peer
