// What ends a run early: a signal, the deadline, or a fault under --stop-on-error.
#pragma once

#include "model/finding.hpp"
#include "supervisor/process.hpp"

namespace gpuvet {

class Curfew {
 public:
  // Times are by monotonic_now().
  struct Order {
    Seconds kill_at;
    Seconds leave_at;
    std::optional<Finding> why;
  };

  Curfew(Seconds began, std::optional<Seconds> deadline) : began_(began), deadline_(deadline) {}

  // Sleeps until one of the workers needs attention, or for a moment.
  void wait(std::vector<Process*> processes);

  // Ends the run with no finding of its own.
  void call();

  // Nothing while the run may go on.
  [[nodiscard]] const std::optional<Order>& order() const { return order_; }
  [[nodiscard]] std::optional<int> signal() const { return signal_; }

 private:
  void give(const Order& order);

  Signals signals_;
  Seconds began_;
  std::optional<Seconds> deadline_;
  std::optional<Order> order_;
  std::optional<int> signal_;
};

}  // namespace gpuvet
