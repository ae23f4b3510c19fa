#include "sensors/driver_events.hpp"

#include <fmt/format.h>

#include "os/attribute.hpp"

namespace gpuvet::sensors {
namespace {

struct XidKind {
  std::vector<std::uint64_t> numbers;
  const char* meaning;
  Harm harm;
  Action action;
};

struct LineKind {
  std::vector<std::string> globs;
  const char* name;
  const char* meaning;
  Harm harm;
  Action action;
};

// The first that fits counts.
const std::vector<LineKind>& line_kinds() {
  using enum Action;
  static const std::vector<LineKind> kinds{
      {{"*PCIe Bus Error: severity=Uncorrect* (Fatal)*"},
       "AER fatal",
       "a fatal error on the PCIe link",
       Harm::hardware,
       reseat},
      {{"*PCIe Bus Error: severity=Uncorrect*"},
       "AER non-fatal",
       "a PCIe transaction failed",
       Harm::lesser,
       reseat},
      {{"*PCIe Bus Error: severity=Correct*"},
       "AER corrected",
       "the PCIe link corrected an error",
       Harm::none,
       none},
      {{"*has fallen off the bus*"}, "Xid 79", "the card fell off the bus", Harm::hardware, reboot},
      {{"*RAS records:*exceed threshold*", "*bad pages*reaches threshold*"},
       "RAS threshold",
       "the card has more bad pages than AMD allows",
       Harm::hardware,
       replace},
      {{"* 0 uncorrectable hardware errors*", "* 0 new uncorrectable hardware errors*"},
       nullptr,
       nullptr,
       Harm::none,
       none},
      {{"*uncorrectable hardware error*"},
       "RAS uncorrectable",
       "an uncorrectable hardware error",
       Harm::hardware,
       reset},
      {{"*GPU reset*failed*", "*GPU Recovery Failed*", "*Failed to reset chip*", "*as wedged*"},
       "failed reset",
       "the driver could not reset the card",
       Harm::hardware,
       reboot},
      {{"*GPU reset begin*", "*Resetting chip*", "*: reset started*"},
       "reset",
       "the driver reset the whole card",
       Harm::lesser,
       retest},
      {{"*ring * timeout*", "*GPU HANG*", "*Engine reset*"},
       "timeout",
       "a program's work did not end in time",
       Harm::none,
       none}};
  return kinds;
}

// "NVRM: Xid (PCI:0000:3b:00): 79, ..." names the card without its function.
std::optional<DriverEvent> event_in_line(const std::string& line, const std::string& address) {
  if (line.starts_with("NVRM: Xid (")) {
    const std::size_t end = line.find("): ");
    const auto xid =
        end != std::string::npos ? os::leading_number(std::string_view(line).substr(end + 3)) : std::nullopt;
    const bool is_ours =
        to_lower(line.substr(0, end)).find(address.substr(0, address.rfind('.'))) != std::string::npos;
    return xid && is_ours ? std::optional(xid_event(*xid)) : std::nullopt;
  }
  if (line.find(address) == std::string::npos) return std::nullopt;
  for (const LineKind& kind : line_kinds()) {
    if (!any_glob_matches(kind.globs, line)) continue;
    return kind.name != nullptr ? std::optional(DriverEvent{kind.name, kind.meaning, kind.harm, kind.action})
                                : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

// Those for which NVIDIA's catalogue asks more than a restart of the program. 109 is lesser, since programs
// cause it too.
DriverEvent xid_event(std::uint64_t xid) {
  using enum Action;
  static const std::vector<XidKind> kinds{
      {{48, 95, 140}, "an uncorrectable memory error", Harm::hardware, reset},
      {{64}, "bad memory could not be replaced", Harm::hardware, reset},
      {{46, 62, 110, 143, 158, 169}, "the card stopped working", Harm::hardware, reset},
      {{119, 120}, "the card's system processor failed", Harm::hardware, reset},
      {{74, 136, 155}, "an NVLink failed", Harm::hardware, reset},
      {{156}, "a part of the card was retired", Harm::hardware, reset},
      {{54}, "a power cable is not connected", Harm::hardware, reseat},
      {{79}, "the card fell off the bus", Harm::hardware, reboot},
      {{167}, "the PCIe link timed out", Harm::hardware, reboot},
      {{63}, "bad memory was marked for replacement", Harm::lesser, reset},
      {{92}, "many corrected memory errors", Harm::lesser, retest},
      {{94}, "a memory error that the card contained", Harm::lesser, reset},
      {{109}, "a context switch timed out", Harm::lesser, retest},
      {{144, 145, 146, 147, 148, 149, 150}, "an NVLink error", Harm::lesser, retest}};
  DriverEvent event{fmt::format("Xid {}", xid), "a program's own fault, or of no harm"};
  for (const XidKind& kind : kinds) {
    if (std::ranges::find(kind.numbers, xid) != kind.numbers.end())
      event = {event.name, kind.meaning, kind.harm, kind.action};
  }
  return event;
}

// "3,2210,4053154882,-;text". The first number is under 8 only for the kernel's own messages.
std::optional<DriverEvent> event_in_record(const std::string& record, const std::string& address) {
  const std::size_t end = record.find(';');
  if (end == std::string::npos || os::leading_number(record).value_or(8) >= 8) return std::nullopt;
  const std::string line = record.substr(end + 1, 300);
  std::optional<DriverEvent> event = event_in_line(line, address);
  if (!event) return std::nullopt;
  event->line = line;
  event->sequence = os::leading_number(record.substr(record.find(',') + 1));
  return event;
}

}  // namespace gpuvet::sensors
