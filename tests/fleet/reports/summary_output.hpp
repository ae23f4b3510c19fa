// What scripts read of an overview or a history in JSON.
#pragma once

#include "serialize/json_document.hpp"

namespace gpuvet::test {

struct SummaryCard {
  std::optional<std::string> serial, pci;
};

// An entry of an overview, or a card of a history.
struct SummaryRow {
  std::string state;
  std::optional<std::string> action, host, file, serial;
  std::vector<Finding> findings;
  std::optional<SummaryCard> card;
};

struct SummaryOutput {
  std::string verdict;
  std::uint64_t runs = 0;
  std::vector<std::string> notes;
  std::vector<Finding> findings;
  std::vector<SummaryRow> rows;

  // "STATE CODE" for each finding of a row, in order.
  [[nodiscard]] std::vector<std::string> flags() const {
    std::vector<std::string> lines;
    for (const SummaryRow& row : rows) {
      for (const Finding& finding : row.findings) lines.push_back(row.state + " " + finding.code);
    }
    return lines;
  }
};

void fields(auto& visit, SummaryCard& card) {
  visit("serial", card.serial);
  visit("pci", card.pci);
}

void fields(auto& visit, SummaryRow& row) {
  visit("state", row.state);
  visit("action", row.action);
  visit("host", row.host);
  visit("file", row.file);
  visit("serial", row.serial);
  visit("findings", row.findings);
  visit("card", row.card);
}

void fields(auto& visit, SummaryOutput& summary) {
  visit("verdict", summary.verdict);
  visit("runs", summary.runs);
  visit("notes", summary.notes);
  visit("findings", summary.findings);
  visit("entries", summary.rows);
  visit("cards", summary.rows);
}

inline SummaryOutput summary_in(const std::string& json) { return JsonDocument(json).read<SummaryOutput>(); }

}  // namespace gpuvet::test
