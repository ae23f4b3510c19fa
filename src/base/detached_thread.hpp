// Threads that nobody joins, for work that may block in a driver or on a file for ever.
#pragma once

#include <future>
#include <thread>
#include <utility>

namespace gpuvet {

// The work begins only once its thread is detached. If a thread is detached while it ends, MinGW's
// winpthreads frees its record twice, and later gives two threads one identity.
template <class Work>
void start_detached(Work work) {
  std::promise<void> detached;
  std::thread([is_detached = detached.get_future(), work = std::move(work)]() mutable {
    is_detached.wait();
    work();
  }).detach();
  detached.set_value();
}

}  // namespace gpuvet
