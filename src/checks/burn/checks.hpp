// The burn checks. docs/burn.md says how they verify.
#pragma once

#include "checks/check.hpp"

namespace gpuvet::burn {

Check power_check();
Check reload_check();
Check pulse_check();
Check matrix_check();

// The loads that burn.power chooses from, as its parameter `load` names them.
const std::vector<std::string>& load_names();
// burn.NAME: that load alone.
Check load_check(const std::string& name);

// Those that end a run. The catalog gives the other three their places.
inline std::vector<Check> closing_checks() {
  std::vector all{matrix_check()};
  for (const std::string& load : load_names()) all.push_back(load_check(load));
  return all;
}

}  // namespace gpuvet::burn
