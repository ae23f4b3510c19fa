// What reports of earlier releases say in other ways. saved_overview.cpp does the same for overviews.
#pragma once

#include "model/report.hpp"

namespace gpuvet {

// For every report that is read, or made from a log.
void bring_up_to_date(Report& report);

// Only for a report that is to be judged with others. One that is shown again leaves this unknown.
void derive_choice_of_devices(Report& report);

}  // namespace gpuvet
