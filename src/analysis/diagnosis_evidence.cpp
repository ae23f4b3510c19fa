#include "analysis/diagnosis_evidence.hpp"

#include <fmt/format.h>

#include <bit>
#include <set>

#include "analysis/causes.hpp"
#include "base/text.hpp"

namespace gpuvet::diagnosis {

Evidence::Evidence(const DeviceReport& report) : device(report) {
  std::set<std::uint64_t> offsets;
  for (const CheckResult& one : device.checks) {
    if (!has_wrong_data(one)) continue;
    wrong.push_back(&one);
    if (one.traits.offsets != Offsets::of_cell || !one.tally.lowest_offset) continue;
    placed.push_back(&one);
    tally.add(one.tally);
    for (const Fault& fault : one.faults) {
      if (!fault.region_offset) continue;
      faults.push_back(fault);
      offsets.insert(*fault.region_offset);
      if (fault.reread) ++(fault.reread == fault.expected ? right_rereads : wrong_rereads);
    }
  }
  distinct_offsets = offsets.size();
}

bool has_wrong_data(const CheckResult& check) {
  if (check.tally.words > 0 || (check.finding && check.finding->code == cause::wrong_data.code)) return true;
  return check.status == Status::fail && !(check.finding && check.finding->severity == Severity::fail);
}

std::uint64_t wrong_at(const Tally& tally, std::size_t bit) {
  return tally.read_as_one.at(bit) + tally.read_as_zero.at(bit);
}

std::optional<std::size_t> only_wrong_bit(const Tally& tally) {
  const std::uint32_t bits = wrong_bits(tally);
  if (!std::has_single_bit(bits)) return std::nullopt;
  return static_cast<std::size_t>(std::countr_zero(bits));
}

std::uint32_t wrong_bits(const Tally& tally) {
  std::uint32_t mask = 0;
  for (std::size_t bit = 0; bit < 32; ++bit) {
    if (wrong_at(tally, bit) > 0) mask |= 1U << bit;
  }
  return mask;
}

std::string name_bits(std::uint32_t mask) {
  std::vector<std::string> names;
  for (int bit = 0; bit < 32; ++bit) {
    const int run = std::countr_one(mask >> bit);
    if (run == 0) continue;
    names.push_back(run > 2 ? fmt::format("{} to {}", bit, bit + run - 1) : std::to_string(bit));
    if (run > 2) bit += run - 1;
  }
  return (std::has_single_bit(mask) ? "bit " : "bits ") + name_few(names, 32);
}

bool sees_stuck_cells(const CheckResult& check) {
  return check.traits.stuck_sightings > 0 && check.passes > 0 && !check.finding &&
         (check.status == Status::pass || check.status == Status::fail);
}

double words_behind(const Evidence& evidence, const CheckResult& check, std::uint64_t wrong_reads) {
  const double read_bytes = check.metrics.verified_bytes.value_or(0) * static_cast<double>(check.passes);
  if (!sees_stuck_cells(check) || read_bytes <= 0) return 0;
  double covered_bytes =
      check.metrics.covered_bytes.value_or(static_cast<double>(evidence.device.memory.tested_bytes));
  const CheckResult* holder = find_where(evidence.device.checks, holds_slice);
  if (holder != nullptr && check.traits.spares_slice)
    covered_bytes -= holder->metrics.slice_bytes.value_or(0);
  return static_cast<double>(wrong_reads) * covered_bytes / read_bytes;
}

bool only_own_address_failed(const Evidence& evidence) {
  return evidence.placed.size() == 1 && evidence.placed[0]->traits.stores_addresses;
}

bool recurred(const Checks& checks) {
  return checks.size() > 1 || (checks.size() == 1 && checks[0]->first_error < checks[0]->last_error);
}

std::string name_checks(const Checks& checks) { return name_few(transformed(checks, &CheckResult::name), 3); }

}  // namespace gpuvet::diagnosis
