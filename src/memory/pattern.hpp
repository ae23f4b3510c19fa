// What memory should hold: a pure function of a word's index in the region. pattern.cl is its twin, and
// every run holds the two against each other.
#pragma once

#include <array>
#include <cstdint>

namespace gpuvet::memory {

class Pattern {
 public:
  enum class Kind : std::uint32_t { words, address, random, background, modulo };

  static Pattern constant(std::uint32_t word) { return paired(word, word); }
  static Pattern paired(std::uint32_t even_word, std::uint32_t odd_word);
  // The two bytes in turn, each `run_bytes` times, which is a power of two.
  static Pattern alternating(std::uint8_t first, std::uint8_t second, std::uint32_t run_bytes);
  // `first` in word 0, rotated left by one bit more in each word after it. It starts again after
  // `period_words`, a power of two up to 32.
  static Pattern rotating(std::uint32_t first, std::uint32_t period_words = 32);
  // Each 8 bytes hold their own byte offset in the region.
  static Pattern own_address();
  static Pattern random(std::uint64_t seed);
  // Random words that repeat after `period_bytes`, a power of two from 16 bytes to 8 GiB.
  static Pattern random_block(std::uint64_t seed, std::uint64_t period_bytes);
  // Bit i of each 32-byte sector is bit `number` (0 to 7) of i, so that any two bits of a sector differ in
  // one of the eight. Whole sectors are inverted at random, which varies the pairs between sectors too.
  static Pattern background(std::uint32_t number, std::uint64_t seed);
  // Units of `unit_words` words. Those whose number is `shift` modulo `modulus` are the victims and hold
  // `word`; the rest hold its complement.
  static Pattern modulo(std::uint32_t word, std::uint32_t modulus, std::uint32_t shift,
                        std::uint32_t unit_words);

  Pattern operator~() const;
  bool operator==(const Pattern&) const = default;

  // The pattern after each word has changed places with the one whose byte offset differs in these bits.
  // The distance is a multiple of 16 bytes below 1 MiB.
  [[nodiscard]] Pattern exchanged(std::uint32_t distance_bytes) const;

  [[nodiscard]] Kind kind() const { return kind_; }
  // For a modulo pattern.
  [[nodiscard]] double victim_share() const { return static_cast<double>(terms_[2]) / terms_[1]; }
  [[nodiscard]] std::uint32_t word(std::uint64_t index) const;

  // The kernels' argument for a launch that starts at this word.
  [[nodiscard]] std::array<std::uint32_t, 8> encode(std::uint64_t first_index) const;

 private:
  Pattern(Kind kind, std::array<std::uint32_t, 4> terms) : kind_(kind), terms_(terms) {}

  Kind kind_;
  std::array<std::uint32_t, 4> terms_;  // as pattern.cl reads them for each kind
  std::uint32_t inversion_ = 0;
  std::uint32_t exchange_words_ = 0;
};

}  // namespace gpuvet::memory
