// What a node's job printed.
#pragma once

#include "model/report.hpp"

namespace gpuvet::fleet {

// A site's task prolog and epilog may print round the report. Throws a FormatError.
Report report_within(const std::string& output);

}  // namespace gpuvet::fleet
