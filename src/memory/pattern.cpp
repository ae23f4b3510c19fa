#include "memory/pattern.hpp"

#include <bit>

namespace gpuvet::memory {
namespace {

constexpr std::uint32_t all_ones = 0xffffffff;
constexpr std::array<std::uint32_t, 4> lane_factors{0x9e3779b9, 0x7feb352d, 0x846ca68b, 0xd35a2d97};

constexpr std::uint32_t low_half(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t high_half(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

constexpr std::uint32_t mix(std::uint32_t value) {
  value = (value ^ (value >> 16)) * 0x85ebca6b;
  value = (value ^ (value >> 13)) * 0xc2b2ae35;
  return value ^ (value >> 16);
}

constexpr std::uint32_t spread(std::uint32_t low, std::uint32_t high, std::uint32_t key,
                               std::uint32_t addend) {
  return (low ^ key) * 0x2c9277b5 + high * 0x5f356495 + addend;
}

}  // namespace

Pattern Pattern::paired(std::uint32_t even_word, std::uint32_t odd_word) {
  return {Kind::words, {even_word, odd_word, 0, 1}};
}

Pattern Pattern::alternating(std::uint8_t first, std::uint8_t second, std::uint32_t run_bytes) {
  if (run_bytes >= 4) return {Kind::words, {first * 0x01010101U, second * 0x01010101U, 0, run_bytes / 4}};
  const std::uint32_t first_places = run_bytes == 1 ? 0x00010001 : 0x00000101;
  return constant(first * first_places | second * (first_places ^ 0x01010101));
}

Pattern Pattern::rotating(std::uint32_t first, std::uint32_t period_words) {
  return {Kind::words, {first, first, period_words - 1, 0}};
}

Pattern Pattern::own_address() { return {Kind::address, {}}; }

Pattern Pattern::random(std::uint64_t seed) {
  return {Kind::random, {low_half(seed), high_half(seed), all_ones, all_ones}};
}

Pattern Pattern::random_block(std::uint64_t seed, std::uint64_t period_bytes) {
  return {Kind::random, {low_half(seed), high_half(seed), low_half(period_bytes / 4 - 1), 0}};
}

Pattern Pattern::background(std::uint32_t number, std::uint64_t seed) {
  constexpr std::array<std::uint32_t, 5> stripes{0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00, 0xffff0000};
  const bool within_word = number < stripes.size();
  return {Kind::background,
          {low_half(seed), high_half(seed), within_word ? stripes[number] : 0,
           within_word ? 0 : 1U << (number - stripes.size())}};
}

Pattern Pattern::modulo(std::uint32_t word, std::uint32_t modulus, std::uint32_t shift,
                        std::uint32_t unit_words) {
  return {Kind::modulo, {word, modulus * unit_words, unit_words, (modulus - shift % modulus) * unit_words}};
}

Pattern Pattern::operator~() const {
  Pattern inverse = *this;
  inverse.inversion_ = ~inversion_;
  return inverse;
}

Pattern Pattern::exchanged(std::uint32_t distance_bytes) const {
  Pattern moved = *this;
  moved.exchange_words_ ^= distance_bytes / 4;
  return moved;
}

std::uint32_t Pattern::word(std::uint64_t index) const {
  index ^= exchange_words_;
  const auto [first, second, third, fourth] = terms_;
  const std::uint32_t low = low_half(index);
  const std::uint32_t high = high_half(index);
  switch (kind_) {
    case Kind::words:
      return inversion_ ^ std::rotl((low & fourth) != 0 ? second : first, static_cast<int>(low & third));
    case Kind::address:
      return inversion_ ^ ((low & 1) != 0 ? high_half(index * 4) : low * 4);
    case Kind::random: {
      const std::uint32_t product =
          mix(spread(low & third & ~3U, high & fourth, first, second)) * lane_factors[low & 3];
      return inversion_ ^ product ^ (product >> 15);
    }
    case Kind::background: {
      const bool sector_inverted = (mix(spread(low & ~7U, high, first, second)) >> 31) != 0;
      const bool word_inverted = (low & fourth) != 0;
      return inversion_ ^ (sector_inverted == word_inverted ? third : ~third);
    }
    case Kind::modulo:
      return inversion_ ^ ((index + fourth) % second < third ? first : ~first);
  }
  return 0;
}

std::array<std::uint32_t, 8> Pattern::encode(std::uint64_t first_index) const {
  auto [first, second, third, fourth] = terms_;
  // The kernel counts from the launch's start, so that it needs no 64-bit division.
  if (kind_ == Kind::modulo) fourth = low_half((first_index + fourth) % second);
  return {first, second, third, fourth, static_cast<std::uint32_t>(kind_), inversion_, exchange_words_, 0};
}

}  // namespace gpuvet::memory
