#include "analysis/peer_speed.hpp"

#include <set>

#include "analysis/causes.hpp"
#include "analysis/verdict.hpp"
#include "base/text.hpp"

namespace gpuvet {
namespace {

// Only a copy that had its link to itself has a latency.
bool was_timed_alone(const PeerLink& link, const Report& report) {
  const auto is_free = [&](std::uint32_t index) {
    const DeviceReport* card = device_at(report, index);
    return card != nullptr && card->health.shared != true;
  };
  return link.status == Status::pass && link.latency_microseconds && link.bytes_per_second > 0 &&
         is_free(link.from) && is_free(link.to);
}

// Without the time that any copy takes to start, so that copies of all sizes give one rate. Nothing for a
// copy that took little longer than that.
std::optional<double> streaming_rate(const PeerLink& link) {
  if (!link.copy_bytes) return link.bytes_per_second;
  const auto bytes = static_cast<double>(*link.copy_bytes);
  const double seconds = bytes / *link.bytes_per_second;
  const double streaming_seconds = seconds - *link.latency_microseconds / 1e6;
  return streaming_seconds > seconds / 4 ? std::optional(bytes / streaming_seconds) : std::nullopt;
}

// What one card's ports can send to the other.
std::optional<double> port_limit(const DeviceReport& card, const DeviceReport& other) {
  if (!card.ports_before) return std::nullopt;
  for (const auto& [end, rate] : card.ports_before->bytes_per_second) {
    if ((end == any_switch || end == other.info.pci) && rate > 0) return rate;
  }
  return std::nullopt;
}

void add_limit(PeerLink& link, const Report& report) {
  const DeviceReport* from = device_at(report, link.from);
  const DeviceReport* to = device_at(report, link.to);
  if (!link.kind || from == nullptr || to == nullptr) return;
  for (const std::optional<double> limit : {port_limit(*from, *to), port_limit(*to, *from)}) {
    if (limit) link.limit_bytes_per_second = std::min(link.limit_bytes_per_second.value_or(*limit), *limit);
  }
}

void warn_of_speed(Report& report, std::uint32_t card, std::string message) {
  device_at(report, card)->findings.push_back(make_finding(cause::peer_slow, std::move(message)));
}

// Only links of a known kind are held against each other, since on PCIe each pair may have another route.
std::map<std::string, Links> timed_links_by_kind(const Report& report) {
  std::map<std::string, Links> by_kind;
  for (const PeerLink& link : report.links) {
    if (link.kind && was_timed_alone(link, report)) by_kind[*link.kind].push_back(&link);
  }
  return by_kind;
}

// Of links of one kind. It is the upper quartile, since one slow card of four makes half of them slow.
double usual_link_rate(const Links& links) {
  std::vector<double> rates =
      transformed(links, [](const PeerLink* link) { return *link->bytes_per_second; });
  std::ranges::sort(rates);
  return rates.at(rates.size() * 3 / 4);
}

bool is_under_others(const PeerLink& link, double usual) {
  return excess_of(Measure::peer, *link.bytes_per_second, {usual, allowance::twin}) > 1;
}

Links slow_of_kind(const Links& links) {
  const double usual = usual_link_rate(links);
  return filtered(links, [&](const PeerLink* link) {
    const std::optional<double> rate = streaming_rate(*link);
    const Reference limit{link->limit_bytes_per_second.value_or(0), allowance::own_limit};
    return is_under_others(*link, usual) || (rate && excess_of(Measure::peer, *rate, limit) > 1);
  });
}

void judge_kind(const Links& links, Report& report) {
  const double usual = usual_link_rate(links);
  const Links slow = slow_of_kind(links);
  const std::optional<std::uint32_t> common = common_card(slow);
  std::map<std::uint32_t, Links> by_card;
  for (const PeerLink* link : slow) by_card[common.value_or(link->from)].push_back(link);
  for (const auto& [card, own] : by_card) {
    const PeerLink* first = own.front();
    const bool is_alone = is_under_others(*first, usual);
    warn_of_speed(report, card,
                  fmt::format("Its copies with {} are slow: from device {} to device {}, {}, where {} {}.",
                              format_count(count_pairs(own), "other card"), first->from, first->to,
                              format_rate(*first->bytes_per_second, "B"),
                              is_alone ? "links of that kind carry" : "the link's own limit is",
                              format_rate(is_alone ? usual : *first->limit_bytes_per_second, "B")));
  }
}

// Bridges and boards with no switch join only some pairs, so a card is named only where three or more others
// of its model are all joined to each other, and no port of its own leads straight to another card.
void find_card_left_out(const Links& links, Report& report) {
  const Links indirect = filtered(links, [](const PeerLink* link) { return !link->kind; });
  if (indirect.empty()) return;
  for (const std::uint32_t card : std::set{indirect.front()->from, indirect.front()->to}) {
    const auto is_its = [&](const PeerLink* link) { return link->from == card || link->to == card; };
    const Ports ports = device_at(report, card)->ports_before.value_or(Ports{});
    const bool has_own_links = ports.up > 0 && !ports.bytes_per_second.contains(any_switch);
    const std::size_t other_pairs = count_pairs(filtered(links, std::not_fn(is_its)));
    if (has_own_links || other_pairs < 3 || !std::ranges::all_of(indirect, is_its)) continue;
    warn_of_speed(
        report, card,
        fmt::format("Its copies with {} took no NVLink or xGMI, as those between all the others did: {}, {}.",
                    format_count(count_pairs(indirect), "other card"), indirect.front()->path,
                    format_rate(*indirect.front()->bytes_per_second, "B")));
  }
}

}  // namespace

// The best rate by any path shows a whole machine that has lost its links. It depends on which cards took
// part, and says nothing of cards whose makers have no such links.
std::vector<PeerRate> peer_rates(const DeviceReport& card, const Report& report) {
  std::map<std::string, double> by_kind;
  double best = 0;
  for (const PeerLink& link : report.links) {
    if (link.from != card.info.index || !was_timed_alone(link, report)) continue;
    const std::optional<double> rate = streaming_rate(link);
    if (!rate) continue;
    best = std::max(best, *rate);
    if (link.kind) by_kind[*link.kind] = std::max(by_kind[*link.kind], *rate);
  }
  std::vector<PeerRate> rates = transformed(by_kind, [](const auto& one) {
    return PeerRate{Measure::peer, one.first, one.second};
  });
  const bool may_have_links = maker_of(card.info) == Maker::nvidia || maker_of(card.info) == Maker::amd;
  if (best > 0 && may_have_links && report.plan.chosen_devices != true)
    rates.push_back({Measure::any_peer, "", best});
  return rates;
}

Links slow_links(const Report& report) {
  Links slow;
  for (const auto& [kind, links] : timed_links_by_kind(report))
    std::ranges::copy(slow_of_kind(links), std::back_inserter(slow));
  return slow;
}

void judge_peer_speed(Report& report) {
  std::map<std::string, Links> by_model;
  for (PeerLink& link : report.links) {
    add_limit(link, report);
    if (!was_timed_alone(link, report)) continue;
    const std::string& model = device_at(report, link.from)->info.name;
    if (model == device_at(report, link.to)->info.name) by_model[model].push_back(&link);
  }
  for (const auto& [kind, links] : timed_links_by_kind(report)) judge_kind(links, report);
  for (const auto& [model, links] : by_model) find_card_left_out(links, report);
}

}  // namespace gpuvet
