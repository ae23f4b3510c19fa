// The kernels of a search, built for a device, and the forms that it has none for.
#pragma once

#include <list>

#include "device/opencl/launch_sizer.hpp"
#include "harness/check_context.hpp"
#include "search/launcher.hpp"

namespace gpuvet::search {

// What a search of these forms builds at that level.
std::vector<opencl::Source> programs_for(Forms forms, const opencl::Device& device, Level level);

struct Job : Built {
  // Long launches go by the speed of the batch's own kernel.
  opencl::LaunchSizer sizer;
  opencl::LaunchSizer mixed_sizer;
  std::uint64_t hidden_rounds = 0;          // the first ones, whose steps it did beside the memory checks
  std::optional<Seconds> hidden_step_time;  // in the latest of those launches
  std::uint64_t steps_done = 0;
  double warp_slots = 0;  // of a unit, that it was seen to fill
  int slot_counts = 0;
  // Of an unproven one: whether units have disagreed, and whether many did so in one launch.
  bool has_dissent = false;
  bool is_erratic = false;

  opencl::LaunchSizer& sizer_for(const Circumstances& circumstances) {
    return circumstances.is_mixed() || circumstances.leaves_room ? mixed_sizer : sizer;
  }
};

// The group of that part with those results or that reason, which is added if it is new.
FormGroup& group_like(std::vector<FormGroup>& groups, const FormGroup& wanted);

class Jobs {
 public:
  Jobs(CheckContext& context, Launcher& launcher) : context_(context), launcher_(launcher) {}

  // Builds the kernels of those forms that --case selects and the device offers.
  void add(const Forms& forms);
  void add(const Program& program);
  void leave_out(const Form& form, const std::string& reason);

  // Those of one table stand together. None moves when more are added.
  [[nodiscard]] std::list<Job>& all() { return jobs_; }
  [[nodiscard]] const std::vector<FormGroup>& left_out() const { return left_out_; }

 private:
  [[nodiscard]] std::optional<std::string> reason_to_leave_out(const Form& form);

  CheckContext& context_;
  Launcher& launcher_;
  const Target& target_ = launcher_.target();
  std::list<Job> jobs_;
  std::vector<FormGroup> left_out_;
  int refused_ = 0;
};

}  // namespace gpuvet::search
