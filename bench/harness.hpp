// What the benchmark programs share. Each prints lines of a name, a tab and a number.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "device/opencl/device.hpp"
#include "device/opencl/discovery.hpp"
#include "os/opencl_drivers.hpp"

namespace gpuvet::bench {

// The first device of the first driver, which is a GPU where there is one.
inline opencl::Device open_first_device() {
  const std::vector<os::Driver> drivers = os::find_drivers();
  if (drivers.empty()) throw std::runtime_error("no OpenCL driver is installed");
  const os::SoleDriver sole(drivers.front().library);
  const std::vector<opencl::Discovered> devices = opencl::list_devices(opencl::list_platforms());
  if (devices.empty()) throw std::runtime_error(drivers.front().library + " offers no device");
  fmt::print("# {}, driver {}\n", devices.front().info.name, devices.front().info.driver);
  return {devices.front().device, opencl::ProgramCache::for_user()};
}

inline opencl::Device open_nvidia_card() {
  opencl::Device device = open_first_device();
  if (!device.capabilities().has_ptx()) throw std::runtime_error("this needs an NVIDIA card");
  return device;
}

// By the host's clock, after one call to warm up.
inline Seconds median_time(int repeats, const std::function<void()>& work) {
  work();
  std::vector<Seconds> times;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const Seconds start = monotonic_now();
    work();
    times.push_back(monotonic_now() - start);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

inline void print_figure(const std::string& name, double value) {
  fmt::print("{}\t{:.6g}\n", name, value);
  std::fflush(stdout);
}

// Runs a benchmark's body, and turns an exception into a message.
inline int guarded(const std::function<void()>& body) {
  try {
    body();
    return 0;
  } catch (const cl::Error& error) {
    fmt::print(stderr, "{}\n", opencl::describe(error));
  } catch (const opencl::BuildFailed& error) {
    fmt::print(stderr, "{}\n{}\n", error.what(), error.log);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 1;
}

}  // namespace gpuvet::bench
