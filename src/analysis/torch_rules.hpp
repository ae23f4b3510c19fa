// The rules of the three checks of gpuvet.torch, for torch_report.cpp. Each adds its check, and any findings,
// to the ranks that took part.
#pragma once

#include "analysis/cause.hpp"
#include "model/report.hpp"
#include "model/torch_evidence.hpp"

namespace gpuvet::torch {

inline constexpr const char* collectives_check = "torch.collectives";

struct JudgedRank {
  const Rank* seen = nullptr;
  DeviceReport report;

  // "rank 3 (NVIDIA H200 at 0000:4c:00.0 on node7)"
  [[nodiscard]] std::string name() const;
  // It passes until it is given a finding.
  CheckResult& add_check(std::string check, Seconds seconds);
  // To the latest check. `reason` is a few words for its row.
  Finding& add(const Cause& why, std::string reason, std::string message);
};

using JudgedRanks = std::map<std::uint32_t, JudgedRank>;

// "aten.mm.default in blocks.3.up"
std::string name_call(const std::string& name, const std::string& module);

void judge_operators(JudgedRanks& ranks);
// After that, since a rank whose own runs differ has no vote.
void judge_comparison(JudgedRanks& ranks);
void judge_collectives(const Collectives& collectives, JudgedRanks& ranks);
// Last. The links become a case, so that in a history no run on one rank or one host clears the network's
// fault.
void list_links(const Collectives& collectives, JudgedRanks& ranks);

}  // namespace gpuvet::torch
