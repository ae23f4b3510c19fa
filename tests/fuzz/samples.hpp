// What the seeds are made from.
#pragma once

#include "model/report.hpp"

namespace gpuvet::fuzz {

// What the program wrote to --log for a healthy card and one with a stuck bit.
std::string logged_run();

// Short runs, which between them have every kind of event.
std::vector<std::vector<Event>> sample_runs();

// The folds of those, and the report that ends the log.
std::vector<Report> sample_reports();

}  // namespace gpuvet::fuzz
