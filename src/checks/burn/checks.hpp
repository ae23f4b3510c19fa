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

}  // namespace gpuvet::burn
