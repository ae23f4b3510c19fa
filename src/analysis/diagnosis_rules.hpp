// One rule for each cause of wrong data. A rule gives nothing unless the evidence shows its cause, and
// nothing in the evidence contradicts it. docs/reference/findings.md says what each cause means.
#pragma once

#include "analysis/diagnosis_evidence.hpp"

namespace gpuvet::diagnosis {

struct Explanation {
  Finding finding;
  Checks checks;   // whose wrong data the message describes; the command repeats the first
  Checks company;  // what the command must run as well
};

std::optional<Explanation> explain_stuck_cell(const Evidence& evidence);
std::optional<Explanation> explain_aliasing(const Evidence& evidence);
std::optional<Explanation> explain_lane(const Evidence& evidence);
std::optional<Explanation> explain_retention(const Evidence& evidence);
std::optional<Explanation> explain_bad_read(const Evidence& evidence);
std::optional<Explanation> explain_instruction(const Evidence& evidence);
std::optional<Explanation> explain_compiler(const Evidence& evidence);
std::optional<Explanation> explain_compute_unit(const Evidence& evidence);
std::optional<Explanation> explain_link(const Evidence& evidence);

// Heat is a condition under which any of the others may appear, so this keeps the message of `what`.
std::optional<Explanation> explain_heat(const Evidence& evidence, const Explanation& what);

// What can be said of wrong data that fits no rule.
Explanation describe_unexplained(const Evidence& evidence);

std::string reproducing_command(const DeviceReport& device, const Plan& plan, const CheckResult& check,
                                const Checks& company = {});

}  // namespace gpuvet::diagnosis
