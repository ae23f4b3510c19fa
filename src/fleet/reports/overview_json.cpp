#include "fleet/reports/overview_formats.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "serialize/json_document.hpp"

namespace gpuvet::fleet {
namespace {

using Tree = nlohmann::ordered_json;

Tree or_null(const std::string& text) { return text.empty() ? Tree() : Tree(text); }

Tree or_null(std::optional<Action> action) { return action ? Tree(name_of(*action)) : Tree(); }

// File names need not be UTF-8.
std::string one_line(const Tree& tree) { return tree.dump(-1, ' ', false, Tree::error_handler_t::replace); }

Tree tree_of(const Card& card) {
  Tree tree;
  tree["index"] = card.index;
  tree["model"] = card.model;
  tree["settings"] = card.settings;
  tree["conditions"] = card.conditions;
  tree["serial"] = or_null(card.serial);
  tree["uuid"] = or_null(card.uuid);
  tree["pci"] = or_null(card.pci);
  tree["driver"] = or_null(card.driver);
  tree["vbios"] = or_null(card.vbios);
  Tree& figures = tree["figures"] = Tree::object();
  for (const Figure& figure : card.figures) figures[figure.name] = figure.value;
  return tree;
}

Tree tree_of(const Entry& entry) {
  Tree tree;
  tree["state"] = name_of(entry.state);
  tree["action"] = or_null(entry.action);
  tree["host"] = or_null(entry.host);
  tree["file"] = or_null(entry.file);
  tree["started"] = or_null(entry.started);
  Tree& findings = tree["findings"] = Tree::array();
  for (const Remark& remark : entry.remarks)
    findings.push_back(
        {{"code", remark.code}, {"message", remark.message}, {"action", or_null(remark.action)}});
  tree["card"] = entry.card ? tree_of(*entry.card) : Tree();
  return tree;
}

Tree tree_of(const Groups::value_type& named) {
  const Group& group = named.second;
  Tree figures = Tree::object();
  for (const auto& [name, distribution] : group.distributions) {
    figures[name] = {
        {"cards", distribution.cards}, {"median", distribution.median}, {"spread", distribution.spread}};
  }
  return {{"model", named.first.first}, {"settings", named.first.second}, {"cards", group.cards},
          {"drivers", group.drivers},   {"vbioses", group.vbioses},       {"figures", figures}};
}

// An element a line, and never a tree of the whole fleet.
void append_list(std::string& text, const auto& elements) {
  const char* separator = "\n    ";
  for (const auto& element : elements)
    text += std::exchange(separator, ",\n    ") + one_line(tree_of(element));
}

// As much of an overview as a baseline needs.
struct SavedCard {
  std::uint32_t index = 0;
  std::optional<std::string> model, settings, conditions, uuid, pci, serial;
  std::map<std::string, double> figures;
};

struct SavedEntry {
  std::optional<std::string> host, file;
  std::optional<SavedCard> card;
};

struct SavedOverview {
  std::uint32_t schema = 0;
  std::optional<std::vector<SavedEntry>> entries;
};

void fields(auto& visit, SavedCard& card) {
  visit("index", card.index);
  visit("model", card.model);
  visit("settings", card.settings);
  visit("conditions", card.conditions);
  visit("serial", card.serial);
  visit("uuid", card.uuid);
  visit("pci", card.pci);
  visit("figures", card.figures);
}

void fields(auto& visit, SavedEntry& entry) {
  visit("host", entry.host);
  visit("file", entry.file);
  visit("card", entry.card);
}

void fields(auto& visit, SavedOverview& overview) {
  visit("fleet_schema", overview.schema);
  if (overview.schema > overview_schema) {
    throw FormatError(fmt::format("it has fleet_schema {}; use a newer gpuvet", overview.schema));
  }
  visit("entries", overview.entries);
}

}  // namespace

std::string overview_json(const Overview& overview) {
  std::string text =
      fmt::format("{{\n  \"fleet_schema\": {},\n  \"verdict\": \"{}\",\n  \"notes\": {},\n  \"groups\": [",
                  overview_schema, name_of(overview.verdict), one_line(overview.notes));
  append_list(text, overview.groups);
  text += "\n  ],\n  \"entries\": [";
  append_list(text, overview.entries);
  text += "\n  ]\n}\n";
  return text;
}

std::optional<std::vector<Entry>> cards_from_json(std::string_view text) {
  // The size of the file bounds an overview, which has an entry for each card and each missing host.
  const JsonDocument document(text, SIZE_MAX);
  if (!document.has("fleet_schema")) return std::nullopt;
  const auto overview = document.read<SavedOverview>();
  constexpr const char* complaint =
      "it is not an overview as gpuvet writes it: it lacks the entries, or a card's model or settings";
  if (!overview.entries) throw FormatError(complaint);
  std::vector<Entry> entries;
  for (const auto& [host, file, saved] : *overview.entries) {
    if (!saved) continue;
    if (!saved->model || !saved->settings) throw FormatError(complaint);
    Card card{saved->index, *saved->model, *saved->settings, saved->uuid.value_or(""),
              saved->pci.value_or("")};
    card.conditions = saved->conditions.value_or("");
    card.serial = saved->serial.value_or("");
    for (const auto& [name, value] : saved->figures) card.figures.push_back({name, value});
    entries.push_back({.host = host.value_or(""), .file = file.value_or(""), .card = std::move(card)});
  }
  return entries;
}

}  // namespace gpuvet::fleet
