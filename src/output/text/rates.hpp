// The tables of measured rates in the text report.
#pragma once

#include "model/report.hpp"

namespace gpuvet::output {

// Empty where no check measured one.
std::string describe_rates(const DeviceReport& device);

}  // namespace gpuvet::output
