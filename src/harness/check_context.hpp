// What a check of one device gets for one pass: that device, its memory, and a way to report wrong words.
#pragma once

#include "harness/device_context.hpp"
#include "harness/step_context.hpp"
#include "harness/sweep_sharing.hpp"
#include "harness/unit_coverage.hpp"

namespace gpuvet {

namespace memory {
class Memory;
}
struct Reproducer;

class CheckContext : public StepContext {
 public:
  CheckContext(DeviceContext& device_context, Assignment assignment);

  [[nodiscard]] DeviceContext& device_context() const { return device_context_; }
  [[nodiscard]] opencl::Device& device() const { return device_context_.device(); }
  [[nodiscard]] opencl::LaunchTracker& tracker() const { return device_context_.tracker(); }
  // The region, less the slice that memory.retention may hold.
  [[nodiscard]] memory::Memory memory();
  [[nodiscard]] SweepSharing& sharing() { return sharing_; }
  // What the check's own `side_work` gave, if it was called.
  [[nodiscard]] std::unique_ptr<SideWork>& side_work() { return side_work_; }

  // Reports wrong words before anything more is asked of the device. They stand, whatever ends the check,
  // until the next found() or saw() takes their place.
  void saw(const Tally& tally, std::vector<Fault> faults);
  void found(const Tally& tally, std::vector<Fault> faults, Agreement agreement = Agreement::none);
  // How many more faults the report will list.
  [[nodiscard]] std::size_t room_for_faults() const { return listed_fault_limit - listed_; }

  [[nodiscard]] UnitCoverage& units() { return units_; }
  // Counts the units of the device context's tile log as having run.
  void count_tiles();
  // Counts a wrong word of a product against its tile's unit. Gives " from compute unit 3", or nothing.
  std::string trace_to_unit(const cl::Buffer& result, std::uint64_t offset);
  std::string trace_to_unit(std::optional<std::uint32_t> unit);

  // What a search through instruction forms came to.
  void tried(FormResults forms) { end_.forms = std::move(forms); }

  // Whether the user asked for a program that repeats a failure, and this check has not given one.
  [[nodiscard]] bool wants_reproducer() const { return plan().reproducers && !has_reproducer_; }
  void offer(const Reproducer& reproducer);

  [[nodiscard]] event::CheckFinished outcome() const override;

 private:
  void report_unexplained() override { found(unexplained_.tally, unexplained_.faults, Agreement::unknown); }

  DeviceContext& device_context_;
  UnitCoverage units_{device().info()};
  std::size_t listed_ = 0;
  event::FaultsFound unexplained_;
  Seconds sample_asked_{0};
  bool has_reproducer_ = false;
  SweepSharing sharing_{*this};
  std::unique_ptr<SideWork> side_work_;
};

}  // namespace gpuvet
