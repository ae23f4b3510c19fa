// Why a verdict is not a plain pass, and what to do about it.
#pragma once

#include <optional>
#include <string>

namespace gpuvet {

enum class Severity { warning, inconclusive, fail };

// What a script should do about a finding, in rising order of weight.
enum class Action { none, retest, change_driver, check_cooling, reseat, reset, reboot, replace };

// What a driver did in place of valid work, in rising order of weight. Only a hang fails the card, but
// each is a result in a driver's test suite.
enum class DriverFailure { refused_call, failed_build, timeout, crash };

enum class PolicyOption { strict, fail_on, ignore };

// What a site's policy did to a finding. One that is ignored is left a warning that asks for nothing.
struct PolicyChange {
  PolicyOption option = PolicyOption::strict;
  Severity usual_severity = Severity::warning;
  std::optional<Action> usual_action;
};

struct Finding {
  std::string code;
  Severity severity = Severity::warning;
  std::string message;
  std::string next_step;
  std::optional<std::string> command;  // reproduces it
  std::optional<Action> action;        // unknown in the reports of older releases
  std::string subject;  // tells apart a card's findings of one code as their numbers change; not saved
  std::optional<PolicyChange> policy;
  std::optional<DriverFailure> driver_failure;

  [[nodiscard]] bool is_ignored() const { return policy && policy->option == PolicyOption::ignore; }
  [[nodiscard]] Severity usual_severity() const { return policy ? policy->usual_severity : severity; }
};

}  // namespace gpuvet
