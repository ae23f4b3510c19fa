#include "checks/logic/company_faults.hpp"

#include <fmt/format.h>

#include "memory/record.hpp"

namespace gpuvet::search {

void CompanyFaults::add(const std::vector<CompanyError>& errors) {
  memory::Mismatches found;
  for (const auto& [role, where, expected, actual] : errors) {
    const bool multiplied = role == Role::multiplies;
    // Whichever lane reads a bad cell finds it wrong.
    if (!multiplied && !is_memory_sound()) {
      ++found.tally.words;
      continue;
    }
    if (where.unit) context_.units().add(*where.unit, 1);
    found.add({.expected = {expected},
               .actual = {actual},
               .detail = fmt::format(
                   "{} beside the search, in {},",
                   multiplied ? "a digest of the products" : "the mask of wrong bits in the memory read",
                   where.name_with_unit())});
  }
  context_.found(found.tally, std::move(found.faults));
}

bool CompanyFaults::is_memory_sound() {
  if (has_bad_memory_ || monotonic_now() < trusted_until_) return !has_bad_memory_;
  memory::Mismatches found;
  inputs_.verify([&](std::uint64_t offset, std::uint32_t expected, std::uint32_t actual) {
    found.add({0, offset, {}, {expected}, {actual}, {}, "an input of the search in the device's memory"});
  });
  context_.found(found.tally, std::move(found.faults));
  has_bad_memory_ = found.tally.words > 0;
  trusted_until_ = monotonic_now() + Seconds(2);
  return !has_bad_memory_;
}

}  // namespace gpuvet::search
