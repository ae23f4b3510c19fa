// Exits with 1 if start_detached lets its work begin while pthread_detach, which is made slow here, has yet
// to run.
#include <pthread.h>

#include <atomic>
#include <chrono>

#include "base/detached_thread.hpp"

namespace {
std::atomic<bool> is_detached = false;
}

extern "C" int __real_pthread_detach(pthread_t thread);

extern "C" int __wrap_pthread_detach(pthread_t thread) {
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  const int status = __real_pthread_detach(thread);
  is_detached = true;
  return status;
}

int main() {
  std::packaged_task<bool()> work([] { return is_detached.load(); });
  std::future<bool> was_detached = work.get_future();
  gpuvet::start_detached(std::move(work));
  return was_detached.get() ? 0 : 1;
}
