#include "analysis/link_findings.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/causes.hpp"
#include "analysis/diagnosis_evidence.hpp"
#include "analysis/health_findings.hpp"
#include "analysis/rates.hpp"
#include "base/text.hpp"

namespace gpuvet {
namespace {

using Links = std::vector<const PeerLink*>;

bool touches(const PeerLink& link, std::uint32_t card) { return link.from == card || link.to == card; }

std::size_t count_pairs(const Links& links) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (const PeerLink* link : links) pairs.insert(std::minmax(link->from, link->to));
  return pairs.size();
}

// The card that is at one end of them all, if they are those of several pairs.
std::optional<std::uint32_t> common_card(const Links& links) {
  if (count_pairs(links) < 2) return std::nullopt;
  for (const std::uint32_t card : {links.front()->from, links.front()->to}) {
    if (std::ranges::all_of(links, [&](const PeerLink* link) { return touches(*link, card); })) return card;
  }
  return std::nullopt;
}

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

  // Only links of a known kind are compared, since on PCIe each pair may have another route.
  void find_slow_links() {
    std::map<std::string, Links> by_kind;
    for (const PeerLink* link : tested_) {
      const bool shared = device(link->from).health.shared == true || device(link->to).health.shared == true;
      if (link->kind && link->latency_microseconds && link->status == Status::pass && !shared)
        by_kind[*link->kind].push_back(link);
    }
    for (const auto& [kind, links] : by_kind) {
      // The upper quartile, since one slow card of four makes half the links slow.
      std::vector<double> rates =
          transformed(links, [](const PeerLink* link) { return link->bytes_per_second.value_or(0); });
      std::ranges::sort(rates);
      const double usual = rates.at(rates.size() * 3 / 4);
      const auto is_slow = [&](const PeerLink* link) {
        return excess_of(Measure::link, link->bytes_per_second.value_or(0), {usual, allowance::twin}) > 1;
      };
      warn_of_slow(filtered(links, is_slow), usual);
    }
  }

  void judge_ports(DeviceReport& card) {
    if (!card.ports_before) return;
    const Ports& before = *card.ports_before;
    const Ports after = card.ports_after.value_or(before);
    const std::uint32_t usual = usual_ports(card);
    if (after.up < std::max(before.up, usual)) {
      const auto numbers = transformed(after.down, [](std::uint32_t port) { return std::to_string(port); });
      warn(card, cause::port_down,
           fmt::format(
               "{} of its {} ports are up, {} {}.{}", after.up, after.kind,
               after.up < before.up ? "and before the copies there were" : "where the other cards have",
               std::max(before.up, usual), numbers.empty() ? "" : " Down: " + join(numbers, ", ") + "."));
    }
    std::vector<std::string> rises;
    for (const auto& [port, total] : after.errors) {
      const auto first = before.errors.find(port);
      if (first != before.errors.end() && total > first->second)
        rises.push_back(fmt::format("{} on {}", total - first->second, port));
    }
    if (!rises.empty()) {
      warn(card, cause::port_errors,
           fmt::format("It counted {} errors during the copies: {}.", after.kind, join(rises, ", ")));
    }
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

  void warn(DeviceReport& card, const Cause& why, std::string message) const {
    card.findings.push_back(make_finding(why, std::move(message)));
    if (report_.plan.strict) make_failure(card.findings.back());
  }

  void warn_of_slow(const Links& slow, double usual) {
    const auto describe = [&](const PeerLink& link) {
      return fmt::format("from device {} to device {}, {}, where links of its kind carry {}", link.from,
                         link.to, format_rate(link.bytes_per_second.value_or(0), "B"),
                         format_rate(usual, "B"));
    };
    if (const std::optional<std::uint32_t> card = common_card(slow)) {
      return warn(device(*card), cause::peer_slow,
                  fmt::format("Its links with {} other cards are slow: {}.", count_pairs(slow),
                              describe(*slow.front())));
    }
    for (const PeerLink* link : slow) {
      warn(device(link->from), cause::peer_slow, fmt::format("A link is slow: {}.", describe(*link)));
    }
  }

  // What most other cards of its model have up. A card may have no bridge, where only two others do.
  [[nodiscard]] std::uint32_t usual_ports(const DeviceReport& card) const {
    std::vector<double> others;
    for (const DeviceReport& other : report_.devices) {
      if (&other != &card && other.ports_before && other.info.name == card.info.name)
        others.push_back(other.ports_before->up);
    }
    const bool has_none = card.ports_before.value_or(Ports{}).up == 0;
    if (others.empty() || (has_none && (others.size() < 3 || std::ranges::min(others) == 0))) return 0;
    std::ranges::sort(others);
    return static_cast<std::uint32_t>(others[(others.size() - 1) / 2]);
  }

  Report& report_;
  Links tested_;
  std::map<std::uint32_t, DeviceReport*> devices_;  // by index
  DeviceReport nobody_;
};

}  // namespace

void conclude_links(Report& report) {
  LinkJudge judge(report);
  judge.settle_results();
  judge.blame();
  judge.find_slow_links();
  for (DeviceReport& device : report.devices) judge.judge_ports(device);
}

}  // namespace gpuvet
