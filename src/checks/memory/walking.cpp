// Walking bits: one line of the data bus differs from all its neighbours at a time.
#include <fmt/format.h>

#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

// Byte i has bit (i + shift) mod 8.
Pattern bit_walking_through_bytes(std::uint64_t shift) {
  std::uint64_t bytes = 0;
  for (std::uint64_t byte = 0; byte < 8; ++byte) bytes |= std::uint64_t{1} << (8 * byte + (byte + shift) % 8);
  return Pattern::paired(static_cast<std::uint32_t>(bytes), static_cast<std::uint32_t>(bytes >> 32));
}

}  // namespace

Check walking_byte_check() {
  return {.name = "memory.walking.8bit",
          .summary = "the same one-bit byte everywhere, then its complement, as in Memtest86",
          .traits = {.offsets = Offsets::of_cell, .simple_faults = true, .steady_rate = true},
          .levels = from_standard,
          .seconds = {0.15, 1.5, 15},
          .parameters = {Parameter::count("shifts", "positions of the bit", {1, 8, 8}, 1, 8)},
          .run = in_rounds("shifts", [](CheckContext& context, std::uint64_t shift) {
            const Pattern p = Pattern::constant(0x01010101U << shift);
            context.memory().run({{.write = p}, {.expect = p}, {.write = ~p}, {.expect = ~p}});
          })};
}

namespace {

Check walking_bit_check(bool walks_one, unsigned width_bits) {
  const char* bit = walks_one ? "one" : "zero";
  const char* unit = width_bits == 8 ? "byte" : "word";
  return {
      .name = fmt::format("memory.walking.{}s{}", bit, width_bits),
      .summary = fmt::format("a single {0} in each {1}, which moves on from {1} to {1}", bit, unit),
      .traits = {.offsets = Offsets::of_cell, .simple_faults = true, .steady_rate = true},
      .levels = from_standard,
      .seconds = {0.07, 0.1 * width_bits, 1.0 * width_bits},
      .parameters = {Parameter::count("shifts", "starting bits", {1, width_bits, width_bits}, 1, width_bits)},
      .run = in_rounds("shifts", [=](CheckContext& context, std::uint64_t shift) {
        const Pattern ones =
            width_bits == 8 ? bit_walking_through_bytes(shift) : Pattern::rotating(1U << shift);
        context.memory().run(fill_and_verify(walks_one ? ones : ~ones));
      })};
}

}  // namespace

std::vector<Check> walking_bit_checks() {
  return {walking_bit_check(true, 8), walking_bit_check(false, 8), walking_bit_check(true, 32),
          walking_bit_check(false, 32)};
}

}  // namespace gpuvet::memory
