// Keeps a device's work to a share of its time, beside another program's. The Device charges it for each
// wait, which includes the time that the other program ran meanwhile, so the true share is smaller.
#pragma once

#include <utility>

#include "device/opencl/launch_sizer.hpp"

namespace gpuvet::opencl {

class Pacer {
 public:
  // Off, until it has a share.
  void limit_to(double share) { share_ = share; }
  [[nodiscard]] bool is_on() const { return share_ < 1; }

  // How long a launch should take.
  [[nodiscard]] Seconds launch_time() const { return is_on() ? Seconds(0.003) : launch_aim; }

  void charge(Seconds waited) { owed_ += waited * (1 / share_ - 1); }
  // How long to leave the device alone now.
  Seconds take_rest() { return std::exchange(owed_, Seconds(0)); }

  // After a wrong result, naming the cause soon matters more than the job's speed.
  void hurry() {
    share_ = 1;
    owed_ = Seconds(0);
  }

 private:
  double share_ = 1;
  Seconds owed_{0};
};

}  // namespace gpuvet::opencl
