#include "output/tables/link_matrix.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuvet::output {
namespace {

using Figure = std::function<std::optional<double>(const PeerLink&)>;

LinkMatrix matrix_of(const Report& report, const std::string& check, std::string title,
                     const Figure& figure) {
  LinkMatrix matrix{std::move(title)};
  std::map<std::pair<std::uint32_t, std::uint32_t>, const PeerLink*> links;
  double largest = 1e-9;
  for (const PeerLink& link : report.links) {
    if (link.check != check) continue;
    links[{link.from, link.to}] = &link;
    if (link.status == Status::pass) largest = std::max(largest, figure(link).value_or(0));
  }
  constexpr std::size_t most_cards = 128;
  for (const DeviceReport& device : report.devices) {
    if (matrix.cards.size() < most_cards) matrix.cards.push_back(device.info.index);
  }
  const auto cell = [&](std::uint32_t from, std::uint32_t to) -> LinkMatrix::Cell {
    const auto found = links.find({from, to});
    if (found == links.end()) return {from == to ? "" : "-"};
    if (found->second->status != Status::pass) return {std::string(name_of(found->second->status)), true};
    const std::optional<double> value = figure(*found->second);
    if (!value) return {"-"};
    return {fmt::format("{:.{}f}", *value, *value < 100 ? 1 : 0), false, *value / largest};
  };
  for (const std::uint32_t from : matrix.cards) {
    matrix.rows.push_back(transformed(matrix.cards, [&](std::uint32_t to) { return cell(from, to); }));
  }
  return matrix;
}

Figure in_gigabytes(std::optional<double> PeerLink::*rate) {
  return
      [rate](const PeerLink& link) { return link.*rate ? std::optional(*(link.*rate) / 1e9) : std::nullopt; };
}

}  // namespace

// Only a check that takes the pairs one by one measures latency.
std::vector<LinkMatrix> link_matrices(const Report& report, bool all) {
  std::vector<LinkMatrix> matrices;
  for (const Step& step : report.plan.peer_steps) {
    const auto has = [&](const std::function<bool(const PeerLink&)>& wanted) {
      return std::ranges::any_of(
          report.links, [&](const PeerLink& link) { return link.check == step.check && wanted(link); });
    };
    const auto add = [&](const char* what, const Figure& figure) {
      matrices.push_back(matrix_of(report, step.check, fmt::format("{}: {}", step.check, what), figure));
    };
    if (has([](const PeerLink& link) { return link.latency_microseconds.has_value(); })) {
      add("GB/s one way", in_gigabytes(&PeerLink::bytes_per_second));
      if (all) add("GB/s each way, with both busy", in_gigabytes(&PeerLink::both_ways_bytes_per_second));
      add("latency in microseconds", &PeerLink::latency_microseconds);
    } else if (has([&](const PeerLink& link) {
                 return all || matrices.empty() || link.status != Status::pass;
               })) {
      add("GB/s", in_gigabytes(&PeerLink::bytes_per_second));
    }
  }
  return matrices;
}

std::string describe_paths(const Report& report) {
  std::map<std::string, std::set<std::pair<std::uint32_t, std::uint32_t>>> pairs;
  for (const PeerLink& link : report.links) {
    if (!link.path.empty()) pairs[link.path].insert(std::minmax(link.from, link.to));
  }
  std::vector<std::string> parts;
  parts.reserve(pairs.size());
  for (const auto& [path, taken] : pairs)
    parts.push_back(fmt::format("{} ({})", path, format_count(taken.size(), "pair")));
  return join(parts, "; ") + ". gpuvet's makers have not run these checks between real cards.";
}

}  // namespace gpuvet::output
