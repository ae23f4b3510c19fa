#include "model/fault.hpp"

#include <bit>

#include "base/lists.hpp"

namespace gpuvet {

std::uint64_t Tally::bits() const {
  return sum_of(read_as_one, std::identity()) + sum_of(read_as_zero, std::identity());
}

void Tally::add(const Tally& other) {
  words += other.words;
  for (std::size_t bit = 0; bit < 32; ++bit) {
    read_as_one[bit] += other.read_as_one[bit];
    read_as_zero[bit] += other.read_as_zero[bit];
  }
  if (other.lowest_offset) reach(*other.lowest_offset);
  if (other.highest_offset) reach(*other.highest_offset);
}

void Tally::add_word(std::uint64_t offset, std::uint32_t expected, std::uint32_t actual) {
  ++words;
  for (std::uint32_t wrong = expected ^ actual; wrong != 0; wrong &= wrong - 1) {
    const int bit = std::countr_zero(wrong);
    ++(((actual >> bit) & 1) != 0 ? read_as_one : read_as_zero)[bit];
  }
  reach(offset);
}

void Tally::reach(std::uint64_t offset) {
  lowest_offset = std::min(lowest_offset.value_or(offset), offset);
  highest_offset = std::max(highest_offset.value_or(offset), offset);
}

}  // namespace gpuvet
