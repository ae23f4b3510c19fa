// The list of checks. An entry names the function that makes a check, or several, in its family's folder.
#include "checks/catalog.hpp"

#include <fmt/format.h>

#include <unordered_map>

// Declares the function and calls it, so that a check's name stands here once.
#define ONE(function)               \
  [] {                              \
    extern Check function();        \
    return std::vector{function()}; \
  }()
#define SEVERAL(function)                 \
  [] {                                    \
    extern std::vector<Check> function(); \
    return function();                    \
  }()

#include "checks/logic/family.hpp"
#include "memory/sweeper.hpp"

namespace gpuvet {
namespace {

std::vector<Check> concatenate(std::initializer_list<std::vector<Check>> lists) {
  std::vector<Check> all;
  for (const std::vector<Check>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::vector<Check> checks_of(Subject subject, std::initializer_list<std::vector<Check>> lists) {
  std::vector<Check> all = concatenate(lists);
  for (Check& check : all) check.traits.subject = subject;
  return all;
}

}  // namespace

namespace memory {
std::vector<Check> checks() {
  std::vector<Check> all = checks_of(Subject::memory, {ONE(address_bits_check),
                                                       ONE(own_address_check),
                                                       ONE(march_check),
                                                       ONE(solid_inversions_check),
                                                       ONE(backgrounds_check),
                                                       ONE(random_inversions_check),
                                                       ONE(byte_inversions_check),
                                                       ONE(shifting_inversions_check),
                                                       ONE(walking_byte_check),
                                                       SEVERAL(walking_bit_checks),
                                                       ONE(random_blocks_check),
                                                       ONE(host_block_check),
                                                       ONE(block_move_check),
                                                       ONE(modulo_check),
                                                       ONE(scatter_check),
                                                       ONE(pages_check),
                                                       ONE(hammer_check),
                                                       ONE(toggle_check),
                                                       ONE(copy_check),
                                                       ONE(stress_check),
                                                       ONE(retention_check),
                                                       ONE(fade_check),
                                                       ONE(rates_benchmark)});
  for (Check& check : all) {
    check.needs.region = true;
    if (!check.programs)
      check.programs = [](const opencl::Device&, Level) { return std::vector{sweep_source()}; };
  }
  return all;
}
}  // namespace memory

namespace logic {
// These follow the memory checks, beside which they begin.
std::vector<Check> checks_after_memory() { return checks_of(Subject::arithmetic, {SEVERAL(search_checks)}); }
std::vector<Check> checks() {
  std::vector<Check> all =
      checks_of(Subject::arithmetic, {SEVERAL(lcg_checks), SEVERAL(sequence_checks), SEVERAL(atomics_checks),
                                      ONE(local_memory_check), ONE(cache_check)});
  for (Check& check : all) {
    if (!check.programs) check.programs = [](const opencl::Device& device, Level) { return sources(device); };
    check.traits.digests = true;
  }
  return all;
}
}  // namespace logic

namespace transfer {
std::vector<Check> checks() {
  return checks_of(Subject::link, {ONE(pinned_check), ONE(pageable_check), ONE(mapped_check),
                                   ONE(duplex_check), ONE(copy_check), ONE(latency_check)});
}
}  // namespace transfer

namespace api {
std::vector<Check> checks() {
  return checks_of(Subject::driver, {ONE(flags_check), ONE(sizes_check), ONE(rectangles_check),
                                     ONE(copy_check), ONE(fill_check), ONE(map_check), ONE(sub_buffers_check),
                                     ONE(shared_check), ONE(errors_check)});
}
}  // namespace api

namespace blas {
std::vector<Check> checks() {
  return checks_of(Subject::arithmetic,
                   {ONE(igemm_check), SEVERAL(routine_checks), SEVERAL(path_benchmarks)});
}
}  // namespace blas

namespace peer {
std::vector<Check> checks() { return checks_of(Subject::peers, {SEVERAL(link_checks)}); }
}  // namespace peer

namespace burn {
// burn.pulse is first, while the devices are still in step. burn.power heats the card for the memory checks.
std::vector<Check> opening_checks() {
  return checks_of(Subject::arithmetic, {ONE(pulse_check), ONE(power_check)});
}
// burn.reload follows the checks that load the card least, in which it has cooled.
std::vector<Check> closing_checks() {
  return checks_of(Subject::arithmetic, {ONE(reload_check), ONE(ramp_check), ONE(matrix_check),
                                         ONE(hot_search_check), SEVERAL(load_checks)});
}
}  // namespace burn

namespace {

// The memory checks stand together, so that the region is taken once.
std::vector<Check> listed_checks() {
  std::vector<Check> all = concatenate(
      {burn::opening_checks(), memory::checks(), logic::checks_after_memory(), logic::checks(),
       transfer::checks(), api::checks(), blas::checks(), burn::closing_checks(), peer::checks()});
  // A check that watches holds a slice of the region while those before it run.
  for (auto check = all.begin(); check != all.end() && !check->watch; ++check) {
    check->traits.spares_slice = check->needs.region && !check->needs.whole_region;
  }
  return all;
}

const Check* find_check(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Check*> checks;
    for (const Check& check : all_checks()) checks[check.name] = &check;
    return checks;
  }();
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : nullptr;
}

}  // namespace

const std::vector<Check>& all_checks() {
  static const std::vector<Check> checks = listed_checks();
  return checks;
}

const Check& check_named(std::string_view name) {
  if (const Check* check = find_check(name)) return *check;
  throw UsageError(fmt::format("there is no check called {}", name));
}

CheckTraits traits_of(std::string_view name) {
  const Check* check = find_check(name);
  return check != nullptr ? check->traits : CheckTraits{};
}

}  // namespace gpuvet
