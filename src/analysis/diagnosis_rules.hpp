// One rule for each cause of wrong data. A rule gives nothing unless the evidence shows its cause, and
// nothing in the evidence contradicts it. docs/reference/findings.md says what each cause means.
#pragma once

#include "analysis/diagnosis_evidence.hpp"

namespace gpuvet::diagnosis {

struct Explanation {
  Finding finding;
  Checks checks;     // whose wrong data the message describes; the command repeats the first
  Checks company;    // what the command must run as well
  std::string gist;  // for the finding's first sentence: no hexadecimal, and no check's name
};

std::optional<Explanation> explain_stuck_cells(const Evidence& evidence);
std::optional<Explanation> explain_aliasing(const Evidence& evidence);
std::optional<Explanation> explain_block(const Evidence& evidence);
std::optional<Explanation> explain_stride(const Evidence& evidence);
std::optional<Explanation> explain_retention(const Evidence& evidence);
std::optional<Explanation> explain_bad_read(const Evidence& evidence);
std::optional<Explanation> explain_instruction(const Evidence& evidence);
std::optional<Explanation> explain_compiler(const Evidence& evidence);
std::optional<Explanation> explain_compute_unit(const Evidence& evidence);
std::optional<Explanation> explain_link(const Evidence& evidence);

// Bad data lines, and as a second cause whatever was wrong in the other bits.
std::vector<Explanation> explain_lanes(const Evidence& evidence);
// Stuck cells in those bits, by the counts alone, since the words of bad lines fill the lists.
std::optional<Explanation> explain_unlisted_cells(const Evidence& evidence, std::uint32_t bits);

// Faults that only their channel explains.
std::optional<Explanation> explain_channel(const Evidence& evidence);
// Adds to an explanation of faults in memory whether they lie behind one part of it.
void add_channel(const Evidence& evidence, Explanation& explanation);

// A bad compute unit, on evidence that this fault of the memory cannot have made.
std::optional<Explanation> explain_unit_beside(const Evidence& evidence, const Explanation& memory);

// Heat is a condition under which any of the others may appear, so this keeps the message of `what`.
std::optional<Explanation> explain_heat(const Evidence& evidence, const Explanation& what);

// What can be said of wrong data that fits no rule.
Explanation describe_unexplained(const Evidence& evidence);

std::string reproducing_command(const DeviceReport& device, const Plan& plan, const CheckResult& check,
                                const Checks& company = {});

}  // namespace gpuvet::diagnosis
