// The words that stand for enumerations on the command line and in reports.
#pragma once

#include "model/report.hpp"

namespace gpuvet {

template <class... Words>
constexpr std::array<std::string_view, sizeof...(Words)> word_list(Words... words) {
  return {words...};
}

// Each list is in the order of its enumeration.
constexpr auto names_of(Level /*tag*/) { return word_list("quick", "standard", "thorough"); }
constexpr auto names_of(DeviceKind /*tag*/) { return word_list("gpu", "accelerator", "cpu"); }
constexpr auto names_of(Status /*tag*/) { return word_list("skip", "pass", "error", "fail", "hung"); }
constexpr auto names_of(Activity /*tag*/) { return word_list("device", "host", "build"); }
constexpr auto names_of(Agreement /*tag*/) { return word_list("none", "unknown", "some-units", "all-units"); }
constexpr auto names_of(ChannelExtent /*tag*/) { return word_list("one-part", "spread"); }
constexpr auto names_of(Severity /*tag*/) { return word_list("warning", "inconclusive", "fail"); }
constexpr auto names_of(Action /*tag*/) {
  return word_list("none", "retest", "change-driver", "check-cooling", "reseat", "reset", "reboot",
                   "replace");
}
constexpr auto names_of(DriverFailure /*tag*/) {
  return word_list("refused-call", "failed-build", "timeout", "crash");
}
constexpr auto names_of(PolicyOption /*tag*/) { return word_list("strict", "fail-on", "ignore"); }
constexpr auto names_of(Harm /*tag*/) { return word_list("none", "lesser", "hardware"); }
constexpr auto names_of(EventPart /*tag*/) { return word_list("firmware", "card", "nvswitch"); }
constexpr auto names_of(Access /*tag*/) {
  return word_list("readable", "unsupported", "denied", "asleep", "failed", "hung");
}
constexpr auto names_of(Verdict /*tag*/) { return word_list("pass", "inconclusive", "fail"); }
constexpr auto names_of(Injection /*tag*/) { return word_list("bit-flip", "hang"); }
constexpr auto names_of(GrowthEnd /*tag*/) { return word_list("gate", "size", "memory", "time"); }
constexpr auto names_of(Circumstance /*tag*/) {
  return word_list("divergence", "products", "memory-traffic");
}
constexpr auto names_of(Slowdown /*tag*/) {
  return word_list("power-limit", "thermal", "hardware", "power-brake", "software");
}

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  constexpr auto names = names_of(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace gpuvet
