// The report as one page that needs no network, to send to a seller or a vendor.
#pragma once

#include "output/formats.hpp"

namespace gpuvet::output {

std::string render_html(const Report& report, const Style& style);

}  // namespace gpuvet::output
