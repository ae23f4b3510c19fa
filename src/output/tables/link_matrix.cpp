#include "output/tables/tables.hpp"

#include <fmt/format.h>

#include <set>
#include <span>

#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuvet::output {
namespace {

using Figure = std::optional<double> PeerLink::*;

// `link` is null where there is none. `largest` is the matrix's largest figure.
Cell link_cell(const PeerLink* link, Figure figure, double unit, double largest) {
  if (link != nullptr && link->status != Status::pass) return {name_of(link->status), "bad"};
  if (link == nullptr || !(link->*figure)) return "-";
  const double value = *(link->*figure) / unit;
  Cell cell = fmt::format("{:.{}f}", value, value < 100 ? 1 : 0);
  cell.shade = std::clamp(*(link->*figure) / largest, 0.0, 1.0);
  return cell;
}

Table matrix_of(const Report& report, const std::string& check, const char* what, Figure figure,
                double unit) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, const PeerLink*> links;
  double largest = 1e-9;
  for (const PeerLink& link : report.links) {
    if (link.check != check) continue;
    links[{link.from, link.to}] = &link;
    if (link.status == Status::pass) largest = std::max(largest, (link.*figure).value_or(0));
  }
  constexpr std::size_t most_cards = 128;
  const auto cards = std::span(report.devices).first(std::min(report.devices.size(), most_cards));
  Table matrix{fmt::format("{}: {}", check, what), "l" + std::string(cards.size(), 'r'), {""}};
  for (const DeviceReport& from : cards) {
    matrix.heading.emplace_back(fmt::format("to {}", from.info.index));
    Row& row = matrix.rows.emplace_back(Row{fmt::format("from {}", from.info.index)});
    for (const DeviceReport& to : cards)
      row.push_back(&from == &to ? Cell()
                                 : link_cell(links[{from.info.index, to.info.index}], figure, unit, largest));
  }
  return matrix;
}

}  // namespace

// Only a check that takes the pairs one by one measures latency.
std::vector<Table> link_matrices(const Report& report, bool all) {
  std::vector<Table> matrices;
  for (const Step& step : report.plan.peer_steps) {
    const auto links = filtered(report.links, [&](const PeerLink& link) { return link.check == step.check; });
    const auto add = [&](const char* what, Figure figure, double unit) {
      matrices.push_back(matrix_of(report, step.check, what, figure, unit));
    };
    const auto is_wanted = [&](const PeerLink& link) {
      return all || matrices.empty() || link.status != Status::pass;
    };
    if (std::ranges::any_of(links,
                            [](const PeerLink& link) { return link.latency_microseconds.has_value(); })) {
      add("GB/s one way", &PeerLink::bytes_per_second, 1e9);
      if (all) add("GB/s each way, with both busy", &PeerLink::both_ways_bytes_per_second, 1e9);
      add("latency in microseconds", &PeerLink::latency_microseconds, 1);
    } else if (std::ranges::any_of(links, is_wanted)) {
      add("GB/s", &PeerLink::bytes_per_second, 1e9);
    }
  }
  return matrices;
}

std::string describe_paths(const Report& report) {
  std::map<std::string, std::set<std::pair<std::uint32_t, std::uint32_t>>> pairs;
  for (const PeerLink& link : report.links) {
    if (!link.path.empty()) pairs[link.path].insert(std::minmax(link.from, link.to));
  }
  const std::vector<std::string> parts = transformed(pairs, [](const auto& path) {
    return fmt::format("{} ({})", path.first, format_count(path.second.size(), "pair"));
  });
  return join(parts, "; ") + ". gpuvet's makers have not run these checks between real cards.";
}

}  // namespace gpuvet::output
