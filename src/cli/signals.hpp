// Signals outside a run. During one, the supervisor takes them.
#pragma once

#include <functional>

#include "output/status_line.hpp"

namespace gpuvet::cli {

// From now on, a signal that would end the process gives that system's unknown.
void answer_signals_as(output::ExitStyle style);

// For the last line, so that no second one can follow it.
void hold_signals();

// Starts a detached thread that takes no signal away from the supervisor.
void start_deaf_thread(std::function<void()> work);

}  // namespace gpuvet::cli
