#include "fleet/reports/overview_formats.hpp"

#include <fmt/format.h>

#include <set>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "output/html/markup.hpp"
#include "output/text/table.hpp"
#include "output/wording.hpp"

namespace gpuvet::fleet {
namespace {

using output::fill;
using output::Html;
using output::html_cells;
using output::Row;

// "64 cards on 8 hosts: 1 fail, 63 pass; 1 host missing."
std::string describe_counts(const Overview& overview) {
  std::map<State, std::size_t, std::greater<>> cards;
  std::map<State, std::size_t, std::greater<>> others;
  std::set<std::string_view> hosts;
  std::size_t total = 0;
  for (const Entry& entry : overview.entries) {
    ++(entry.card ? cards : others)[entry.state];
    if (!entry.card) continue;
    hosts.insert(entry.host);
    ++total;
  }
  std::string text = fmt::format("{} on {}", format_count(total, "card"), format_count(hosts.size(), "host"));
  const char* separator = ": ";
  for (const auto& [state, count] : cards)
    text += fmt::format("{}{} {}", std::exchange(separator, ", "), count, name_of(state));
  for (const auto& [state, count] : others) {
    const char* noun = state == State::missing ? "host" : state == State::unreadable ? "file" : "run";
    const std::string_view word = state == State::fail      ? "failed"
                                  : state == State::warning ? "with a warning"
                                                            : name_of(state);
    text += fmt::format("; {} {}", format_count(count, noun), word);
  }
  return text + ".";
}

// The entries that get a row, which are the first.
std::span<const Entry> listed_entries(const Overview& overview, bool every_card) {
  const std::vector<Entry>& entries = overview.entries;
  if (every_card || entries.size() <= small_fleet) return entries;
  return {entries.begin(),
          std::ranges::find_if(entries, [](const Entry& entry) { return entry.state == State::pass; })};
}

std::vector<std::string> notes_of(const Overview& overview, std::size_t listed) {
  std::vector<std::string> notes = overview.notes;
  if (listed < overview.entries.size()) {
    notes.push_back(fmt::format("Not listed: {} that passed; --verbose lists them.",
                                format_count(overview.entries.size() - listed, "card")));
  }
  return notes;
}

// Up to the findings.
Row cells_of(const Entry& entry) {
  Row row{std::string(name_of(entry.state)),
          entry.host.empty() ? "-" : entry.host,
          "-",
          "-",
          "-",
          std::string(entry.action > Action::none ? name_of(*entry.action) : "-")};
  if (!entry.card) return row;
  row[2] = fmt::format("{} {}", entry.card->index, entry.card->pci);
  row[3] = entry.card->name;
  if (!entry.card->serial.empty()) row[4] = entry.card->serial;
  return row;
}

std::string describe_versions(const std::map<std::string, std::size_t>& versions) {
  std::vector<std::string> parts;
  parts.reserve(versions.size());
  for (const auto& [version, count] : versions)
    parts.push_back(versions.size() == 1 ? version : fmt::format("{} ({})", version, count));
  return parts.empty() ? "unknown" : join(parts, ", ");
}

std::string describe_medians(const Group& group) {
  std::vector<std::string> parts;
  for (const auto& [kind, distribution] : group.distributions)
    parts.push_back(figure_label(kind) + " " + figure_text(kind.measure, distribution.median));
  return parts.empty() ? "no figure to judge" : join(parts, ", ");
}

std::string_view style_of(State state) {
  if (state == State::rehearsal) return "muted";
  return state == State::missing || state == State::unreadable ? "inconclusive" : name_of(state);
}

Html html_table(std::string_view title, const Row& headings, const Html& rows) {
  if (rows.empty()) return {};
  return fill("<h2>{}</h2>\n<table>\n<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody>\n</table>\n", title,
              html_cells(headings, "th"), rows);
}

Html html_row(const Entry& entry) {
  const Row cells = cells_of(entry);
  Html last;
  for (const Finding& finding : entry.findings)
    last += fill("<div><b>{}</b>: {}</div>", finding.code, finding.message);
  if (entry.card) last += fill(R"(<div class="muted">{} {}</div>)", entry.card->uuid, entry.file);
  return fill("<tr><td class=\"{}\">{}</td>{}<td>{}</td></tr>\n", style_of(entry.state), cells[0],
              html_cells(std::span(cells).subspan(1), "td"), last);
}

}  // namespace

std::string overview_text(const Overview& overview, const output::Style& style) {
  const std::span<const Entry> listed = listed_entries(overview, style.verbose);
  std::vector<Row> rows{{"STATE", "HOST", "GPU", "MODEL", "SERIAL", "ACTION", "FINDINGS"}};
  for (const Entry& entry : listed) {
    rows.push_back(cells_of(entry));
    for (const Finding& finding : entry.findings) {
      if (rows.back().size() == rows.front().size()) rows.emplace_back(rows.front().size() - 1);
      rows.back().push_back(finding.code + ": " + finding.message);
    }
  }
  std::string text = listed.empty() ? "" : output::format_table(rows, "lllllll") + "\n";
  for (const auto& [key, group] : overview.groups) {
    text += output::wrap(fmt::format("{}, {}: {}", key.first, key.second, format_count(group.cards, "card")));
    text += output::wrap(fmt::format("Driver {}; VBIOS {}", describe_versions(group.drivers),
                                     describe_versions(group.vbioses)),
                         "  ", 2);
    text += output::wrap("Medians: " + describe_medians(group), "  ", 2);
  }
  for (const std::string& note : notes_of(overview, listed.size())) text += output::wrap(note);
  text += fmt::format("\n{}: {}\n", output::verdict_word(overview.verdict), describe_counts(overview));
  return output::fit_to_width(text, style.columns);
}

std::string overview_html(const Overview& overview, const output::Style& style) {
  const std::span<const Entry> listed = listed_entries(overview, style.verbose);
  Html cards;
  for (const Entry& entry : listed) cards += html_row(entry);
  Html models;
  for (const auto& [key, group] : overview.groups) {
    const Row cells{key.first,
                    key.second,
                    std::to_string(group.cards),
                    describe_versions(group.drivers),
                    describe_versions(group.vbioses),
                    describe_medians(group)};
    models += fill("<tr>{}</tr>\n", html_cells(cells, "td"));
  }
  Html body = fill("<h1>Fleet: <span class=\"{0}\">{0}</span></h1>\n<p>{1}</p>\n", name_of(overview.verdict),
                   describe_counts(overview));
  body += html_table("Worst first", {"State", "Host", "GPU", "Model", "Serial", "Action", "Findings"}, cards);
  body += html_table("Models", {"Model", "Settings", "Cards", "Driver", "VBIOS", "Medians"}, models);
  for (const std::string& note : notes_of(overview, listed.size()))
    body += fill("<p class=\"muted\">{}</p>\n", note);
  return output::html_page(fmt::format("gpuvet fleet: {}", name_of(overview.verdict)), body);
}

}  // namespace gpuvet::fleet
