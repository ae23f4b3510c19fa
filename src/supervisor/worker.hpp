// The body of a worker process. All OpenCL and sensor calls are made here.
#pragma once

#include "model/event.hpp"

namespace gpuvet {

// The exit status by which a worker asks to be started again after a driver error.
inline constexpr int worker_restart_status = 75;

[[noreturn]] void run_worker();

// For its jobs. rest() returns false, and sooner, if the supervisor has something to say.
bool rest(Seconds time, const Emit& emit);
[[noreturn]] void exit_finished(const Emit& emit);

}  // namespace gpuvet
