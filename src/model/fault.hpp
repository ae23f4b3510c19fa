// Wrong words: a few in full, and all of them counted.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace gpuvet {

// 32 bits of data, which reports show in hexadecimal.
struct Word {
  std::uint32_t bits = 0;
  bool operator==(const Word&) const = default;
};

struct Fault {
  std::uint32_t buffer = 0;
  std::uint64_t offset = 0;                    // of the word's first byte in its buffer
  std::optional<std::uint64_t> region_offset;  // the same across all buffers, for memory checks
  Word expected;
  Word actual;
  std::optional<Word> reread;  // nothing where the word was already overwritten
  std::string detail;          // what the word is, where an offset does not say it
};

// The most faults that a report lists for one check.
inline constexpr std::size_t listed_fault_limit = 64;

struct Tally {
  std::uint64_t words = 0;
  std::array<std::uint64_t, 32> read_as_one{};   // by bit position: 0 was expected
  std::array<std::uint64_t, 32> read_as_zero{};  // by bit position: 1 was expected
  std::optional<std::uint64_t> lowest_offset;
  std::optional<std::uint64_t> highest_offset;

  [[nodiscard]] std::uint64_t bits() const;
  void add(const Tally& other);
  void add_word(std::uint64_t offset, std::uint32_t expected, std::uint32_t actual);

 private:
  void reach(std::uint64_t offset);
};

}  // namespace gpuvet
