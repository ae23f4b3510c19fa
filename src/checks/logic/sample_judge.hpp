// Holds a sample of each job's results against the host's, and finds what a rejected one is due to.
#pragma once

#include "checks/logic/job_runner.hpp"
#include "search/sample.hpp"

namespace gpuvet::search {

// The forms that no such card has confirmed, and whose wrong results may be gpuvet's own mistake.
using DoubtedForms = std::set<const Form*>;

// Its samples are of the table that is loaded, which must outlive them.
class SampleJudge {
 public:
  SampleJudge(JobRunner& runner, DoubtedForms& doubted) : runner_(runner), doubted_(doubted) {}

  [[nodiscard]] bool is_settled() const { return samples_.empty(); }
  void add(const Job& job, const OperandTable& table, std::uint32_t steps, std::uint64_t seed);
  // Reports how many results are rejected. Without `waits`, only of the samples that are judged.
  void count_rejected(bool waits);
  // Finds the cause of each rejected result, and leaves no sample.
  void settle();

 private:
  void blame_or_doubt(const HostSample& sample, const Rejected& rejected);

  JobRunner& runner_;
  DoubtedForms& doubted_;
  std::list<HostSample> samples_;
};

}  // namespace gpuvet::search
