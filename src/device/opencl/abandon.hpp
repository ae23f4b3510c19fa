// For what cannot be released, since a release may wait for a hung kernel for ever.
#pragma once

#include <atomic>

namespace gpuvet::opencl {

// Keeps `owner` reachable until the process ends, so that the caller's leak checker does not report it.
inline void abandon(const void* owner) {
  struct Entry {
    const void* owner;
    const Entry* earlier = nullptr;
  };
  static std::atomic<const Entry*> latest;
  auto* entry = new Entry{owner};
  entry->earlier = latest.exchange(entry);
}

}  // namespace gpuvet::opencl
