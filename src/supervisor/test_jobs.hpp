// In a worker: the jobs that run checks. None returns. No destructor runs either, since the system frees
// everything sooner, and cannot be asked to wait for a device that does not answer.
#pragma once

#include "model/event.hpp"
#include "model/job.hpp"

namespace gpuvet {

[[noreturn]] void test_device(const job::TestDevice& work, const Emit& emit);
[[noreturn]] void test_in_bursts(const job::TestInBursts& work, const Emit& emit);
[[noreturn]] void test_links(const job::TestLinks& work, const DeviceSink& send);

}  // namespace gpuvet
