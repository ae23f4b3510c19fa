// Finds addresses that share a slice of NVIDIA's L2 cache with a given one, by a method that owes nothing to
// fingerprints: atomics on two such addresses wait for each other. It overwrites the words that it tries.
#pragma once

#include "base/seed.hpp"
#include "device/opencl/device.hpp"
#include "memory/span.hpp"

namespace gpuvet::bench {

struct Hammering {
  std::size_t group_size = 0;
  cl_uint rounds = 0;
  cl_uint words = 0;  // side by side at each address
};

// On an H200 the first picks a slice and its neighbour. The second also picks two in the other half of the
// cache, whose fingerprints are nothing like theirs.
inline constexpr Hammering light_hammering{32, 16, 1};
inline constexpr Hammering heavy_hammering{256, 32, 8};

class ContentionFinder {
 public:
  ContentionFinder(opencl::Device& device, memory::Spans spans, Hammering hammering)
      : device_(device),
        spans_(std::move(spans)),
        hammering_(hammering),
        kernel_(device.build({"contention", source}), "contend") {}

  // Offsets in the region, beginning with a random one.
  std::vector<std::uint64_t> find(std::size_t count, Rng& rng) {
    const auto draw = [&] { return round_down(rng.below(total_bytes(spans_)), 32); };
    std::vector<std::uint64_t> found{draw()};
    for (std::size_t tried = 0; found.size() < count;) {
      if (tried > 1000 * count) throw std::runtime_error("too few addresses contend on this card");
      std::vector<std::uint64_t> suspects(512);
      std::ranges::generate(suspects, draw);
      tried += suspects.size();
      const std::vector<double> times = time_beside(found.front(), suspects);
      const double limit = 1.15 * median_of(times);
      suspects = slower_than(limit, suspects, times);
      // Any launch may be delayed once.
      for (int again = 0; again < 2; ++again)
        suspects = slower_than(limit, suspects, time_beside(found.front(), suspects));
      found.insert(found.end(), suspects.begin(), suspects.end());
    }
    found.resize(count);
    return found;
  }

 private:
  static constexpr const char* source = R"(
__kernel void contend(__global uint* one, ulong one_word, __global uint* other, ulong other_word, uint rounds,
                      uint words) {
  __global uint* word = (get_group_id(0) % 2 ? other + other_word : one + one_word) + get_local_id(0) % words;
  uint sum = 0;
  for (uint round = 0; round < rounds; ++round) sum += atomic_xchg(word, round);
  if (sum == 0x12345678) *word = sum;  // only so that each atomic must answer
})";

  static std::vector<std::uint64_t> slower_than(double limit, const std::vector<std::uint64_t>& offsets,
                                                const std::vector<double>& times) {
    std::vector<std::uint64_t> slower;
    for (std::size_t index = 0; index < offsets.size(); ++index) {
      if (times[index] > limit) slower.push_back(offsets[index]);
    }
    return slower;
  }

  std::vector<double> time_beside(std::uint64_t reference, const std::vector<std::uint64_t>& offsets) {
    const memory::Span one = clip(spans_, reference, reference + 4).at(0);
    const std::vector<cl::Event> launches = transformed(offsets, [&](std::uint64_t offset) {
      const memory::Span other = clip(spans_, offset, offset + 4).at(0);
      opencl::set_arguments(kernel_, one.buffer, cl_ulong{one.offset / 4}, other.buffer,
                            cl_ulong{other.offset / 4}, hammering_.rounds, hammering_.words);
      cl::Event launch;
      device_.queue().enqueueNDRangeKernel(kernel_, cl::NullRange,
                                           device_.info().compute_units * hammering_.group_size,
                                           hammering_.group_size, nullptr, &launch);
      return launch;
    });
    device_.finish();
    return transformed(launches, [](const cl::Event& launch) {
      return opencl::device_time(launch, launch).value_or(Seconds(0)).count();
    });
  }

  opencl::Device& device_;
  memory::Spans spans_;
  Hammering hammering_;
  cl::Kernel kernel_;
};

}  // namespace gpuvet::bench
