#include "os/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "os/system.hpp"

namespace gpuvet::os {

void in_parallel(std::size_t count, std::uint64_t steps, const std::function<void(std::size_t)>& work) {
  const std::size_t threads =
      std::clamp<std::uint64_t>(count * steps / worth_a_thread, 1, std::min<std::size_t>(usable_cores(), 8));
  std::atomic<std::size_t> next = 0;
  const auto take_part = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> helpers(threads - 1);
  for (std::future<void>& helper : helpers) helper = std::async(take_part);
  take_part();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace gpuvet::os
