#include "analysis/link_findings.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/causes.hpp"
#include "analysis/diagnosis_evidence.hpp"
#include "analysis/peer_speed.hpp"
#include "base/text.hpp"

namespace gpuvet {
namespace {

std::string describe_copy(const PeerLink& link) {
  return fmt::format("the copy from device {} to device {} {}", link.from, link.to,
                     link.reason.value_or("failed"));
}

class LinkJudge {
 public:
  explicit LinkJudge(Report& report) : report_(report) {
    for (const PeerLink& link : report.links) {
      if (link.status != Status::skip) tested_.push_back(&link);
    }
    for (DeviceReport& device : report.devices) devices_.emplace(device.info.index, &device);
  }

  void settle_results() {
    for (const Step& step : report_.plan.peer_steps) {
      std::map<std::uint32_t, Links> by_card;
      for (const PeerLink* link : tested_) {
        if (link->check != step.check) continue;
        for (const std::uint32_t card : std::set{link->from, link->to}) by_card[card].push_back(link);
      }
      for (DeviceReport& device : report_.devices) settle_result(device, step, by_card[device.info.index]);
    }
  }

  void blame() {
    Links bad;
    for (const PeerLink* link : tested_) {
      if (link->status == Status::error) {
        fail(link->from, *link, make_finding(cause::api_error, describe_copy(*link)));
      } else if (const auto card = link->status >= Status::fail ? spoiler_of(*link) : std::nullopt) {
        fail(*card, *link,
             make_finding(cause::wrong_data,
                          describe_copy(*link) + ", and this card spoils data with no link involved"));
      } else if (link->status >= Status::fail) {
        bad.push_back(link);
      }
    }
    if (!bad.empty()) blame_for(bad);
  }

 private:
  // A link of a damaged file may name a card that the report lacks.
  DeviceReport& device(std::uint32_t index) { return *devices_.try_emplace(index, &nobody_).first->second; }

  // A check's end was the same for all its cards. This makes it the card's own, until blame() has more to
  // say.
  void settle_result(DeviceReport& card, const Step& step, const Links& own) const {
    auto result = std::ranges::find(card.checks, step.check, &CheckResult::name);
    if (result == card.checks.end()) {
      // Beside other checks, a skip would only be noise.
      if (own.empty() && !report_.plan.steps.empty()) return;
      result = card.checks.insert(
          result, {.name = step.check, .traits = step.traits, .passes = 1, .parameters = step.settings});
      for (const PeerLink* link : own) {
        if (link->from == card.info.index) result->seconds += link->seconds;
      }
    }
    result->metrics.verified_bytes.reset();
    for (const PeerLink* link : own) {
      Metric& verified = result->metrics.verified_bytes;
      if (link->to == card.info.index)
        verified = verified.value_or(0) + static_cast<double>(link->verified_bytes);
    }
    if (result->status > Status::pass || result->passes == 0) return;
    const bool is_proven = std::ranges::any_of(own, &PeerLink::verified_bytes);
    result->status = is_proven ? Status::pass : Status::skip;
    result->reason.reset();
    if (!is_proven)
      result->reason = own.empty() ? "no other card of its driver took part" : "none of its copies ended";
  }

  std::optional<std::uint32_t> spoiler_of(const PeerLink& link) {
    if (link.bad_memory || link.wrong_words == 0) return link.bad_memory;
    for (const std::uint32_t card : {link.to, link.from}) {
      const bool has_bad_memory = std::ranges::any_of(device(card).checks, [](const CheckResult& check) {
        return check.traits.subject == Subject::memory && diagnosis::has_wrong_data(check);
      });
      if (has_bad_memory) return card;
    }
    return std::nullopt;
  }

  void fail(std::uint32_t card, const PeerLink& link, const Finding& finding) {
    for (CheckResult& check : device(card).checks) {
      const Status status = finding.severity == Severity::fail ? Status::fail : Status::error;
      if (check.name != link.check || check.status >= status) continue;
      check.status = status;
      check.reason = describe_copy(link);
      check.finding = finding;
      check.driver_failure = finding.driver_failure;
    }
  }

  void blame_for(const Links& bad) {
    const std::string first = describe_copy(*bad.front());
    if (const std::optional<std::uint32_t> card = common_card(bad)) {
      const Finding finding = make_finding(
          cause::peer_card, fmt::format("its copies with {} other cards failed, and no others did; {}",
                                        count_pairs(bad), first));
      for (const PeerLink* link : bad) fail(*card, *link, finding);
    } else if (count_pairs(bad) >= 3 && 2 * count_pairs(bad) >= count_pairs(tested_)) {
      const Finding finding = make_finding(
          cause::peer_machine,
          fmt::format("copies failed between {} of {} pairs of cards, with no card in common; {}",
                      count_pairs(bad), count_pairs(tested_), first));
      for (const PeerLink* link : bad) fail_both_ends(*link, finding);
    } else {
      const char* alone = count_pairs(tested_) == 1
                              ? "; with only this pair tested, the link cannot be told from one of them"
                              : ", though each card holds data well by itself";
      for (const PeerLink* link : bad)
        fail_both_ends(*link, make_finding(cause::peer_link, describe_copy(*link) + alone));
    }
  }

  void fail_both_ends(const PeerLink& link, const Finding& finding) {
    for (const std::uint32_t card : {link.from, link.to}) fail(card, link, finding);
  }

  Report& report_;
  Links tested_;
  std::map<std::uint32_t, DeviceReport*> devices_;  // by index
  DeviceReport nobody_;
};

}  // namespace

std::size_t count_pairs(const Links& links) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (const PeerLink* link : links) pairs.insert(std::minmax(link->from, link->to));
  return pairs.size();
}

std::optional<std::uint32_t> common_card(const Links& links) {
  if (count_pairs(links) < 2) return std::nullopt;
  for (const std::uint32_t card : {links.front()->from, links.front()->to}) {
    if (std::ranges::all_of(links,
                            [&](const PeerLink* link) { return link->from == card || link->to == card; }))
      return card;
  }
  return std::nullopt;
}

void conclude_links(Report& report) {
  LinkJudge judge(report);
  judge.settle_results();
  judge.blame();
  judge_peer_speed(report);
}

}  // namespace gpuvet
