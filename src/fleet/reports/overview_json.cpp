#include "fleet/reports/overview_formats.hpp"

#include "fleet/reports/json_lines.hpp"
#include "serialize/saved_overview.hpp"

namespace gpuvet::fleet {
namespace {

SavedCard saved_card(const Card& card) {
  SavedCard saved{card.index,
                  card.model,
                  card.settings,
                  card.conditions,
                  if_known(card.serial),
                  if_known(card.uuid),
                  if_known(card.pci),
                  if_known(card.driver),
                  if_known(card.vbios)};
  for (const Figure& figure : card.figures) saved.figures[figure_name(figure.kind)] = figure.value;
  return saved;
}

json::Tree entry_tree(const Entry& entry) {
  return json::Object{{"state", entry.state},
                      {"action", entry.action},
                      {"host", if_known(entry.host)},
                      {"file", if_known(entry.file)},
                      {"started", if_known(entry.started)},
                      {"findings", entry.findings},
                      {"card", entry.card ? json::Tree(saved_card(*entry.card)) : json::Tree()}};
}

json::Tree group_tree(const Groups::value_type& named) {
  const auto& [key, group] = named;
  json::Object figures;
  for (const auto& [kind, distribution] : group.distributions) {
    figures.push_back({figure_name(kind), json::Object{{"cards", distribution.cards},
                                                       {"median", distribution.median},
                                                       {"spread", distribution.spread}}});
  }
  return json::Object{{"model", key.first},       {"settings", key.second},   {"cards", group.cards},
                      {"drivers", group.drivers}, {"vbioses", group.vbioses}, {"figures", figures}};
}

}  // namespace

std::string overview_json(const Overview& overview, const output::Style& /*style*/) {
  JsonLines text(
      {{"fleet_schema", overview_schema}, {"verdict", overview.verdict}, {"notes", overview.notes}});
  text.add_list("groups", overview.groups, group_tree);
  text.add_list("entries", overview.entries, entry_tree);
  return text.finish();
}

std::optional<std::vector<Entry>> cards_from_json(std::string_view text) {
  const std::optional<std::vector<SavedEntry>> entries = parse_saved_overview(text);
  if (!entries) return std::nullopt;
  return transformed(*entries, [](const SavedEntry& entry) {
    const SavedCard& saved = entry.card.value();
    Card card{.index = saved.index,
              .model = saved.model,
              .settings = saved.settings,
              .uuid = saved.uuid.value_or(""),
              .pci = saved.pci.value_or(""),
              .conditions = saved.conditions,
              .serial = saved.serial.value_or("")};
    for (const auto& [name, value] : saved.figures) {
      if (const std::optional<FigureKind> kind = figure_named(name)) card.figures.push_back({*kind, value});
    }
    return Entry{.host = entry.host.value_or(""), .file = entry.file.value_or(""), .card = std::move(card)};
  });
}

}  // namespace gpuvet::fleet
