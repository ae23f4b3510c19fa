// The report as one page that needs no network, to send to a seller or a vendor. This file has its order, its
// verdict and findings, and what identifies the run and each card.
#include "output/formats.hpp"

#include "base/text.hpp"
#include "model/names.hpp"
#include "output/html/parts.hpp"
#include "output/tables/tables.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace html {
namespace {

bool is_rehearsal(const Report& report) {
  return report.plan.injection || std::ranges::any_of(report.devices, [](const DeviceReport& device) {
           return device.injected.has_value();
         });
}

std::string verdict_label(Verdict verdict, const Report& report) {
  return fmt::format("{}{}", verdict_word(verdict), is_rehearsal(report) ? " (rehearsal)" : "");
}

Html badge(const DeviceReport& device, const Report& report) {
  return fill(R"(<span class="badge {}">{}</span>)", name_of(device.verdict),
              verdict_label(device.verdict, report));
}

Html rehearsal_banner(const Report& report) {
  if (!is_rehearsal(report)) return {};
  Html harm;
  for (const DeviceReport& device : report.devices) {
    if (device.injected)
      harm += fill("<p>Injected on device {}: {}</p>", device.info.index, *device.injected);
  }
  return fill(
      "<div class=\"rehearsal\"><b>REHEARSAL: this is no evidence about any card</b>"
      "<p>The run was told to make a fault on purpose, with <code>--inject {}</code>.</p>{}</div>\n",
      report.plan.injection ? name_of(*report.plan.injection) : "", harm);
}

Html advice_line(const Finding& finding) {
  return fill_unless_empty("<p><b>Next:</b>{}</p>", describe_advice(finding));
}

Html verdict_box(const Report& report) {
  Html extent;
  if (report.devices.size() == 1 && !was_only_read(report.devices.front(), report.plan)) {
    const DeviceReport& device = report.devices.front();
    extent =
        fill(R"(<p class="muted">{}. Memory tested: {}.</p>)", count_checks(device), describe_swept(device));
  }
  const Finding* decisive = decisive_finding(report).finding;
  return fill("<div class=\"verdict {}\"><h1>{}</h1><p>{}</p>{}{}</div>\n", name_of(report.verdict),
              verdict_label(report.verdict, report), verdict_text(report).headline,
              decisive != nullptr ? advice_line(*decisive) : Html{}, extent);
}

Html box_round(const Finding& finding, const DeviceReport* device, const Html& words) {
  return fill(
      "<div class=\"finding {}\"><b>{}: {}</b>{}{}{}</div>\n",
      finding.is_ignored() ? "muted" : name_of(finding.severity), severity_word(finding), finding.code,
      device != nullptr
          ? fill(R"( <span class="muted">on device {}, {}</span>)", device->info.index, device->info.name)
          : Html{},
      words,
      finding.command ? fill("<p class=\"lead\"><b>Reproduce:</b></p><pre>{}</pre>", *finding.command)
                      : Html{});
}

Html findings_section(const Report& report) {
  Html boxes;
  const Finding* decisive = decisive_finding(report).finding;
  for (const auto& [finding, device] : all_findings(report)) {
    // The verdict has the decisive finding's first sentence and its advice.
    boxes += finding == decisive
                 ? box_round(*finding, device, fill_unless_empty("<p>{}</p>", verdict_text(report).details))
                 : finding_box(*finding, device);
  }
  return fill_unless_empty("<h2>Findings</h2>\n{}", boxes);
}

Html overview_section(const Report& report) {
  if (report.devices.size() < 2) return {};
  Html rows;
  for (const DeviceReport& device : report.devices) {
    rows += table_row(fill(R"(<a href="#device-{0}">{0}: {1}</a>)", device.info.index, device.info.name),
                      badge(device, report), known(device.health.properties.serial), count_checks(device),
                      describe_swept(device));
  }
  return fill("<h2>Devices</h2>\n{}",
              scrolling_table({"Device", "Verdict", "Serial number", "Checks", "Memory tested"}, rows));
}

Html tables_section(const DeviceReport& device, const Plan& plan) {
  Html shown;
  Html folded;
  (is_being_tuned(device, plan) ? shown : folded) += sum_of(tuning_tables(device.tuning), table_html);
  const Html asked_for = sum_of(rate_tables(device, Rated::asked_for), table_html);
  (asked_for.empty() ? folded : shown) += sum_of(rate_tables(device, Rated::all), table_html);
  return shown += fill_unless_empty("<details><summary>More measurements</summary>{}</details>\n", folded);
}

// The device whose picture stands under the verdict, if any.
const DeviceReport* leading_device(const Report& report) {
  return report.devices.size() == 1 ? &report.devices.front() : decisive_finding(report).device;
}

Html top_pictures(const Report& report) {
  const DeviceReport* leader = leading_device(report);
  return node_picture(report) += leader != nullptr ? card_picture(*leader, report.plan) : Html{};
}

Html device_section(const DeviceReport& device, const Report& report) {
  return fill(
      "<section class=\"device\" id=\"device-{0}\">\n<h2>Device {0}: {1} "
      "{2}</h2>\n{3}{4}{5}{6}{7}{8}{9}{10}{11}</section>\n",
      device.info.index, device.info.name, badge(device, report),
      &device == leading_device(report) ? Html{} : card_picture(device, report.plan), card_section(device),
      is_rehearsal(report) ? Html{} : vendor_section(device, report.host), faults_section(device),
      was_only_read(device, report.plan) ? Html{} : coverage_section(device), forms_section(device),
      timeline_section(device, report.seconds), tables_section(device, report.plan), logs_section(device));
}

std::string level_text(const Plan& plan) {
  if (plan.is_torch) return "a PyTorch job's own work";
  if (plan.is_watch) return plan.records_only ? "watch: no test" : "watch: tests in bursts";
  return std::string(plan.records_only ? "status: no test" : name_of(plan.level));
}

Html run_section(const Report& report) {
  Html facts = fact("Host", report.host.name);
  if (report.host.serial) facts += fact("Host's serial number", report.host.serial);
  facts += fact("System", report.host.system);
  facts += fact("Started", report.started);
  facts += fact("Length", format_time(report.seconds) +
                              (report.signal ? fmt::format(", ended by signal {}", *report.signal) : ""));
  facts += fact("Level", level_text(report.plan));
  facts += fact("Seed", std::to_string(report.plan.seed));
  facts += fact("gpuvet version", report.version);
  Html notes;
  for (const std::string& note : report.notes) notes += fill("<p>Note: {}</p>\n", note);
  return fill("<h2>The run</h2>\n<dl class=\"facts\">\n{}</dl>\n{}{}", facts,
              fill_unless_empty("<pre>{}</pre>\n", shell_line(report.command)), notes);
}

Html page_body(const Report& report) {
  Html body = fill(
      "<header><b>gpuvet test report</b><span class=\"muted\">{} &middot; {} &middot; {}</span></header>\n",
      report.host.name, report.started, format_time(report.seconds));
  Html first = top_pictures(report);
  Html second = findings_section(report);
  // The verdict of a pass only names its warnings, and a large card's picture would push them off the screen.
  if (report.verdict == Verdict::pass) std::swap(first, second);
  body += fill("{}{}{}{}{}", rehearsal_banner(report), verdict_box(report), first, second,
               overview_section(report));
  if (!report.links.empty()) {
    body += fill("<h2>Links between the cards</h2>\n<p>{}</p>\n<div class=\"heat\">{}</div>\n",
                 describe_paths(report), sum_of(link_matrices(report, true), table_html));
  }
  for (const DeviceReport& device : report.devices) body += device_section(device, report);
  return body += run_section(report);
}

}  // namespace

Html finding_box(const Finding& finding, const DeviceReport* device) {
  return box_round(finding, device, fill("<p>{}</p>{}", finding.message, advice_line(finding)));
}

}  // namespace html

std::string render_html(const Report& report, const Style& /*style*/) {
  const std::string subject = report.devices.size() == 1 ? report.devices.front().info.name
                                                         : format_count(report.devices.size(), "device");
  return html_page(fmt::format("{}: {} on {} - gpuvet", html::verdict_label(report.verdict, report), subject,
                               report.host.name),
                   html::page_body(report));
}

}  // namespace gpuvet::output
