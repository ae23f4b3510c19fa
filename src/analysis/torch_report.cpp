#include "analysis/torch_report.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "analysis/fold.hpp"
#include "analysis/torch_rules.hpp"
#include "analysis/verdict.hpp"
#include "base/text.hpp"

namespace gpuvet::torch {
namespace {

// Where most ranks are silent, the timeout or the step is the likelier cause.
void judge_silence(JudgedRanks& ranks) {
  const std::size_t silent =
      sum_of(ranks, [](const auto& one) { return one.second.seen->silent_in ? 1U : 0U; });
  const bool is_exception = 2 * silent <= ranks.size();
  for (auto& [number, rank] : ranks) {
    const Rank& seen = *rank.seen;
    if (seen.silent_in) {
      rank.add_check(*seen.silent_in, Seconds(0));
      rank.add(is_exception ? cause::rank_hung : cause::rank_missing, "no answer",
               fmt::format("No answer came from {} during {}.", rank.name(), *seen.silent_in));
      if (is_exception) rank.report.checks.back().status = Status::hung;
    } else if (seen.error) {
      rank.add_check("torch.ranks", Seconds(0));
      rank.add(cause::rank_missing, "the step raised an error",
               fmt::format("The step of {} raised {}.", rank.name(), *seen.error));
    }
  }
}

}  // namespace

std::string JudgedRank::name() const {
  const DeviceInfo& card = seen->card;
  return fmt::format("rank {} ({}{} on {})", seen->rank, card.name, card.pci ? " at " + *card.pci : "",
                     seen->host);
}

CheckResult& JudgedRank::add_check(std::string check, Seconds seconds) {
  return report.checks.emplace_back(
      CheckResult{.name = std::move(check), .status = Status::pass, .seconds = seconds, .passes = 1});
}

Finding& JudgedRank::add(const Cause& why, std::string reason, std::string message) {
  CheckResult& check = report.checks.back();
  const Status status = why.severity == Severity::fail ? Status::fail : Status::error;
  if (why.severity != Severity::warning && status > check.status) {
    check.status = status;
    check.reason = std::move(reason);
    check.first_bad_pass = 0;
  }
  return report.findings.emplace_back(make_finding(why, std::move(message)));
}

std::string name_call(const std::string& name, const std::string& module) {
  return module.empty() ? name : fmt::format("{} in {}", name, module);
}

Report make_report(const Evidence& evidence, const event::RunStarted& start) {
  // One process may use several cards, which then have one rank.
  JudgedRanks ranks;
  for (const Rank& rank : evidence.ranks) ranks[rank.card.index] = {&rank, {.info = rank.card}};
  if (evidence.collectives) judge_collectives(*evidence.collectives, ranks);
  judge_operators(ranks);
  judge_comparison(ranks);
  judge_silence(ranks);
  if (evidence.collectives) list_links(*evidence.collectives, ranks);

  Report report;
  fold(report, {.time = evidence.seconds, .body = start});
  report.plan.is_torch = true;
  report.plan.chosen_devices = true;
  if (!evidence.absent.empty()) {
    const auto numbers =
        transformed(evidence.absent, [](std::uint32_t rank) { return std::to_string(rank); });
    add_finding(report.findings, cause::rank_missing,
                "The check began without rank {}, which did not join in time.", name_few(numbers, 8));
  }
  std::vector<std::string> elsewhere;
  for (auto& [number, rank] : ranks) {
    DeviceReport& device = rank.report;
    if (device.checks.empty()) add_finding(device.findings, cause::no_operator_verified, "No check ran.");
    device.memory.total_bytes = device.info.memory_bytes;
    give_verdict(device, report.plan.policy);
    if (evidence.host ? rank.seen->host == *evidence.host : !device.findings.empty()) {
      report.devices.push_back(device);
    } else if (device.verdict == Verdict::fail) {
      elsewhere.push_back(rank.name());
    }
  }
  if (!elsewhere.empty())
    report.notes.push_back(fmt::format("On other hosts, {} failed.", name_few(elsewhere, 4)));
  if (evidence.host && report.devices.empty())
    add_finding(report.findings, cause::no_device, "No rank is on this host.");
  report.verdict = verdict_of(report.findings);
  for (const DeviceReport& device : report.devices) report.verdict = std::max(report.verdict, device.verdict);
  return report;
}

}  // namespace gpuvet::torch
