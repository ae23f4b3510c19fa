// Phrases that several formats share.
#pragma once

#include "analysis/verdict.hpp"
#include "base/lists.hpp"

namespace gpuvet::output {

// "PASS"
std::string_view verdict_word(Verdict verdict);

// Items under their keys, in the order in which the keys first came.
template <class Item>
using Grouped = std::vector<std::pair<std::string, std::vector<Item>>>;

template <class Item>
std::vector<Item>& group_for(Grouped<Item>& groups, const std::string& key) {
  auto* found = find_by(groups, &Grouped<Item>::value_type::first, key);
  return (found != nullptr ? *found : groups.emplace_back(key, std::vector<Item>{})).second;
}

// The run's findings and then each device's, the heaviest first.
std::vector<Decisive> all_findings(const Report& report);

// Each note once, with the checks that made it. The details are the notes on how a check that passed did its
// work, and on rounds left out, which describe_shortened() sums up.
enum class Notes { main, details };
Grouped<std::string> notes_of_checks(const DeviceReport& device, Notes kind);
std::string describe_shortened(const DeviceReport& device);

inline constexpr std::string_view offsets_caveat =
    "Offsets count through the tested memory, and are not physical addresses.";

// "78.5 GiB of 79.2 GiB (99.1%)"
std::string describe_coverage(const Coverage& coverage);

// The coverage says what was taken, which a run may have ended without reading.
bool memory_was_swept(const DeviceReport& device);
std::uint64_t swept_bytes(const DeviceReport& device);
std::string describe_swept(const DeviceReport& device);

// The main rate among the metrics, or nothing.
std::string describe_rate(const Metrics& metrics);
std::string describe_rate(const Rates& rates);

// What the sensors said, in a sentence.
std::string describe_health(const Health& health);

// "PCIe 5.0 x16", as it was under load where that is known.
std::optional<std::string> describe_link(const Health& health);

// The card's best rates as shares of its limits, why they were not judged, or nothing.
std::string describe_speed(const DeviceReport& device);

// " Action: reset.", or nothing where there is none to take.
std::string describe_action(std::optional<Action> action);

// Its severity, or "ignored".
std::string_view severity_word(const Finding& finding);

// " What to do. Action: reset.", or nothing for a finding that is ignored.
std::string describe_advice(const Finding& finding);

// ", ignoring power-capped and damaged", or nothing.
std::string mention_ignored(const Report& report);

// Whether only records and sensors were read, of every device.
bool tested_nothing(const Report& report);

// The verdict, without its word, in two parts: what the reader must know, and the rest of the finding that
// decided it.
struct VerdictText {
  std::string headline;
  std::string details;
};
VerdictText verdict_text(const Report& report);

// Both parts as one.
std::string describe_verdict(const Report& report);

// Whether the card had enough of a burn to become hot.
bool was_tested_hot(const DeviceReport& device);
// A copy within the device is a transfer too, and does not.
bool has_crossed_link(const DeviceReport& device);
// "41 checks at the quick level". It counts them, since --only may have left out most of the level.
std::string describe_passed_work(const Report& report);

// Whether the plan is one burn whose time was given, of which the level says nothing.
bool is_timed_burn(const Plan& plan);

// "[hang] What happened. What to do. Reproduce: gpuvet ..."
std::string describe_finding(const Finding& finding);

// What a run with --inject says of itself.
std::string describe_rehearsal(Injection injection);

// "memory" for "memory.march".
std::string family_of(const std::string& check);
// "march" for that check.
std::string short_name(const CheckResult& check);

}  // namespace gpuvet::output
