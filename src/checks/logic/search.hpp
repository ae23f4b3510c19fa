// Tries instruction forms on every lane of every compute unit. The teams must agree with each other, and a
// sample with the host. Most logic checks and burn.search are made of it.
#pragma once

#include "checks/logic/sample_judge.hpp"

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
  // On that queue, and in the little memory that the memory checks leave, until take_whole_device().
  Search(CheckContext& context, const Forms& forms, opencl::Device& device, opencl::LaunchTracker& tracker);
  void take_whole_device();

  [[nodiscard]] JobRunner& runner() { return runner_; }

  // Calls `rounds`, which is to call round() or do_rounds_from(), and reports the outcome however that ends.
  void run(const std::function<void()>& rounds);
  // The same, for as many rounds as the parameter `rounds` says.
  void run_rounds();
  void do_rounds_from(std::uint64_t first);
  // Tries every form on new operands. The number also says what other work they are mixed with.
  void round(std::uint64_t number);

 private:
  void require_jobs();
  void try_everywhere(Job& job, std::uint64_t round, std::uint32_t turn);

  CheckContext& context_;
  JobRunner runner_;
  Forms put_off_;
  std::uint64_t first_round_ = 0;
  DoubtedForms doubted_;
};

}  // namespace gpuvet::search
