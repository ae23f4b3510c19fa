#include "fleet/overview_json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/json.hpp"

namespace gpuvet::fleet {
namespace {

using Tree = nlohmann::ordered_json;

Tree or_null(const std::string& text) { return text.empty() ? Tree() : Tree(text); }
std::string or_empty(const Tree& tree) { return tree.is_null() ? "" : tree.get<std::string>(); }

// File names need not be UTF-8.
std::string one_line(const Tree& tree) { return tree.dump(-1, ' ', false, Tree::error_handler_t::replace); }

Tree tree_of(const Card& card) {
  Tree tree;
  tree["index"] = card.index;
  tree["model"] = card.model;
  tree["settings"] = card.settings;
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
  tree["host"] = or_null(entry.host);
  tree["file"] = or_null(entry.file);
  tree["started"] = or_null(entry.started);
  Tree& findings = tree["findings"] = Tree::array();
  for (const Remark& remark : entry.remarks)
    findings.push_back({{"code", remark.code}, {"message", remark.message}});
  tree["card"] = entry.card ? tree_of(*entry.card) : Tree();
  return tree;
}

Tree tree_of(const Groups::value_type& named) {
  const Group& group = named.second;
  Tree figures = Tree::object();
  for (const auto& [name, norm] : group.norms) {
    figures[name] = {{"cards", norm.cards}, {"median", norm.median}, {"spread", norm.spread}};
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

// The library would convert any number, even one that does not fit.
std::uint32_t count_from(const Tree& tree, const char* name) {
  const Tree& value = tree.at(name);
  const double number = value.get<double>();
  if (!(number >= 0 && number <= UINT32_MAX) || number != std::floor(number)) {
    throw FormatError(fmt::format("{}: expected a count, found {}", name, value.dump()));
  }
  return static_cast<std::uint32_t>(number);
}

Card card_from(const Tree& tree) {
  Card card{.index = count_from(tree, "index"),
            .model = tree.at("model").get<std::string>(),
            .settings = tree.at("settings").get<std::string>(),
            .uuid = or_empty(tree.at("uuid")),
            .pci = or_empty(tree.at("pci"))};
  for (const auto& figure : tree.at("figures").items())
    card.figures.push_back({figure.key(), figure.value().get<double>()});
  return card;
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

std::vector<Entry> cards_from_json(std::string_view text) {
  try {
    const Tree tree = Tree::parse(text);
    if (const std::uint32_t schema = count_from(tree, "fleet_schema"); schema > overview_schema) {
      throw FormatError(fmt::format("it has fleet_schema {}; use a newer gpuvet", schema));
    }
    std::vector<Entry> entries;
    for (const Tree& entry : tree.at("entries")) {
      if (entry.at("card").is_null()) continue;
      entries.push_back({.host = or_empty(entry.at("host")),
                         .file = or_empty(entry.at("file")),
                         .card = card_from(entry.at("card"))});
    }
    return entries;
  } catch (const Tree::exception& error) {
    throw FormatError(fmt::format("it is not an overview as gpuvet writes it: {}", error.what()));
  }
}

}  // namespace gpuvet::fleet
