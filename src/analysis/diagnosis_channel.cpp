// Where in the memory system the faults lie, in words.
#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "analysis/channel.hpp"
#include "analysis/diagnosis_rules.hpp"

namespace gpuvet::diagnosis {
namespace {

// The judgement rests on a thousand random addresses, so it claims no more than a billion.
std::string_view name_odds(double chance) {
  if (chance <= 1e-9) return "a billion";
  return chance <= 1e-6 ? "a million" : "ten thousand";
}

void add_to_gist(Explanation& explanation, std::string_view clause) {
  explanation.gist += fmt::format("{}{}", explanation.gist.empty() ? "" : ", and ", clause);
}

}  // namespace

std::optional<Explanation> explain_channel(const Evidence& evidence) {
  if (evidence.placed.empty() || judged_as(evidence.device, ChannelExtent::one_part) == nullptr)
    return std::nullopt;
  if (std::optional<Explanation> reads = explain_bad_read(evidence)) return reads;
  const std::string message =
      fmt::format("{} in all, in {}.", format_count(evidence.tally.words, "wrong word"),
                  name_bits(wrong_bits(evidence.tally)));
  return Explanation{make_finding(cause::bad_channel, message), evidence.placed};
}

void add_channel(const Evidence& evidence, Explanation& explanation) {
  const std::optional<Channel>& channel = evidence.device.channel;
  Finding& finding = explanation.finding;
  if (!channel || !contains(evidence.placed, explanation.checks.front())) return;
  const std::uint64_t addresses = channel->evidence.faulty_addresses();
  if (const ChannelJudgement* part = judged_as(evidence.device, ChannelExtent::one_part)) {
    add_to_gist(explanation,
                "most of the faulty places lie in one small part of the memory system, as from a bad chip");
    finding.message += fmt::format(
        " By their access times, at least three quarters of {} faulty addresses lie in a part that serves {} "
        "of the memory. Chance would do that less than once in {} times. Suspect one chip or a few, their "
        "connections, or the part of the GPU that serves them. Timing cannot tell where on the board "
        "that is.",
        addresses, describe_share(*part), name_odds(part->chance));
    return;
  }
  // Cells, blocks and strides may lie in many channels, and still owe nothing to the clock or the supply.
  const bool has_open_cause =
      is_among(finding.code, {cause::wrong_data, cause::bit_lane, cause::bad_read, cause::retention});
  if (!has_open_cause || judged_as(evidence.device, ChannelExtent::spread) == nullptr) return;
  add_to_gist(explanation,
              "the errors are spread over the whole memory system, so no one chip explains them");
  finding.message += fmt::format(
      " By their access times, {} faulty addresses are no more alike than random ones. Suspect what all "
      "chips share: the memory clock, the power supply or the GPU itself.",
      addresses);
}

}  // namespace gpuvet::diagnosis
