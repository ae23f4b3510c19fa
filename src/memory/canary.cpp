#include "memory/canary.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "base/seed.hpp"

namespace gpuvet::memory {

void discount_planted(Mismatches& found, std::uint64_t region_offset, std::uint64_t bit, std::uint32_t word) {
  Tally& tally = found.tally;
  std::uint64_t& counted = (((word >> bit) & 1) != 0 ? tally.read_as_one : tally.read_as_zero)[bit];
  if (counted == 0 || tally.lowest_offset > region_offset || tally.highest_offset < region_offset) {
    throw Failure(cause::blind, "the kernel did not see a bad word that was planted to prove it");
  }
  --counted;
  --tally.words;
  std::erase_if(found.faults, [&](const Fault& fault) { return fault.region_offset == region_offset; });
}

Canary::Canary(opencl::Device& device, Sweeper& sweeper)
    : device_(device), sweeper_(sweeper), buffer_(device.allocate(block_bytes)) {
  device_.queue().enqueueFillBuffer(buffer_, cl_uint{0}, 0, block_bytes);
}

Mismatches Canary::prove(const Launch& launch, std::uint64_t seed) {
  const std::pair kernel_and_kind{launch.operation, launch.pattern.kind()};
  if (!verifies(launch.operation) || proved_.contains(kernel_and_kind)) return {};

  Rng rng(seed);
  const bool walks = launch.operation == Operation::walk_verify;
  // The block poses as one far into a large region, so that the high half of the index is tried too.
  const Span block{.buffer = buffer_,
                   .size_bytes = walks ? block_bytes : block_bytes / 4,
                   .pattern_offset = 16 * gib + rng.below(256 * kib) * block_bytes};
  std::vector<cl_uint> words(block.size_bytes / 4);
  for (std::size_t index = 0; index < words.size(); ++index) {
    words[index] = launch.pattern.word(block.pattern_offset / 4 + index);
  }
  const std::uint64_t index = walks ? std::uint64_t{1} << rng.below(18) : rng.below(words.size());
  const std::uint64_t bit = rng.below(32);
  words[index] ^= 1U << bit;
  device_.write(buffer_, 0, block.size_bytes, words.data());

  Mismatches found = sweeper_.run(launch, {block});
  discount_planted(found, 4 * index, bit, words[index]);
  proved_.insert(kernel_and_kind);
  found.tally.lowest_offset = found.tally.highest_offset = std::nullopt;
  for (Fault& fault : found.faults) {
    fault.region_offset.reset();
    fault.detail =
        fmt::format("offset {:#x} of a block that the host wrote outside the region", fault.offset);
  }
  return found;
}

}  // namespace gpuvet::memory
