// The list of every check.
#include <fmt/format.h>

#include <algorithm>

#include "checks/api/checks.hpp"
#include "checks/blas/checks.hpp"
#include "checks/burn/checks.hpp"
#include "checks/check.hpp"
#include "checks/logic/checks.hpp"
#include "checks/memory/checks.hpp"
#include "checks/memory/rates.hpp"
#include "checks/transfer/checks.hpp"
#include "model/text.hpp"

namespace gpuvet {
namespace {

// burn.pulse is first, while the devices are still in step. burn.power heats the card for the memory checks,
// which stand together so that the region is taken once. The fade's wait then lets it cool for burn.reload.
std::vector<Check> listed_checks() {
  std::vector<Check> checks{
      burn::pulse_check(),
      burn::power_check(),
      memory::address_bits_check(),
      memory::own_address_check(),
      memory::march_check(),
      memory::solid_inversions_check(),
      memory::backgrounds_check(),
      memory::random_inversions_check(),
      memory::byte_inversions_check(),
      memory::shifting_inversions_check(),
      memory::walking_byte_check(),
      memory::true_walking_check(memory::Walker::one, 8),
      memory::true_walking_check(memory::Walker::zero, 8),
      memory::true_walking_check(memory::Walker::one, 32),
      memory::true_walking_check(memory::Walker::zero, 32),
      memory::random_blocks_check(),
      memory::host_block_check(),
      memory::block_move_check(),
      memory::modulo_check(),
      memory::scatter_check(),
      memory::copy_check(),
      memory::stress_check(),
      memory::retention_check(),
      memory::fade_check(),
      memory::rates_benchmark(),
      burn::reload_check(),
  };
  for (const std::vector<Check>& family : {logic::checks(),
                                           transfer::checks(),
                                           api::checks(),
                                           {matrices::igemm_check()},
                                           matrices::routine_checks(),
                                           matrices::path_benchmarks()}) {
    checks.insert(checks.end(), family.begin(), family.end());
  }
  checks.push_back(burn::matrix_check());
  for (const std::string& load : burn::load_names()) checks.push_back(burn::load_check(load));
  return checks;
}

}  // namespace

const std::vector<Check>& all_checks() {
  static const std::vector<Check> checks = listed_checks();
  return checks;
}

bool is_benchmark(const Check& check) {
  return any_glob_matches({"bench.*", "memory.copy", "transfer.*", "blas.igemm"}, check.name);
}

const Check& check_named(std::string_view name) {
  const std::vector<Check>& checks = all_checks();
  const auto found =
      std::find_if(checks.begin(), checks.end(), [&](const Check& check) { return check.name == name; });
  if (found == checks.end()) throw UsageError(fmt::format("there is no check called {}", name));
  return *found;
}

}  // namespace gpuvet
