// torch.collectives: all ranks exchanged known data, first together and then in changing pairs.
#include <fmt/format.h>

#include <set>

#include "analysis/causes.hpp"
#include "analysis/rates.hpp"
#include "analysis/torch_rules.hpp"
#include "base/text.hpp"

namespace gpuvet::torch {
namespace {

using Exchanges = std::vector<const Exchange*>;
using PairsByRank = std::map<std::uint32_t, Exchanges>;

bool is_right(const Exchange* exchange) { return exchange->ending == Ending::right; }

std::uint32_t partner_in(const Exchange* pair, std::uint32_t rank) {
  return pair->ranks.at(0) == rank ? pair->ranks.at(1) : pair->ranks.at(0);
}

std::string describe_ending(const Exchange& exchange) {
  if (exchange.ending == Ending::wrong)
    return fmt::format("had {} ({})", format_count(exchange.wrong_words, "wrong word"), exchange.detail);
  return fmt::format("{} ({})", exchange.ending == Ending::hung ? "hung" : "ended with an error",
                     exchange.detail);
}

// Bus bandwidth, as nccl-tests defines it: what each rank's link must carry, by the time. An all-reduce makes
// two passes over the data.
double bus_rate(const Exchange& exchange, double passes, Seconds time) {
  const auto ranks = static_cast<double>(exchange.ranks.size());
  return passes * static_cast<double>(exchange.bytes) * (ranks - 1) / ranks / std::max(time.count(), 1e-9);
}

double overall_rate(const Exchange* exchange) {
  return bus_rate(*exchange, 4, exchange->all_reduce + exchange->all_gather + exchange->all_to_all);
}

void give_rates(const Exchange& whole, CheckResult& check) {
  if (whole.ranks.size() == 1) return check.notes.push_back("There is only one rank, so no link was tested.");
  const double all_reduce = bus_rate(whole, 2, whole.all_reduce);
  const double all_gather = bus_rate(whole, 1, whole.all_gather);
  const double all_to_all = bus_rate(whole, 1, whole.all_to_all);
  check.metrics.listed = {{"all_reduce_bus_bytes_per_second", all_reduce},
                          {"all_gather_bus_bytes_per_second", all_gather},
                          {"all_to_all_bus_bytes_per_second", all_to_all}};
  check.notes.push_back(
      fmt::format("Bus bandwidth of {} ranks at {}: all-reduce {}, all-gather {}, all-to-all {}.",
                  whole.ranks.size(), format_size(whole.bytes), format_rate(all_reduce, "B"),
                  format_rate(all_gather, "B"), format_rate(all_to_all, "B")));
}

// It went wrong with two partners, each of whom did well with somebody else. Returns whether it did.
bool blame_link(JudgedRank& rank, const PairsByRank& pairs) {
  const std::uint32_t number = rank.seen->rank;
  const Exchanges own = filtered(pairs.at(number), [&](const Exchange* pair) {
    return !is_right(pair) && std::ranges::any_of(pairs.at(partner_in(pair, number)), is_right);
  });
  std::vector<std::string> partners;
  for (const Exchange* pair : own) add_once(partners, std::to_string(partner_in(pair, number)));
  if (partners.size() < 2) return false;
  const Exchange& worst = *std::ranges::max(own, {}, &Exchange::ending);
  rank.add(worst.ending == Ending::error ? cause::collectives_failed : cause::rank_link,
           "its exchanges " + describe_ending(worst),
           fmt::format("The exchanges of {} went wrong with ranks {}, which did well with others. One {}.",
                       rank.name(), name_few(partners, 4), describe_ending(worst)));
  rank.report.checks.back().tally.words = sum_of(own, &Exchange::wrong_words);
  return true;
}

// Even its best pair is far slower than the usual pair without it.
void judge_rate(JudgedRank& rank, const Exchanges& own, const Exchanges& all, const JudgedRanks& ranks) {
  if (own.size() < 2) return;
  const std::uint32_t number = rank.seen->rank;
  const Exchange* best = std::ranges::max(own, {}, overall_rate);
  rank.report.checks.back().metrics.listed["pair_bus_bytes_per_second"] = overall_rate(best);
  const Exchanges others =
      filtered(all, [&](const Exchange* pair) { return !contains(pair->ranks, number); });
  if (others.empty()) return;
  const double usual = median_of(transformed(others, overall_rate));
  const bool is_fabric = rank.seen->card.kind == DeviceKind::gpu &&
                         ranks.at(partner_in(best, number)).seen->host != rank.seen->host;
  if (excess_of(is_fabric ? Measure::peer : Measure::any_peer, overall_rate(best),
                {usual, allowance::other_ranks}) <= 1)
    return;
  rank.add(cause::rank_slow, "",
           fmt::format("With any partner, {} reached at most {}, where other pairs reach {}.", rank.name(),
                       format_rate(overall_rate(best), "B"), format_rate(usual, "B")));
}

// No one rank is to blame for it. Wrong data between two fails both, since it lies with one of them.
void share_blame(JudgedRank& rank, const Exchange& exchange) {
  const bool is_pair = exchange.ranks.size() == 2;
  const std::string who =
      is_pair ? fmt::format("{} and rank {}", rank.name(), partner_in(&exchange, rank.seen->rank))
              : "all " + format_count(exchange.ranks.size(), "rank");
  rank.add(is_pair && exchange.ending == Ending::wrong ? cause::pair_link : cause::collectives_failed,
           "an exchange " + describe_ending(exchange),
           fmt::format("The exchange of {} {}. The other rounds single out no rank.", who,
                       describe_ending(exchange)));
  rank.report.checks.back().tally.words = is_pair ? exchange.wrong_words : 0;
}

}  // namespace

void list_links(const Collectives& collectives, JudgedRanks& ranks) {
  const std::vector<std::uint32_t>& numbers = collectives.whole.ranks;
  if (numbers.size() < 2) return;
  const auto hosts = transformed(numbers, [&](std::uint32_t number) { return ranks.at(number).seen->host; });
  const bool spans_hosts = std::ranges::adjacent_find(hosts, std::not_equal_to()) != hosts.end();
  for (const std::uint32_t number : numbers) {
    CheckResult* check = find_by(ranks.at(number).report.checks, &CheckResult::name, collectives_check);
    if (check != nullptr) check->cases = {{spans_hosts ? "between hosts" : "within a host", check->status}};
  }
}

void judge_collectives(const Collectives& collectives, JudgedRanks& ranks) {
  const Exchange& whole = collectives.whole;
  PairsByRank pairs;
  std::set<std::uint32_t> culprits;
  std::vector<std::uint32_t> answering;
  for (const std::uint32_t number : whole.ranks) {
    pairs[number] = {};
    if (ranks.at(number).seen->silent_in == collectives_check) {
      culprits.insert(number);
    } else {
      answering.push_back(number);
    }
  }
  Exchanges right;
  for (const Exchange& pair : collectives.pairs) {
    for (const std::uint32_t number : pair.ranks) pairs.at(number).push_back(&pair);
    if (is_right(&pair)) right.push_back(&pair);
  }
  for (const std::uint32_t number : answering) {
    JudgedRank& rank = ranks.at(number);
    CheckResult& check = rank.add_check(collectives_check, collectives.seconds);
    if (is_right(&whole)) give_rates(whole, check);
    if (blame_link(rank, pairs)) culprits.insert(number);
    judge_rate(rank, filtered(pairs.at(number), is_right), right, ranks);
  }

  // A rank that is silent explains a hang, but no wrong data.
  const bool has_spoiler = std::ranges::any_of(
      collectives.pairs, [](const Exchange& pair) { return pair.ending == Ending::wrong; });
  const bool is_whole_explained = has_spoiler || (whole.ending != Ending::wrong && !culprits.empty());
  for (const std::uint32_t number : answering) {
    if (culprits.contains(number)) continue;
    const Exchanges& own = pairs.at(number);
    Exchanges open = filtered(own, [&](const Exchange* pair) {
      return !is_right(pair) && !culprits.contains(partner_in(pair, number));
    });
    const bool has_proof = std::ranges::any_of(own, is_right);
    if (!is_right(&whole) && !(is_whole_explained && has_proof)) open.push_back(&whole);
    if (!open.empty()) share_blame(ranks.at(number), *std::ranges::max(open, {}, &Exchange::ending));
  }
}

}  // namespace gpuvet::torch
