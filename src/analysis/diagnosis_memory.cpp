// Causes in memory that the kind of check shows: aliased addresses, data that fades, and wrong reads.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "analysis/diagnosis_rules.hpp"

#include "analysis/causes.hpp"

namespace gpuvet::diagnosis {
namespace {

// The one bit in which the address that a word holds differs from its own. The other cell may have been
// inverted already, which leaves that bit as the only right one.
std::optional<int> aliased_bit(const Fault& fault) {
  const std::uint32_t wrong = fault.expected.bits ^ fault.actual.bits;
  const std::uint32_t distance = std::has_single_bit(wrong) ? wrong : ~wrong;
  if (!std::has_single_bit(distance)) return std::nullopt;
  return std::countr_zero(distance) + (is_high_half(fault) ? 32 : 0);
}

// The list is only a sample, so the exact totals must agree with it: under aliasing, the other bits are wrong
// only where a whole word was inverted.
bool other_bits_are_alike(const Tally& tally, std::size_t address_bit) {
  for (std::size_t bit = 0; bit < 32; ++bit) {
    if (bit != address_bit && wrong_at(tally, bit) != wrong_at(tally, (address_bit + 1) % 32)) return false;
  }
  return true;
}

// Whether the slice was right when first read, so that its pattern tests cannot be what failed.
bool slice_failed_late(const Evidence& evidence, const CheckResult& holder) {
  const std::vector<CheckResult>& checks = evidence.device.checks;
  const auto first =
      std::ranges::find_if(checks, [](const CheckResult& check) { return check.traits.spares_slice; });
  if (first == checks.end() || first + 1 == checks.end()) return false;
  const std::optional<Seconds> second_read = (first + 1)->first_start;
  return second_read && holder.first_error >= second_read;
}

// Whether it found the cells good when it read them at once.
bool passed_without_waiting(const CheckResult& check) {
  return check.traits.stuck_sightings > 0 && check.traits.wait == Wait::none &&
         check.status == Status::pass && check.passes > 0;
}

// The slice is never rewritten within a pass, so it shows one loss at every read.
bool was_lost_once(const Evidence& evidence) {
  if (evidence.placed.size() > 1 || evidence.placed[0]->traits.wait == Wait::while_idle)
    return evidence.tally.words == 1;
  return std::ranges::all_of(
      evidence.faults, [&](const Fault& fault) { return fault.expected == evidence.faults[0].expected; });
}

std::string describe_loss(const CheckResult& check) {
  const Fault& fault = check.faults.front();
  return fmt::format("buffer {} offset {:#x} turned from {:#010x} to {:#010x}", fault.buffer, fault.offset,
                     fault.expected.bits, fault.actual.bits);
}

}  // namespace

std::optional<Explanation> explain_aliasing(const Evidence& evidence) {
  const CheckResult* own = find_where(evidence.device.checks,
                                      [](const CheckResult& check) { return check.traits.stores_addresses; });
  if (own == nullptr || own->tally.lowest_offset == own->tally.highest_offset) return std::nullopt;
  std::vector<Fault> telling;
  for (const Fault& fault : own->faults) {
    if (!fault.region_offset || fault.reread == fault.expected) return std::nullopt;
    // The half of the address in which two cells agree shows only that one of them was inverted.
    if (fault.actual.bits != ~fault.expected.bits) telling.push_back(fault);
  }
  constexpr std::size_t fewest_words = 4;
  if (telling.size() < fewest_words) return std::nullopt;
  const std::optional<int> bit = aliased_bit(telling.front());
  if (!bit || *bit < 3 || !other_bits_are_alike(own->tally, *bit % 32)) return std::nullopt;
  const std::uint64_t distance = std::uint64_t{1} << *bit;
  const std::uint64_t region_bytes = evidence.device.memory.tested_bytes;
  for (const Fault& fault : telling) {
    if (aliased_bit(fault) != bit || (*fault.region_offset ^ distance) >= region_bytes) return std::nullopt;
  }
  // A bad data bit also turns an address into another. Unlike aliasing, it spoils just that bit of other
  // patterns, and a stuck one errs in one direction.
  const bool both_ways = own->tally.read_as_one[*bit % 32] > 0 && own->tally.read_as_zero[*bit % 32] > 0;
  if (only_wrong_bit(evidence.tally) && !(only_own_address_failed(evidence) && both_ways))
    return std::nullopt;

  const std::uint64_t offset = round_down(*telling.front().region_offset, 8);
  Explanation explanation{
      make_finding(cause::aliasing,
                   fmt::format("some addresses that differ only in address bit {} lead to the same cell: "
                               "offset {:#x} of the region held what was written to {:#x}. The bit is the "
                               "region's, and need not be the same physical address line.",
                               *bit, offset, offset ^ distance)),
      evidence.placed};
  explanation.gist = "different addresses lead to the same cells";
  std::erase(explanation.checks, own);
  explanation.checks.insert(explanation.checks.begin(), own);
  return explanation;
}

std::optional<Explanation> explain_retention(const Evidence& evidence) {
  if (evidence.faults.empty() || evidence.wrong_rereads < evidence.faults.size()) return std::nullopt;
  const CheckResult* lead = nullptr;
  for (const CheckResult* check : evidence.placed) {
    if (check->traits.wait == Wait::incidental) continue;
    const bool waited = check->traits.wait == Wait::while_idle ||
                        (holds_slice(*check) && slice_failed_late(evidence, *check));
    if (!waited || check->faults.empty()) return std::nullopt;
    if (lead == nullptr) lead = check;
  }
  if (lead == nullptr) return std::nullopt;

  Explanation explanation{.checks = evidence.placed};
  std::erase(explanation.checks, lead);
  explanation.checks.insert(explanation.checks.begin(), lead);
  std::string message;
  if (lead->traits.wait == Wait::while_idle) {
    const CheckResult* control = find_where(evidence.device.checks, passed_without_waiting);
    if (control == nullptr) return std::nullopt;
    explanation.company = {control};
    const auto wait = lead->parameters.find("wait");
    const Seconds* time = wait != lead->parameters.end() ? std::get_if<Seconds>(&wait->second) : nullptr;
    message =
        fmt::format("data did not last while memory was idle{}: {}, though {}, which reads at once, passed.",
                    time != nullptr ? " for " + format_time(*time) : "", describe_loss(*lead), control->name);
  } else {
    for (const CheckResult& check : evidence.device.checks) {
      if (check.traits.subject == Subject::memory && check.first_start) explanation.company.push_back(&check);
    }
    message = fmt::format(
        "data that was right when written did not last: {}. The rest of memory was busy, so a disturbance "
        "from another cell would look the same; --only memory.march,memory.fade waits with memory idle.",
        describe_loss(*lead));
  }
  if (evidence.tally.lowest_offset != evidence.tally.highest_offset) {
    message += fmt::format(" In all there were {}.", format_count(evidence.tally.words, "wrong word"));
  } else if (was_lost_once(evidence)) {
    message += " One word was lost once, which a chance upset could also do: see whether it repeats.";
  }
  explanation.finding = make_finding(cause::retention, message);
  return explanation;
}

std::optional<Explanation> explain_bad_read(const Evidence& evidence) {
  if (!all_rereads_right(evidence)) return std::nullopt;
  Explanation explanation{.checks = evidence.placed};
  const auto was_reread = [](const Fault& fault) { return fault.region_offset && fault.reread; };
  std::stable_partition(explanation.checks.begin(), explanation.checks.end(), [&](const CheckResult* check) {
    return std::ranges::any_of(check->faults, was_reread);
  });
  const Fault& fault = *std::ranges::find_if(evidence.faults, was_reread);
  std::string message = fmt::format(
      "buffer {} offset {:#x} was read as {:#010x}, not {:#010x}, but a second read was right: the cell held "
      "its data, and the read went wrong.",
      fault.buffer, fault.offset, fault.actual.bits, fault.expected.bits);
  if (evidence.tally.words == 1) {
    message += " It was seen once; --duration 10m shows how often it happens.";
  } else {
    message += fmt::format(" Of {}, {} had a second read, and none of those was wrong.",
                           format_count(evidence.tally.words, "wrong word"), evidence.right_rereads);
  }
  explanation.finding = make_finding(cause::bad_read, message);
  return explanation;
}

}  // namespace gpuvet::diagnosis
