#include "serialize/saved_overview.hpp"

#include <fmt/format.h>

#include "serialize/json_document.hpp"

namespace gpuvet {

void fields(auto& visit, SavedEntry& entry) {
  visit("host", entry.host);
  visit("file", entry.file);
  visit("card", entry.card);
}

namespace {

struct SavedOverview {
  std::uint32_t schema = 0;
  std::optional<std::vector<SavedEntry>> entries;
};

void fields(auto& visit, SavedOverview& overview) {
  visit("fleet_schema", overview.schema);
  if (overview.schema > overview_schema)
    throw FormatError(fmt::format("it has fleet_schema {}; use a newer gpuvet", overview.schema));
  visit("entries", overview.entries);
}

// Release 36a1f95 gives no conditions. The level and the ECC mode in its settings, without their digest,
// stand for the level's usual ones.
void derive_conditions(SavedCard& card) {
  if (!card.conditions.empty()) return;
  card.conditions = card.settings.substr(0, card.settings.find(' '));
  if (card.settings.ends_with(" ECC")) card.conditions += " ECC";
}

}  // namespace

std::optional<std::vector<SavedEntry>> parse_saved_overview(std::string_view text) {
  // A fleet may be of any size, but no entry of its overview is as short as this.
  constexpr std::size_t least_entry_bytes = 32;
  if (text.find(R"("fleet_schema")") == std::string_view::npos) return std::nullopt;
  const JsonDocument document(text, 10'000 + text.size() / least_entry_bytes);
  if (!document.has("fleet_schema")) return std::nullopt;
  std::optional<std::vector<SavedEntry>> entries = document.read<SavedOverview>().entries;
  constexpr const char* complaint =
      "it is not an overview as gpuvet writes it: it lacks the entries, or a card's model or settings";
  if (!entries) throw FormatError(complaint);
  std::erase_if(*entries, [](const SavedEntry& entry) { return !entry.card; });
  for (SavedEntry& entry : *entries) {
    if (entry.card->model.empty() || entry.card->settings.empty()) throw FormatError(complaint);
    derive_conditions(*entry.card);
  }
  return entries;
}

}  // namespace gpuvet
