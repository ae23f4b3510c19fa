// Causes that the checks trace themselves: one compute unit, and the host link.
#include <fmt/format.h>

#include "analysis/diagnosis_rules.hpp"

#include "analysis/causes.hpp"

namespace gpuvet::diagnosis {

std::optional<Explanation> explain_compute_unit(const Evidence& evidence) {
  Checks checks;
  std::map<std::uint32_t, std::uint64_t> errors;
  std::uint64_t words = 0;
  double units_ran = 0;
  for (const CheckResult* check : evidence.wrong) {
    const auto& own = check->metrics.errors.by_unit;
    if (own.empty()) continue;
    checks.push_back(check);
    for (const auto& [unit, count] : own) errors[unit] += count;
    words += check->tally.words;
    units_ran = std::max(units_ran, check->metrics.compute_units_ran.value_or(0));
  }
  if (errors.size() != 1 || units_ran < 2) return std::nullopt;
  const auto& [unit, traced] = *errors.begin();
  // One word, or a sample from one tile, comes from a single unit whatever the cause.
  if (traced < 2 || (traced < words && !recurred(checks))) return std::nullopt;

  std::string message = fmt::format("{} came from compute unit {}, and none from the other {:.0f} that ran.",
                                    format_count(traced, "wrong word"), unit, units_ran - 1);
  if (traced < words) message += fmt::format(" Another {} could not be traced to a unit.", words - traced);
  if (!recurred(checks)) message += " They came at one moment, so see whether the same unit fails again.";
  return Explanation{make_finding(cause::compute_unit, message),
                     checks,
                     {},
                     fmt::format("errors came from compute unit {}", unit)};
}

std::optional<Explanation> explain_link(const Evidence& evidence) {
  Checks checks;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  for (const CheckResult* check : evidence.wrong) {
    const ErrorSources& errors = check->metrics.errors;
    // A device that spoils data by itself may have spoiled the rest too.
    if (errors.on_device > 0) return std::nullopt;
    if (errors.to_device + errors.from_device > 0) checks.push_back(check);
    sent += errors.to_device;
    received += errors.from_device;
  }
  if (checks.empty()) return std::nullopt;
  std::string message = "data was spoiled on the way ";
  if (sent > 0) message += fmt::format("to the device ({})", format_count(sent, "wrong word"));
  if (sent > 0 && received > 0) message += " and ";
  if (received > 0) message += fmt::format("from the device ({})", format_count(received, "wrong word"));
  message += ", while the same memory was right when a kernel checked it alone.";
  message += recurred(checks)
                 ? " Bad host memory would look the same."
                 : " It happened once, so one bad read on the device or in the host would look the "
                   "same; --only 'transfer.*' --duration 10m gives more evidence.";
  return Explanation{make_finding(cause::host_link, message), checks};
}

}  // namespace gpuvet::diagnosis
