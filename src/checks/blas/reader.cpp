#include "checks/blas/reader.hpp"

#include <algorithm>
#include <cstring>

namespace gpuvet::blas {

// Chunks follow one another without a gap, from the buffer's first word to its last.
void Reader::read_chunk() {
  constexpr std::uint64_t chunk_words = 2 * mib / 4;
  const std::uint64_t stride = std::abs(line_step_) * element_words_;
  const std::uint64_t first_line = stored_.matrix.offset * element_words_;
  held_ = std::min<std::size_t>(lines_, taken_ + divide_up(chunk_words, stride));
  chunk_start_ += chunk_.size();
  const std::uint64_t end = held_ == lines_ ? stored_.size_bytes / 4 : first_line + held_ * stride;
  chunk_.resize(end - chunk_start_);
  context_.device().read(stored_.buffer, 4 * chunk_start_, 4 * chunk_.size(), chunk_.data());
  if (guards_ == nullptr) return;
  std::uint64_t gap = chunk_start_;
  for (std::size_t line = taken_; line < held_; ++line) {
    verify_guards(gap, first_line + line * stride);
    gap = first_line + line * stride + line_.length * element_words_;
  }
  verify_guards(gap, end);
}

void Reader::verify_guards(std::uint64_t from_word, std::uint64_t to_word) {
  for (std::uint64_t word = from_word; word < to_word; ++word) {
    if (chunk_[word - chunk_start_] != poison_word) guards_->add_guard(4 * word, chunk_[word - chunk_start_]);
  }
}

const Line* Reader::next() {
  if (taken_ == lines_) return nullptr;
  if (taken_ == held_) read_chunk();
  line_.index = line_step_ < 0 ? lines_ - 1 - taken_ : taken_;
  ++taken_;
  const std::size_t lowest = along_step_ < 0 ? line_.length - 1 : 0;
  const std::uint32_t* words =
      &chunk_[stored_.address(line_.row(lowest), line_.column(lowest)) * element_words_ - chunk_start_];
  std::vector<std::uint64_t>& parts = line_.parts;
  parts.resize(line_.length * parts_of(stored_.type));
  if (is_double(stored_.type)) {
    std::memcpy(parts.data(), words, parts.size() * sizeof parts[0]);
  } else {
    std::copy_n(words, parts.size(), parts.begin());
  }
  if (along_step_ < 0) {
    std::ranges::reverse(parts);
    for (std::size_t index = 0; is_complex(stored_.type) && index < parts.size(); index += 2)
      std::swap(parts[index], parts[index + 1]);
  }
  return &line_;
}

}  // namespace gpuvet::blas
