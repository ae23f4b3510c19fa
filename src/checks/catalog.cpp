// The order of the families. Each lists its own checks, in its checks.hpp.
#include <fmt/format.h>

#include <algorithm>

#include "checks/api/checks.hpp"
#include "checks/blas/checks.hpp"
#include "checks/burn/checks.hpp"
#include "checks/check.hpp"
#include "checks/logic/checks.hpp"
#include "checks/memory/checks.hpp"
#include "checks/transfer/checks.hpp"
#include "model/text.hpp"

namespace gpuvet {
namespace {

// burn.pulse is first, while the devices are still in step. burn.power heats the card for the memory checks,
// which stand together so that the region is taken once. The fade's wait then lets it cool for burn.reload.
std::vector<Check> listed_checks() {
  return concatenate({{burn::pulse_check(), burn::power_check()},
                      memory::checks(),
                      {burn::reload_check()},
                      logic::checks(),
                      transfer::checks(),
                      api::checks(),
                      matrices::checks(),
                      burn::closing_checks()});
}

}  // namespace

std::vector<Check> concatenate(std::initializer_list<std::vector<Check>> lists) {
  std::vector<Check> all;
  for (const std::vector<Check>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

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
