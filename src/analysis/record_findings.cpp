// What a card and its driver have recorded, in the run and before it.
#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "analysis/health_findings.hpp"
#include "analysis/verdict.hpp"
#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuvet {
namespace {

// NVIDIA takes a card back at these.
constexpr std::uint64_t most_uncorrectable_remaps = 512;
constexpr std::uint64_t most_retired_pages = 60;
// Fewer are normal in a card's life.
constexpr std::uint64_t many_corrected_errors = 10'000;
constexpr std::uint64_t many_retired_pages = 10;

void judge_damage(const Health& health, std::vector<Finding>& findings) {
  const Damage& damage = health.damage;
  int rule = 0;
  const auto add_if = [&](bool holds, const Cause& why, std::string message) {
    ++rule;
    if (holds) findings.push_back(make_finding(why, std::move(message), std::to_string(rule)));
  };
  const auto counted = [](std::optional<std::uint64_t> count, const char* noun) {
    return format_count(count.value_or(0), noun);
  };
  const std::string pages =
      fmt::format("The card has retired {} of its memory.", counted(damage.retired_pages, "bad page"));
  // AMD's limit grows with the memory, and its driver logs when that is reached.
  const bool out_of_pages = health.properties.source == "NVML" && damage.retired_pages >= most_retired_pages;
  add_if(damage.sram_threshold_exceeded == true, cause::worn_out,
         "The card has had more uncorrectable errors in its on-chip memory than its maker allows.");
  add_if(damage.unrepairable_memory == true, cause::worn_out, "The card has memory that cannot be repaired.");
  add_if(damage.remapped_for_uncorrectable >= most_uncorrectable_remaps, cause::worn_out,
         fmt::format("The card has replaced {} for uncorrectable errors.",
                     counted(damage.remapped_for_uncorrectable, "row")));
  add_if(out_of_pages, cause::worn_out, pages);
  add_if(!out_of_pages && damage.retired_pages >= many_retired_pages, cause::damaged, pages);
  add_if(damage.pages_not_retired > 0U, cause::damaged,
         fmt::format("The driver could not retire {}.", counted(damage.pages_not_retired, "bad page")));
  add_if(
      damage.banks_without_spares > 0U, cause::damaged,
      fmt::format("No spare row is left in {} of the memory.", counted(damage.banks_without_spares, "bank")));
  add_if(damage.inforom_corrupt == true, cause::damaged,
         "The card's InfoROM, which keeps its error records, is corrupt.");
  if (damage.recovery > Action::none) {
    const char* need = damage.recovery == Action::reboot ? "the machine must be rebooted before the card"
                                                         : "the card must be reset before it";
    Finding& finding =
        add_finding(findings, cause::recovery_needed, "The driver says that {} is used.", need);
    finding.subject = name_of(*damage.recovery);
    finding.action = damage.recovery;
  }
}

void judge_earlier_errors(const Health& health, std::vector<Finding>& findings) {
  const auto describe = [](const char* noun, const std::optional<Counter>& counter,
                           std::optional<std::uint64_t> life, std::uint64_t least) {
    const std::uint64_t since_load = counter ? counter->first : 0;
    const std::uint64_t in_life = life.value_or(0) - std::min(life.value_or(0), counter ? counter->rise : 0);
    if (std::max(since_load, in_life) < least) return std::string();
    if (in_life <= since_load)
      return fmt::format("Before this run, the card had counted {} since its driver was loaded.",
                         format_count(since_load, noun));
    return fmt::format(
        "Before this run, the card had counted {} in its life, and {} since its driver was loaded.",
        format_count(in_life, noun), since_load);
  };
  std::string text =
      describe("uncorrectable ECC error", health.ecc_uncorrectable, health.damage.life_uncorrectable, 1);
  if (!text.empty()) {
    std::vector<std::string> blocks;
    for (const auto& [block, count] : health.damage.uncorrectable_by_block)
      blocks.push_back(fmt::format("{} in {}", count, block));
    if (!blocks.empty()) text += fmt::format(" By now there are {}.", join(blocks, ", "));
    const bool is_recent = health.ecc_uncorrectable && health.ecc_uncorrectable->first > 0;
    add_finding(findings, cause::earlier_errors, "{}", text).action =
        is_recent ? Action::reset : Action::retest;
  }
  text = describe("corrected ECC error", health.ecc_corrected, health.damage.life_corrected,
                  many_corrected_errors);
  if (!text.empty()) findings.push_back(make_finding(cause::earlier_errors, text, "corrected"));
}

void judge_events(const Health& health, std::vector<Finding>& findings) {
  for (const DriverEvent& event : health.events) {
    if (event.harm == Harm::none) continue;
    const bool fails = event.during_run && event.harm == Harm::hardware;
    Finding& finding = add_finding(
        findings, fails ? cause::hardware_event : cause::driver_event, "{}, the driver reported {}{}: {}.",
        event.during_run ? "During the run" : "Since boot", event.name,
        event.count > 1 ? " " + format_count(event.count, "time") : "", event.meaning);
    finding.subject = event.name + (event.during_run ? "" : " since boot");
    finding.action = event.action;
  }
}

}  // namespace

void judge_records(const Health& health, std::vector<Finding>& findings) {
  judge_damage(health, findings);
  judge_events(health, findings);
  judge_earlier_errors(health, findings);
}

std::vector<std::string> unread_evidence(const Health& health) {
  std::vector<std::string> kinds;
  const auto add_unless = [&](bool known, const char* kind) {
    if (!known) kinds.emplace_back(kind);
  };
  add_unless(health.celsius.has_value(), "temperature");
  add_unless(health.ecc_uncorrectable && health.counts_current != false, "ECC counts");
  add_unless(health.remapped_rows || health.damage.retired_pages, "replaced memory");
  add_unless(health.link_replays || health.link_corrected, "link errors");
  add_unless(health.properties.source != "NVML" || health.properties.hears_xids == true, "Xid events");
  add_unless(health.properties.reads_kernel_log == true, "the kernel log");
  return kinds;
}

}  // namespace gpuvet
