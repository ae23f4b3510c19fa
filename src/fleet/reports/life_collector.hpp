// Sorts runs, in any order, into the lives of their cards. It keeps a bounded number of snapshots.
#pragma once

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "fleet/reports/history.hpp"

namespace gpuvet::fleet {

class LifeCollector {
 public:
  // Any thread may call it. Throws a FormatError for a report that has no time.
  void add(const Report& report, const std::string& file);

  History finish();

 private:
  struct Gathered {
    Life life;
    Seconds stretch{0.5};  // in which like snapshots count as one
  };

  void thin(Gathered& card) const;
  void find_repeated_serials();
  void join_by_serial();

  std::mutex mutex_;
  std::unordered_map<std::string, Gathered> cards_;
  std::unordered_set<std::size_t> seen_runs_;       // a run may be in a report and in a log
  std::unordered_set<std::string> shared_serials_;  // of boards with several GPUs, and of partitions
  std::size_t snapshot_limit_ = 128;
  std::uint64_t rehearsals_ = 0;
};

}  // namespace gpuvet::fleet
