// Launches a search's jobs on all teams, holds the teams against each other, and counts what was tried.
// Search and HiddenRounds say what to launch.
#pragma once

#include "checks/logic/search_faults.hpp"
#include "checks/logic/search_jobs.hpp"
#include "checks/logic/unproven_dissent.hpp"
#include "search/table_drawer.hpp"

namespace gpuvet::search {

// From a lane in a round, at the quick level.
inline constexpr std::uint64_t quick_results = 1 << 18;

class JobRunner {
 public:
  // A lane is to give `results` of a cheap form in a round. Mixed launches read `swept_bytes` of memory.
  JobRunner(CheckContext& context, opencl::Device& device, opencl::LaunchTracker& tracker,
            std::uint64_t swept_bytes, std::uint64_t results);

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] Launcher& launcher() { return launcher_; }
  [[nodiscard]] FormFaults& faults() { return faults_; }
  [[nodiscard]] Jobs& jobs() { return jobs_; }

  // In a round.
  [[nodiscard]] std::uint32_t steps_of(const Batch& batch) const;
  // Enough for a fault that needs a circumstance, and is then always there.
  [[nodiscard]] std::uint32_t few_steps_of(const Batch& batch) const;
  // What is left of that round for the job.
  [[nodiscard]] std::uint32_t steps_in(std::uint64_t round, const Job& job) const;
  // In the order of the jobs.
  [[nodiscard]] std::vector<TableDraw> tables_of(std::uint64_t round);
  // Gives the device that table, and begins to draw the next.
  OperandTable load(const TableDraw& draw, const std::optional<TableDraw>& next);

  // Each of `launches` does the same steps. Returns how many there was time for.
  std::uint32_t compare_teams(Job& job, std::uint32_t steps, const std::vector<Circumstances>& launches);
  void compare_latest(Job& job, Seconds taken);

  [[nodiscard]] Shares shares() const;
  // In one launch.
  [[nodiscard]] std::size_t fewest_units() const { return fewest_units_; }

 private:
  void weigh_unproven_dissent(Job& job);

  CheckContext& context_;
  Target target_;
  Launcher launcher_;
  FormFaults faults_{context_, launcher_};
  Jobs jobs_{context_, launcher_};
  TableDrawer tables_;
  UnprovenDissent unproven_dissent_;
  std::uint64_t results_;
  std::uint64_t work_ = 0;  // in steps of one seat
  std::map<Circumstance, std::uint64_t> work_in_;
  std::size_t fewest_units_ = target_.units;
};

}  // namespace gpuvet::search
