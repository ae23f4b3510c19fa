// Tries instruction forms on every lane of every compute unit. The teams must agree with each other, and a
// sample with the host. Most logic checks and burn.search are made of it.
#pragma once

#include <list>

#include "checks/logic/search_faults.hpp"
#include "checks/logic/search_jobs.hpp"
#include "search/sample.hpp"
#include "search/table_drawer.hpp"

namespace gpuvet::search {

// A check that searches has this parameter, and its forms as its cases.
Parameter results_parameter();
std::vector<std::string> names_of(const Forms& forms);

class Search {
 public:
  // Builds the kernels of those forms that --case selects and the device offers. Throws Unsupported for none.
  Search(CheckContext& context, const Forms& forms);
  // The same for sequences, of each of which a lane of a GPU is to give that many results in a round.
  Search(CheckContext& context, const Program& sequences, std::uint64_t results);

  // Calls `rounds`, which is to call round(), and reports the outcome however that ends.
  void run(const std::function<void()>& rounds);
  // The same, for as many rounds as the parameter `rounds` says.
  void run_rounds();
  // Tries every form on new operands. The number also says what other work they are mixed with.
  void round(std::uint64_t number);

 private:
  friend class HiddenRounds;
  using Samples = std::list<HostSample>;  // of the table that is loaded

  Search(CheckContext& context, opencl::Device& device, opencl::LaunchTracker& tracker,
         std::uint64_t swept_bytes, std::uint64_t results);
  // On that queue, and in the little memory that the memory checks leave, until take_whole_device().
  Search(CheckContext& context, const Forms& forms, opencl::Device& device, opencl::LaunchTracker& tracker);
  void take_whole_device();
  void require_jobs();
  void do_rounds_from(std::uint64_t first);
  [[nodiscard]] std::uint32_t steps_of(const Batch& batch) const;
  [[nodiscard]] std::uint32_t steps_in(std::uint64_t round, const Job& job) const;
  // In the order of the jobs.
  [[nodiscard]] std::vector<TableDraw> tables_of(std::uint64_t round);
  // Gives the device that table, and begins to draw the next.
  OperandTable load(const TableDraw& draw, const std::optional<TableDraw>& next);
  void count_rejected(Samples& samples, bool waits);
  // Finds the cause of each rejected result, and leaves no sample.
  void settle(Samples& samples);
  void blame_or_doubt(const HostSample& sample, const Rejected& rejected);
  void try_everywhere(Job& job, std::uint64_t round, std::uint32_t turn);
  // Each of `launches` does the same steps. Returns how many there was time for.
  std::uint32_t compare_teams(Job& job, std::uint32_t steps, const std::vector<Circumstances>& launches);
  void compare_latest(Job& job, Seconds taken);
  [[nodiscard]] Shares shares() const;
  // Returns the number of forms that were exercised.
  std::size_t report();

  CheckContext& context_;
  Target target_;
  Launcher launcher_;
  FormFaults faults_{context_, launcher_};
  Jobs jobs_{context_, launcher_};
  TableDrawer tables_;
  std::uint64_t results_;
  Forms put_off_;
  std::uint64_t first_round_ = 0;
  std::set<const Form*> doubted_;  // unconfirmed, and at odds with the host on all units alike
  std::uint64_t work_ = 0;         // in steps of one seat
  std::map<Circumstance, std::uint64_t> work_in_;
  std::size_t fewest_units_ = target_.units;  // in one launch
};

}  // namespace gpuvet::search
