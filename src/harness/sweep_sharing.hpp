// Decides which of a memory check's sweeps share the device with side work, and keeps the check's rate what
// it would be without that. Memory asks it before each sweep.
#pragma once

#include <map>

#include "base/quantity.hpp"

namespace gpuvet {

class CheckContext;

class SweepSharing {
 public:
  explicit SweepSharing(CheckContext& context) : context_(context) {}

  // Sweeps of one `kind` are equally fast. Of each kind, the first and then every eighth runs alone, and so
  // does one after sweeps that did not fit that rate.
  void begin(int kind, bool can_share);
  // Starts side work, if the sweep is shared. Returns how many bytes to sweep before waiting for both.
  std::uint64_t start_batch(std::uint64_t left_bytes);
  // Waits for the side work, and gives the time that the batch would have taken alone.
  Seconds finish_batch(std::uint64_t bytes, Seconds taken);

  // Leaves the tested memory alone for this long.
  void rest(Seconds time) const;

 private:
  struct Kind {
    std::uint64_t sweeps = 0;
    std::uint64_t bytes = 0;  // of the latest sweep that ran alone
    Seconds time{0};
    Seconds expected{0};  // of the shared sweeps since, by that rate
    Seconds counted{0};

    [[nodiscard]] Seconds time_of(std::uint64_t other_bytes) const {
      return time * (static_cast<double>(other_bytes) / static_cast<double>(bytes));
    }
  };

  CheckContext& context_;
  std::map<int, Kind> kinds_;
  Kind* running_ = nullptr;
  bool is_shared_ = false;
};

}  // namespace gpuvet
