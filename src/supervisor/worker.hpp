// The body of a worker process. All OpenCL and sensor calls are made here.
#pragma once

namespace gpuvet {

// The exit status by which a worker asks to be started again after a driver error.
inline constexpr int worker_restart_status = 75;

[[noreturn]] void run_worker();

}  // namespace gpuvet
