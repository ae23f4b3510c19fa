// The cards of one driver, and the tests of the links between them. Whatever calls a driver runs on a thread
// of its own, which is left behind if it hangs, so that the other pairs go on.
#pragma once

#include <future>
#include <set>
#include <thread>

#include "model/event.hpp"
#include "peer/exchange.hpp"
#include "peer/schedule.hpp"

namespace gpuvet::peer {

// Unlike that of std::async, this future does not wait for the thread when it goes.
template <class Work>
auto on_own_thread(Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

// One pass of one check.
struct Trial {
  std::string check;
  std::uint64_t rounds = 1;
  std::uint64_t copy_bytes = 0;  // at most half of a port's buffer
  std::uint64_t seed = 0;
};

// It must outlive the process's threads, so it is never destroyed.
class Network {
 public:
  struct Options {
    std::function<std::unique_ptr<Port>(const DeviceInfo&, std::uint64_t size_bytes)> open;
    std::uint64_t port_bytes = 0;
    Seconds hang_timeout{15};
    Emit emit;
    std::function<bool()> should_stop;
  };

  Network(const std::vector<DeviceInfo>& cards, Options options);
  ~Network() = delete;

  // Whether any is left to test.
  [[nodiscard]] bool has_pairs() const;
  // Disjoint pairs at once.
  void test_pairs(const Trial& trial);
  // Each card to up to seven others, leaving out the pairs that have hung or failed to copy.
  void test_all_at_once(const Trial& trial);

 private:
  struct Card {
    DeviceInfo info;
    Port* port = nullptr;
    int hangs = 0;
    bool left_out = false;
  };

  void open_ports();
  [[nodiscard]] bool can_test(const Pair& pair) const;
  [[nodiscard]] Exchange::Way way_for(const Trial& trial, const Pair& pair, const Stretch& source,
                                      std::uint64_t target) const;
  void run(const std::vector<std::shared_ptr<Exchange>>& exchanges,
           const std::function<void(Exchange&)>& work);
  void set_aside(const PeerLink& link);

  std::vector<Card> cards_;
  Options options_;
  std::set<Pair> broken_;
};

}  // namespace gpuvet::peer
