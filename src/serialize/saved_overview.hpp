// A fleet's overview in JSON, as far as a baseline needs it.
#pragma once

#include "serialize/json.hpp"

namespace gpuvet {

inline constexpr std::uint32_t overview_schema = 1;

struct SavedCard {
  std::uint32_t index = 0;
  std::string model;
  std::string settings;
  std::string conditions;
  std::optional<std::string> serial, uuid, pci, driver, vbios;
  std::map<std::string, double> figures;
};

void fields(auto& visit, SavedCard& card) {
  visit("index", card.index);
  visit("model", card.model);
  visit("settings", card.settings);
  visit("conditions", card.conditions);
  visit("serial", card.serial);
  visit("uuid", card.uuid);
  visit("pci", card.pci);
  visit("driver", card.driver);
  visit("vbios", card.vbios);
  visit("figures", card.figures);
}

struct SavedEntry {
  std::optional<std::string> host, file;
  std::optional<SavedCard> card;
};

// The entries that have a card; nothing for JSON that is no overview. Throws a FormatError.
std::optional<std::vector<SavedEntry>> parse_saved_overview(std::string_view text);

}  // namespace gpuvet
