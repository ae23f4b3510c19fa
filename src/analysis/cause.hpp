// A kind of finding, and the two ways in which work ends early. causes.hpp lists the kinds.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include "model/finding.hpp"

namespace gpuvet {

// What shows a finding, and so what a later run needs in order to meet it again.
enum class Basis { check, sensors, ecc_counts, driver_events, damage, ports, baseline };

// What a history holds a finding against.
enum class Suspect {
  card,
  card_or_slot,  // a warning that counts against a slot where several cards have had it
  other,         // the driver, a switch, a repair that a reset makes, or a demand on the card's speed
};

struct Nature {
  Basis basis = Basis::sensors;
  Suspect suspect = Suspect::card;
  std::string_view conclusion{};  // with which the finding of a check opens
  std::optional<DriverFailure> driver_failure{};
};

struct Cause {
  std::string_view code;  // part of the contract
  Severity severity;
  Action action;
  std::string_view next_step;  // "{log}" stands for the name of the system's log
  Nature nature{};
};

// A card that needs more than this is not fit for work, so no warning may ask for it.
constexpr bool suits_a_pass(Action action) { return action < Action::reset; }

// That of the first row with the code. A code that the table lacks gets the defaults.
Nature nature_of(std::string_view code);

Finding make_finding(const Cause& cause, std::string message, std::string subject = "");

inline bool is_among(std::string_view code, std::initializer_list<Cause> causes) {
  return std::ranges::find(causes, code, &Cause::code) != causes.end();
}

// Ends the work in hand with a finding. Its severity makes a check `fail` or `error`.
struct Failure : std::runtime_error {
  Failure(const Cause& why, const std::string& reason) : std::runtime_error(reason), cause(why) {}
  Cause cause;
};

// Ends work that this device cannot do, so that its check or case is skipped.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace gpuvet
