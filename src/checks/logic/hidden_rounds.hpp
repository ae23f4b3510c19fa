// The first rounds of a search, run beside the memory checks. They only hold the teams against each other.
// The host's samples, the other circumstances and the narrowing of a mismatch wait for the check's own turn.
#pragma once

#include "checks/logic/search.hpp"

namespace gpuvet::search {

// A check with hidden rounds has this parameter.
Parameter overlap_parameter();

class HiddenRounds : public SideWork {
 public:
  // Null where the device is to run one thing at a time, or the search cannot start yet.
  static std::unique_ptr<SideWork> open(CheckContext& context, const Forms& forms);
  HiddenRounds(CheckContext& context, const Forms& forms);

  [[nodiscard]] bool has_work() const override { return round_ < most_rounds_ && !has_given_up_; }
  std::optional<Seconds> start_beside_sweeps(Seconds most) override;
  Seconds finish() override;
  void work_alone() override;

  void run_the_rest();

 private:
  void load_next_table();
  // Returns how many steps it has.
  std::uint32_t start(const Circumstances& circumstances, std::uint64_t most_steps);
  void next_job();

  CheckContext& context_;
  opencl::Device device_;
  opencl::LaunchTracker tracker_{device_};
  Search search_;
  JobRunner& runner_ = search_.runner();
  std::uint64_t most_rounds_;
  std::uint64_t round_ = 0;
  std::list<Job>::iterator job_;
  std::vector<TableDraw> tables_to_come_;  // in this round, the next one last
  bool needs_table_ = true;
  std::uint32_t steps_done_ = 0;  // of the job, in this round
  bool is_running_ = false;
  int misplaced_launches_ = 0;
  bool has_given_up_ = false;
};

}  // namespace gpuvet::search
