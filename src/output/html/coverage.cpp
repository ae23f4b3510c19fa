// What was and was not tested: memory, the checks by family, and their notes and logs.

#include "base/text.hpp"
#include "model/names.hpp"
#include "output/html/parts.hpp"
#include "output/tables/tables.hpp"
#include "output/wording.hpp"

namespace gpuvet::output::html {
namespace {

// How a check ended, for a reader who has only the page. The mark carries it where there is no colour.
struct Ending {
  std::optional<Status> status;  // nothing for a pass that did not reach its end
  std::string_view word;
  std::string_view colour;
  std::string_view mark;
};

constexpr std::array endings{
    Ending{Status::fail, "failed", "fail", "\u2717"},
    Ending{Status::hung, "hung", "fail", "\u2717"},
    Ending{Status::error, "ended in an error", "warning", "!"},
    Ending{std::nullopt, "cut short", "warning", "!"},
    Ending{Status::pass, "passed", "pass", "\u2713"},
    Ending{Status::skip, "skipped", "muted", "\u2013"},
};

const Ending& ending_of(const CheckResult& check) {
  const bool was_cut_short = check.status == Status::pass && check.passes == 0;
  return *find_by(endings, &Ending::status, was_cut_short ? std::nullopt : std::optional(check.status));
}

using Members = std::vector<const CheckResult*>;

std::string count_endings(const Members& checks) {
  std::vector<std::string> parts;
  for (const Ending& ending : endings) {
    const auto count = std::ranges::count_if(
        checks, [&](const CheckResult* check) { return &ending_of(*check) == &ending; });
    if (count == 0) continue;
    parts.push_back(fmt::format("{} {}", parts.empty() ? format_count(count, "check") : std::to_string(count),
                                ending.word));
  }
  return parts.empty() ? "No check ran" : join(parts, ", ");
}

std::string first_names(const std::vector<std::string>& names) { return name_few(names, 7); }

Html check_item(const CheckResult& check) {
  const Ending& ending = ending_of(check);
  const bool passed = ending.status == Status::pass;
  std::string figure(ending.word);
  if (passed) {
    const std::string rate = describe_rate(check.metrics);
    figure = (rate.empty() ? "" : rate + " \u00b7 ") + format_time(check.seconds);
  }
  return fill("<li><b class=\"{}\">{}</b>{} <span class=\"number {}\">{}</span></li>\n", ending.colour,
              ending.mark, short_name(check), passed ? "muted" : ending.colour, figure);
}

// Checks and cases that ended alike for one reason share a line.
Html reason_lines(const Members& checks) {
  Html lines;
  for (const Ending& ending : endings) {
    Grouped<std::string> of_checks;
    Grouped<std::string> of_cases;
    for (const CheckResult* check : checks) {
      if (&ending_of(*check) == &ending && check->reason) {
        group_for(of_checks, *check->reason).push_back(short_name(*check));
      }
      for (const CaseResult& one : check->cases) {
        if (one.status == Status::pass || one.status != ending.status) continue;
        group_for(of_cases, one.reason.value_or("no reason was recorded"))
            .push_back(short_name(*check) + "/" + one.name);
      }
    }
    for (const auto& [reason, names] : of_checks) {
      lines += fill("<p><b class=\"{}\">{} {}:</b> {}</p>\n", ending.colour, first_names(names), ending.word,
                    reason);
    }
    // A broken device gives each of hundreds of cases a reason of its own.
    constexpr std::size_t most_lines = 12;
    std::size_t left_out = 0;
    for (std::size_t line = most_lines; line < of_cases.size(); ++line)
      left_out += of_cases[line].second.size();
    of_cases.resize(std::min(of_cases.size(), most_lines));
    for (const auto& [reason, names] : of_cases) {
      lines += fill("<p><b class=\"{}\">{} {}:</b> {} <span class=\"muted\">({})</span></p>\n", ending.colour,
                    format_count(names.size(), "case"), ending.word, reason, first_names(names));
    }
    if (left_out > 0) {
      lines += fill("<p class=\"{}\">{} {}; the JSON report has them all.</p>\n", ending.colour,
                    format_count(left_out, "more case"), ending.word);
    }
  }
  return lines;
}

Html family_block(const std::string& name, const Members& checks) {
  const Family* known = find_by(families, &Family::name, name);
  const Html items = sum_of(checks, [](const CheckResult* check) { return check_item(*check); });
  return fill(
      "<div class=\"family\"><h4>{} <span class=\"muted\">{}{}</span></h4>\n<ul "
      "class=\"checks\">\n{}</ul>\n{}</div>\n",
      name, known != nullptr ? fill("{} &middot; ", known->topic) : Html{}, count_endings(checks), items,
      reason_lines(checks));
}

Html memory_lines(const DeviceReport& device) {
  const Coverage& memory = device.memory;
  if (!memory_was_swept(device)) {
    return fill("<p class=\"lead\"><b>Memory:</b> no memory check finished{}.</p>\n",
                memory.tested_bytes > 0 ? ", though the run took " + describe_coverage(memory) : "");
  }
  const std::uint64_t total = std::max(memory.total_bytes, memory.tested_bytes);
  return fill(
      "<p class=\"lead\"><b>Memory:</b> {} was tested, and {} was not. <span class=\"muted\">{}</span></p>\n"
      "<div class=\"meter\"><i style=\"width:{:.1f}%\"></i></div>\n{}",
      describe_coverage(memory), format_size(total - memory.tested_bytes),
      memory.basis.empty() ? "" : "Basis: " + memory.basis + ".",
      100 * static_cast<double>(memory.tested_bytes) / static_cast<double>(total),
      memory.beyond_caches == false ? fill("<p class=\"warning\">Some of it may have been read from a cache "
                                           "rather than from memory.</p>\n")
                                    : Html{});
}

Html note_items(const DeviceReport& device, Notes kind) {
  Html items;
  for (const auto& [note, names] : notes_of_checks(device, kind)) {
    items += fill("<li>{} <span class=\"muted\">({})</span></li>\n", note, first_names(names));
  }
  return items;
}

Html note_list(const DeviceReport& device) {
  Html items;
  for (const std::string& note : device.notes) items += fill("<li>{}</li>\n", note);
  items += note_items(device, Notes::main);
  return fill_unless_empty("<h4>Notes</h4>\n<ul class=\"notes\">\n{}</ul>\n", items) += fill_unless_empty(
             "<details><summary>How the checks ran</summary><ul class=\"notes\">\n{}</ul></details>\n",
             note_items(device, Notes::details));
}

}  // namespace

std::string count_checks(const DeviceReport& device) {
  return count_endings(transformed(device.checks, [](const CheckResult& check) { return &check; }));
}

Html coverage_section(const DeviceReport& device) {
  Grouped<const CheckResult*> present;
  for (const CheckResult& check : device.checks) group_for(present, family_of(check.name)).push_back(&check);
  Html blocks;
  for (const auto& [name, checks] : present) blocks += family_block(name, checks);
  std::vector<std::string> absent;
  for (const Family& family : families) {
    // The links belong to no one card, and have a section of their own.
    if (!family.spans_cards && group_for(present, std::string(family.name)).empty()) {
      absent.push_back(fmt::format("{} ({})", family.name, family.topic));
    }
  }
  const std::string gaps =
      describe_shortened(device) + (absent.empty() ? "" : " Not tested at all: " + join(absent, "; ") + ".");
  return fill("<h3>What was and was not tested</h3>\n{}{}{}{}{}", memory_lines(device),
              fill_unless_empty("<p><b>Checks:</b> {}</p>\n", trim(gaps)), blocks,
              memory_rates_differ(device) ? fill("<p class=\"muted\">{}</p>\n", rates_caveat) : Html{},
              note_list(device));
}

Html logs_section(const DeviceReport& device) {
  Grouped<std::string> logs;
  for (const CheckResult& check : device.checks) {
    if (check.log) group_for(logs, *check.log).push_back(check.name);
  }
  if (device.driver_output) group_for(logs, *device.driver_output).emplace_back("the driver's output");
  Html blocks;
  for (const auto& [log, names] : logs) {
    blocks += fill("<p class=\"lead muted\">From {}:</p>\n<pre>{}</pre>\n", first_names(names), log);
  }
  return fill_unless_empty("<h3>Logs</h3>\n{}", blocks);
}

}  // namespace gpuvet::output::html
