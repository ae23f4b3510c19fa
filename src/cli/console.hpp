// Standard output and standard error.
#pragma once

#include <string_view>

#include "output/progress.hpp"

namespace gpuvet::cli {

// Returns false, after saying why on standard error, where the text could not be written.
bool print(std::string_view text);
void print_error(std::string_view message);

// Whether standard output is a terminal on which colour is welcome.
bool wants_colour();

// Progress on standard error.
output::Progress console_progress();

}  // namespace gpuvet::cli
