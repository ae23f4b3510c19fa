// Wrong data that fits no rule: what it does show, where it is thin, and what would tell more.
#include <fmt/format.h>

#include <bit>

#include "analysis/causes.hpp"
#include "analysis/channel.hpp"
#include "analysis/diagnosis.hpp"
#include "analysis/diagnosis_rules.hpp"
#include "base/text.hpp"

namespace gpuvet::diagnosis {
namespace {

bool memory_was_clean(const Evidence& evidence) {
  const auto clears_memory = [](const CheckResult& check) {
    return check.traits.clears_memory && check.status == Status::pass;
  };
  const auto subject_of = [](const CheckResult* check) { return check->traits.subject; };
  return std::ranges::any_of(evidence.device.checks, clears_memory) &&
         !contains(evidence.wrong, Subject::memory, subject_of);
}

std::string shape_in_memory(const Evidence& evidence) {
  const Tally& tally = evidence.tally;
  if (tally.words < 2) return "";
  const std::string count = format_count(tally.words, "wrong word");
  if (tally.lowest_offset == tally.highest_offset && only_wrong_bit(tally)) {
    return fmt::format(
        " In all, that bit alone was wrong {}, which does not show it stuck: the cell may be weak, or "
        "disturbed by another.",
        format_count(tally.words, "time"));
  }
  if (*tally.lowest_offset / sector_bytes == *tally.highest_offset / sector_bytes) {
    const bool may_be_bridge = std::popcount(wrong_bits(tally)) <= 2;
    return fmt::format(" All {} lie in one 32-byte sector, but not in one cell{}.", count,
                       may_be_bridge ? "; a bridge between cells does that" : "");
  }
  return fmt::format(
      " In all, {} lie between offsets {:#x} and {:#x} of the region, and fit no single cause.", count,
      *tally.lowest_offset, *tally.highest_offset);
}

std::string suspects_for(const Evidence& evidence, const CheckResult& check) {
  if (!evidence.placed.empty()) return shape_in_memory(evidence);
  if (check.traits.offsets == Offsets::after_move)
    return " The offset is where the data ended, which need not be where it was spoiled.";
  if (check.traits.subject == Subject::driver)
    return " That points at the driver's buffer calls or the host link.";
  if (check.metrics.errors.on_device > 0) {
    return " Data was spoiled inside the device, so the link is not shown to be at fault.";
  }
  if (check.traits.subject != Subject::arithmetic) return "";
  const auto& units = check.metrics.errors.by_unit;
  std::string text;
  if (units.size() == 1) {
    text = fmt::format(" What could be traced came from compute unit {}, which is too little to blame it.",
                       units.begin()->first);
  } else if (!units.empty()) {
    text = fmt::format(" They came from {}.", format_count(units.size(), "compute unit"));
  }
  if (!memory_was_clean(evidence)) return text + " Memory was not shown to be good, so it may be the cause.";
  return text + " The memory checks were clean, which points at the arithmetic" +
         (check.traits.heats ? ", or at memory under load." : ".");
}

std::vector<std::string> gaps_in(const Evidence& evidence, const Checks& checks) {
  const std::uint64_t words = sum_of(checks, [](const CheckResult* check) { return check->tally.words; });
  const std::uint64_t listed = sum_of(checks, [](const CheckResult* check) { return check->faults.size(); });
  std::vector<std::string> gaps;
  if (!recurred(evidence.wrong) && words <= 1) gaps.emplace_back("one sighting");
  if (!evidence.placed.empty() && evidence.right_rereads + evidence.wrong_rereads == 0) {
    gaps.emplace_back("no second read to tell a bad cell from a bad read");
  }
  if (listed > 0 && listed < words) gaps.push_back(fmt::format("only {} of the words listed", listed));
  return gaps;
}

std::string options_to_learn_more(const Evidence& evidence, const CheckResult& check) {
  const Subject subject = check.traits.subject;
  if (subject == Subject::memory || subject == Subject::peers) return "--only 'memory.*' --level standard";
  if (subject == Subject::driver || subject == Subject::link) return "--only 'memory.*,transfer.*,api.*'";
  return memory_was_clean(evidence) ? "--only 'logic.*,burn.*' --level standard"
                                    : "--only 'memory.*,logic.*'";
}

}  // namespace

Explanation describe_unexplained(const Evidence& evidence) {
  const Checks checks = evidence.placed.empty() ? Checks{evidence.wrong.front()} : evidence.placed;
  const CheckResult& lead = *checks.front();
  std::string message = describe_faults(lead) + "." + suspects_for(evidence, lead);
  const std::vector<std::string> gaps = gaps_in(evidence, checks);
  if (!gaps.empty() && judged_as(evidence.device, ChannelExtent::spread) == nullptr) {
    // Many wrong words are ample evidence of a fault, if not of its cause.
    message += lead.tally.words > 1
                   ? fmt::format(" The cause could not be narrowed down ({}).", join(gaps, "; "))
                   : fmt::format(" The evidence is thin: {}.", join(gaps, "; "));
  }
  Finding finding = make_finding(cause::wrong_data, message);
  if (std::ranges::all_of(evidence.wrong, [](const CheckResult* check) {
        return check->traits.subject == Subject::driver;
      })) {
    finding.next_step = "Try another driver version, and reseat the card, before you blame the card itself.";
    finding.action = Action::change_driver;
  }
  // One sighting may have been a stray particle.
  if (finding.action == Action::replace && lead.tally.words == 1 && !recurred(evidence.wrong))
    finding.action = Action::retest;
  finding.next_step +=
      fmt::format(" To learn more, run gpuvet with {}.", options_to_learn_more(evidence, lead));
  return {finding, checks};
}

}  // namespace gpuvet::diagnosis
