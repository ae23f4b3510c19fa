// torch.verify: each operator of a step ran twice on one card.
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/causes.hpp"
#include "analysis/torch_rules.hpp"
#include "base/text.hpp"

namespace gpuvet::torch {
namespace {

using Differences = std::vector<Difference>;

bool is_wrong(const Difference& difference) { return difference.settled == Settled::wrong; }

// Cards do not fail together, so an operator that is wrong on most of them has a fault of its own.
std::set<std::string> wrong_on_most_ranks(const JudgedRanks& ranks) {
  std::map<std::string, std::set<std::uint32_t>> wrong_on;
  std::size_t verified = 0;
  for (const auto& [number, rank] : ranks) {
    if (!rank.seen->verification) continue;
    ++verified;
    for (const Difference& one : filtered(rank.seen->verification->differences, is_wrong))
      wrong_on[one.name].insert(number);
  }
  std::set<std::string> names;
  for (const auto& [name, numbers] : wrong_on) {
    if (numbers.size() > 1 && 2 * numbers.size() > verified) names.insert(name);
  }
  return names;
}

// Each operator is a case, so that only a later run of the same operator clears its failure in a history.
void list_operators(const Verification& seen, CheckResult& check) {
  const Seconds whole = std::max(sum_of(seen.operators, &OperatorTally::seconds), Seconds(1e-9));
  std::vector<OperatorTally> tallies = seen.operators;
  std::ranges::stable_sort(tallies, std::greater(), &OperatorTally::seconds);
  OperatorTally verified;
  std::vector<std::string> left_out;
  for (const OperatorTally& tally : tallies) {
    if (tally.left_out) {
      const std::string why = fmt::format("{:.1f}%, {}", 100 * (tally.seconds / whole), *tally.left_out);
      left_out.push_back(fmt::format("{} ({})", tally.name, why));
      check.cases.push_back({left_out.back(), Status::skip, tally.left_out});
      continue;
    }
    verified.calls += tally.calls;
    verified.seconds += tally.seconds;
    check.cases.push_back({tally.name});
  }
  const std::uint64_t calls = sum_of(tallies, &OperatorTally::calls);
  check.metrics.listed = {{"calls", static_cast<double>(calls)},
                          {"verified_calls", static_cast<double>(verified.calls)},
                          {"verified_share", verified.seconds / whole}};
  if (calls > 0) {
    check.notes.push_back(fmt::format("Verified {}, which took {:.0f}% of the time of those seen.",
                                      format_count(verified.calls, "operator call"),
                                      std::floor(100 * (verified.seconds / whole) + 1e-9)));
  }
  if (!left_out.empty()) check.notes.push_back(fmt::format("Not verified: {}.", name_few(left_out, 6)));
  check.notes.insert(check.notes.end(), seen.notes.begin(), seen.notes.end());
}

void blame_card(JudgedRank& rank, const Differences& wrong) {
  CheckResult& check = rank.report.checks.back();
  std::vector<std::string> names;
  for (const Difference& one : wrong) add_once(names, one.name);
  std::erase_if(check.cases, [&](const CaseResult& one) { return contains(names, one.name); });
  for (const std::string& name : names) check.cases.push_back({name, Status::fail, "a wrong result"});
  check.tally.words = sum_of(wrong, &Difference::wrong_elements);

  const Difference& first = wrong.front();
  const bool is_sure = sum_of(filtered(wrong, &Difference::repeatable), &Difference::wrong_runs) > 1;
  const Cause& why = is_sure ? cause::operator_wrong : cause::operator_wrong_once;
  std::string message =
      fmt::format("{} On {}, {} was wrong in {} of {} runs{}, in {}: {}.", why.nature.conclusion, rank.name(),
                  name_call(first.name, first.module), first.wrong_runs, first.runs,
                  first.in_job ? ", the job's own among them" : "",
                  format_count(first.wrong_elements, "element"), first.elements);
  if (wrong.size() > 1) message += fmt::format(" Later calls were wrong too: {}.", name_few(names, 4));
  if (!first.repeatable) message += " A race in that operator's kernel would look the same.";
  if (first.script) message += fmt::format(" {} repeats the call.", *first.script);
  Finding& finding = rank.add(why, "wrong results of " + name_few(names, 2), message);
  if (first.script) finding.command = shell_line({"python", *first.script});
}

void judge_differences(JudgedRank& rank, const std::set<std::string>& suspects) {
  const Differences& all = rank.seen->verification.value().differences;
  const auto is_suspect = [&](const Difference& one) { return is_wrong(one) && suspects.contains(one.name); };
  const auto tell = [&](const Difference* one, const Cause& why, std::string_view how) {
    if (one == nullptr) return;
    rank.add(
        why, "runs of " + one->name + " differ",
        fmt::format("On {}, runs of {} differed{}.", rank.name(), name_call(one->name, one->module), how));
  };
  const Differences wrong =
      filtered(all, [&](const Difference& one) { return is_wrong(one) && !is_suspect(one); });
  if (!wrong.empty()) blame_card(rank, wrong);
  tell(find_where(all, is_suspect), cause::operator_suspect, ", as they did on most other cards");
  tell(find_by(all, &Difference::settled, Settled::unfinished), cause::operator_suspect,
       ", and the runs that would say why lacked memory or raised an error");
  tell(find_by(all, &Difference::settled, Settled::varied_once), cause::operator_varied,
       " once, by no more than rounding");
}

}  // namespace

void judge_operators(JudgedRanks& ranks) {
  const std::set<std::string> suspects = wrong_on_most_ranks(ranks);
  for (auto& [number, rank] : ranks) {
    if (!rank.seen->verification) continue;
    CheckResult& check = rank.add_check("torch.verify", rank.seen->verification->seconds);
    list_operators(*rank.seen->verification, check);
    judge_differences(rank, suspects);
    if (check.status != Status::pass || contains(check.cases, Status::pass, &CaseResult::status)) continue;
    rank.add(cause::no_operator_verified, "no operator was verified",
             fmt::format("No operator was verified on {}.{}", rank.name(),
                         check.cases.empty() ? "" : " Left out: " + check.cases.front().name + "."));
  }
}

}  // namespace gpuvet::torch
