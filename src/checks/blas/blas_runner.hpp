// Fills matrices and runs routines for a check, in short launches that all leave receipts.
#pragma once

#include "blas/reference/operand.hpp"
#include "checks/blas/storage.hpp"
#include "device/opencl/launch_sizer.hpp"
#include "harness/check_context.hpp"
#include "harness/reproducer.hpp"

namespace gpuvet::blas {

class BlasRunner {
 public:
  // Operations that even a slow device does in one launch.
  static constexpr std::uint64_t first_launch_operations = 1 << 26;

  explicit BlasRunner(CheckContext& context);

  [[nodiscard]] CheckContext& context() const { return context_; }

  // Builds the call's kernels, and notes in the report any that is not the portable one.
  void prepare(const Call& call);

  // The buffers of a new case. What was done for the last one is forgotten.
  Storage allocate(const Call& call);

  // Poisons the whole buffer, and then writes the operand, if there is one.
  void fill(const Stored& stored, const std::optional<Operand>& operand);
  // The host has written what that would have.
  void holds(const Stored& stored, const std::optional<Operand>& operand);

  // Waits for the call, and returns its time by the device's clock, packing included.
  Seconds run(const Call& call);
  // Runs the last call again on other buffers, in the same launches, with its tiles on other work-groups.
  Seconds run_shifted(const Call& call, std::uint32_t tile_shift);

  [[nodiscard]] const Call& latest_call() const { return latest_call_; }

  // These two are for a wrong result. Each fills the buffers and makes the calls since the last fill again.
  Agreement compare_units_on(const Stored& result, bool is_widespread);
  void offer_reproducer(Reproducer reproducer);

 private:
  struct Filler {
    cl::Kernel kernel;
    opencl::LaunchSizer sizer{4 * mib};
  };
  struct Filling {
    Stored stored;
    std::optional<Operand> operand;
  };
  struct Repetition {
    std::uint32_t shift = 0;
    opencl::Recording launches;
  };

  void launch_fill(const Filling& filling);
  void launch_over(Filler& filler, std::uint64_t items, const std::vector<opencl::Argument>& more);
  Seconds launch_call(const Call& call, std::uint32_t tile_shift);
  opencl::Recording repeat(std::uint32_t shift);
  cl::Event stamp();

  CheckContext& context_;
  Call latest_call_;
  std::vector<Filling> fillings_;                      // the latest of each buffer
  std::vector<std::pair<Call, std::uint32_t>> calls_;  // since then, with their shifts
  std::optional<Repetition> repetition_;               // while one is under way
  Filler poison_;
  Filler operand_;
  cl::Kernel stamp_;
  opencl::LaunchSizer sizer_{first_launch_operations};
  std::uint64_t launch_operations_ = first_launch_operations;
};

opencl::Source fill_source();

}  // namespace gpuvet::blas
