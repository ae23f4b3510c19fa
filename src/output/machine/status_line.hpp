// One line and an exit code, as monitoring systems want them from a plug-in.
#pragma once

#include "model/names.hpp"

namespace gpuvet::output {

enum class ExitStyle { nagios, npd, slurm };

constexpr auto names_of(ExitStyle /*tag*/) { return word_list("nagios", "npd", "slurm"); }

// Anything but a verdict on the hardware.
constexpr int unknown_exit_code(ExitStyle style) { return style == ExitStyle::nagios ? 3 : 2; }

int styled_exit_code(ExitStyle style, const Report& report);
std::string status_line(ExitStyle style, const Report& report);
std::string unknown_line(ExitStyle style, std::string_view cause);

}  // namespace gpuvet::output
