// One set of operands on the device, and their product once the host has verified it.
#pragma once

#include "checks/burn/load.hpp"
#include "harness/check_context.hpp"
#include "memory/record.hpp"

namespace gpuvet::burn {

// The kernels of operands.cl.
opencl::Source operand_source();

struct WrongElement {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  std::uint64_t expected = 0;
  std::uint64_t actual = 0;

  bool operator==(const WrongElement&) const = default;
};

class VerifiedProduct {
 public:
  VerifiedProduct(CheckContext& context, Load& load, const ProductSize& size);

  // Of the operands and the first result.
  static std::uint64_t bytes_for(NumberFormat format, const ProductSize& size);

  void fill(const Inputs& inputs, std::size_t wanted_group_size = 256);

  // Poisons its own result.
  void clear();
  // Into its own result. The tile log then has only this product.
  void compute(std::uint32_t shift);

  // These wait, and hold its own result to the reference. The first gives the rows with a wrong checksum.
  std::set<std::size_t> wrong_rows(const Reference& reference);
  // This reports the words that are wrong in the first bad rows, and returns whether all were right.
  bool verify(const Reference& reference);

  // Of a row that wrong_rows() gave.
  [[nodiscard]] memory::Mismatches wrong_checksum(const Reference& reference, std::uint32_t row) const;
  [[nodiscard]] std::vector<WrongElement> wrong_elements(const Inputs& inputs, std::uint32_t row) const;
  // Computes a wrong result again on other units, in its place.
  Agreement compare_units_on(const Inputs& inputs, bool is_widespread);

  // Enqueues the comparison of `slot` with its own result, which leaves the slot poisoned.
  opencl::LaunchTracker::Receipt compare(const memory::Span& slot, cl::Event* event = nullptr);

  // The offset in the slot of a word that the host has made wrong in its lowest bit, and that word.
  using Planted = std::optional<std::pair<std::uint64_t, cl_uint>>;
  // Adds what a confirmed comparison found. A planted word must be among them, and does not count.
  void read_comparison(memory::Mismatches& found, const opencl::LaunchTracker::Receipt& receipt,
                       const memory::Span& slot, Planted planted = {});
  // Both of those, and reports the wrong words.
  void compare_now(const memory::Span& slot, Planted planted = {});

  [[nodiscard]] const Operands& operands() const { return operands_; }
  [[nodiscard]] const memory::Span& result() const { return result_; }

  // A NaN in every floating-point format.
  static constexpr cl_uint poison = 0xfffdead1;

 private:
  // "fp32 element (12, 34)" for the word at this offset of a result.
  [[nodiscard]] std::string describe(std::uint64_t offset, std::uint32_t word) const;
  [[nodiscard]] std::vector<std::uint64_t> elements_of(std::span<const std::uint32_t> words) const;
  [[nodiscard]] std::vector<std::uint64_t> read_elements(std::uint32_t row, std::uint32_t column,
                                                         std::uint32_t count) const;
  [[nodiscard]] std::uint64_t offset_of(const WrongElement& element) const;
  // By the tile log.
  [[nodiscard]] std::optional<std::uint32_t> unit_of(const WrongElement& element) const;
  void add_element(memory::Mismatches& found, const WrongElement& element,
                   std::optional<std::uint32_t> unit) const;
  // Returns how many of them are beyond their bounds.
  std::size_t hold_to_estimates(memory::Mismatches& found, const Reference& reference) const;
  [[nodiscard]] std::vector<WrongElement> rounded_otherwise(const Reference& reference) const;
  // Reports those that are wrong, and returns whether none was.
  bool hold_to_rounding(const Reference& reference);
  [[nodiscard]] std::array<cl_uint, 3> expected_digest(const Reference& reference, std::uint32_t row) const;

  CheckContext& context_;
  Load& load_;
  ProductSize size_;
  cl::Kernel fill_;
  cl::Kernel digest_;
  cl::Kernel crossing_;
  cl::Kernel compare_;
  Operands operands_;
  memory::Span result_;
  std::uint32_t shift_ = 0;       // of its own result
  std::vector<cl_uint> digests_;  // three words for each row, as wrong_rows() read them
  // The whole of its own result is known to be right, so a slot that differs from it is the wrong one.
  bool is_proven_ = false;
};

}  // namespace gpuvet::burn
