// The sections of the HTML report.
#pragma once

#include "model/report.hpp"
#include "output/html/markup.hpp"

namespace gpuvet::output::html {

// The value, or a muted "unknown".
Html known(const std::optional<std::string>& value);
// An entry of a <dl class="facts">.
Html fact(std::string_view name, const std::optional<std::string>& value, bool wide = false);

// It names `device` unless that is null.
Html finding_box(const Finding& finding, const DeviceReport* device);

// Each part of a card, or each card and link of a node, with what the run showed of it. Nothing for a run
// that tested no parts, and no node for one card.
Html card_picture(const DeviceReport& device, const Plan& plan);
Html node_picture(const Report& report);

// What the card is and claims to be, and what it has on record.
Html card_section(const DeviceReport& device);

// The machine of a card that failed or cannot be used, and what else to send to its vendor. Nothing for any
// other device.
Html vendor_section(const DeviceReport& device, const Host& host);

// "61 checks passed, 2 skipped"
std::string count_checks(const DeviceReport& device);

// Each has its own heading, and is empty where there is nothing to say.
Html faults_section(const DeviceReport& device);
Html forms_section(const DeviceReport& device);
Html coverage_section(const DeviceReport& device);
Html timeline_section(const DeviceReport& device, Seconds length);
Html logs_section(const DeviceReport& device);

// A map of the units and lanes with wrong results, and a table of the forms that failed.
Html unit_faults(const DeviceReport& device);

}  // namespace gpuvet::output::html
