// torch.ranks: every rank ran the same step, and has a digest of its results.
#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "analysis/torch_rules.hpp"

namespace gpuvet::torch {
namespace {

using Peers = std::vector<JudgedRank*>;

const Comparison& comparison_of(const JudgedRank* rank) { return rank->seen->comparison.value(); }

bool fails_by_itself(const JudgedRank* rank) {
  return contains(rank->report.findings, cause::operator_wrong.code, &Finding::code);
}

std::string describe_departure(const Departure& departure) {
  const std::string call =
      fmt::format("call {}, {}", departure.call + 1, name_call(departure.name, departure.module));
  if (departure.what == Departing::sequence)
    return fmt::format("at {}, where the steps run other operators", call);
  if (departure.what == Departing::inputs) return fmt::format("at {}, whose inputs already differ", call);
  return fmt::format("at {}, which gave another result for the same inputs", call);
}

// Other weights or data are no fault of a card. Nor are the other bits of a kernel that tunes itself.
void judge_outvoted(JudgedRank& rank, std::size_t agreeing) {
  const Departure departure = comparison_of(&rank).departure.value_or(Departure{});
  const bool is_in_result = departure.what == Departing::result;
  const bool is_card = is_in_result && (departure.repeatable || fails_by_itself(&rank));
  Finding& finding =
      rank.add(is_card ? cause::rank_differs : cause::ranks_differ, "it departs at " + departure.name,
               fmt::format("The step of {} departs from that of {} {}.", rank.name(),
                           format_count(agreeing, "other rank"), describe_departure(departure)));
  if (is_card) rank.report.checks.back().cases = {{departure.name, Status::fail, "another result"}};
  if (is_in_result && !is_card) finding.next_step = cause::operator_varied.next_step;
}

void judge_tie(const Peers& voters) {
  JudgedRank* const* other =
      find_where(voters, [](const JudgedRank* one) { return comparison_of(one).departure.has_value(); });
  const std::string where = other == nullptr
                                ? ""
                                : fmt::format(" The step of {} departs {}.", (*other)->name(),
                                              describe_departure(comparison_of(*other).departure.value()));
  for (JudgedRank* rank : voters) {
    rank->add(cause::ranks_differ, "there is no majority",
              fmt::format("The {} ranks differ, with no majority, and each repeats its own results.{}",
                          voters.size(), where));
  }
}

void judge_peers(const Peers& peers) {
  for (JudgedRank* rank : peers) {
    const Comparison& seen = comparison_of(rank);
    CheckResult& check = rank->add_check("torch.ranks", seen.seconds);
    if (peers.size() == 1) {
      rank->add(cause::no_operator_verified, "there is no rank to compare it with",
                fmt::format("No other rank with the card and software of {} ran the step.", rank->name()))
          .next_step = "Compare several ranks of one kind, or use verify(), which needs only one.";
    } else if (seen.compared_calls == 0) {
      rank->add(cause::no_operator_verified, "no operator was compared",
                fmt::format("No operator was compared on {}.", rank->name()));
    } else {
      check.cases = transformed(seen.operators, [](const std::string& name) { return CaseResult{name}; });
      check.notes.push_back(fmt::format(
          "Compared {} between {} ranks.{}", format_count(seen.compared_calls, "operator call"), peers.size(),
          seen.compared_calls < seen.calls ? fmt::format(" The other {} follow one that is not repeatable.",
                                                         seen.calls - seen.compared_calls)
                                           : ""));
    }
  }
  const Peers voters = filtered(peers, std::not_fn(fails_by_itself));
  if (voters.empty()) return;
  const auto digest_at = [&](std::size_t place) { return comparison_of(voters[place]).digest; };
  const std::string usual = digest_at(majority_among(voters.size(), digest_at));
  const auto is_usual = [&](const JudgedRank* rank) { return comparison_of(rank).digest == usual; };
  const std::size_t agreeing = filtered(voters, is_usual).size();
  if (2 * agreeing <= voters.size()) return judge_tie(voters);
  for (JudgedRank* rank : filtered(peers, std::not_fn(is_usual))) judge_outvoted(*rank, agreeing);
}

}  // namespace

void judge_comparison(JudgedRanks& ranks) {
  std::map<std::string, Peers> by_kind;
  for (auto& [number, rank] : ranks) {
    if (rank.seen->comparison) by_kind[rank.seen->comparison->kind].push_back(&rank);
  }
  for (const auto& [kind, peers] : by_kind) judge_peers(peers);
}

}  // namespace gpuvet::torch
