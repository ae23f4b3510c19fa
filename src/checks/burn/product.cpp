#include "checks/burn/product.hpp"

#include <fmt/format.h>

#include <cmath>

#include "blas/tile_log.hpp"
#include "checks/burn/operands.cl.hpp"
#include "memory/sweeper.hpp"

namespace gpuvet::burn {

opencl::Source operand_source() {
  return {"burn", memory::with_tally(blas::with_operands(embedded::operands_cl))};
}

VerifiedProduct::VerifiedProduct(CheckContext& context, Load& load, const ProductSize& size)
    : context_(context), load_(load), size_(size) {
  opencl::Device& device = context.device();
  const cl::Program program = device.build(operand_source());
  fill_ = {program, "burn_fill"};
  digest_ = {program, "burn_digest"};
  compare_ = {program, "burn_compare"};
  const std::uint64_t row_bytes = size.depth * operand_bytes(load.format);
  operands_ = {device.allocate(size.rows * row_bytes), device.allocate(size.columns * row_bytes)};
  result_.size_bytes = result_bytes(load.format) * size.rows * size.columns;
  result_.buffer = device.allocate(result_.size_bytes);
}

std::uint64_t VerifiedProduct::bytes_for(NumberFormat format, const ProductSize& size) {
  return operand_bytes(format) * size.depth * (size.rows + size.columns) +
         result_bytes(format) * size.rows * size.columns;
}

void VerifiedProduct::fill(const Inputs& inputs) {
  const auto row_words = static_cast<cl_uint>(size_.depth * operand_bytes(load_.format) / 4);
  const std::size_t group_size = context_.device().group_size(fill_, 256);
  const auto store = [&](const cl::Buffer& buffer, const blas::Operand& operand) {
    opencl::set_arguments(fill_, buffer, row_words, cl_uint{load_.tiled}, load_.format,
                          traits_of(load_.format).bytes, operand.encoded());
    context_.tracker().launch(fill_, row_words * operand.rows / group_size, group_size);
  };
  store(operands_.left, inputs.operands().a);
  store(operands_.right, inputs.operands().b.transposed());
}

void VerifiedProduct::clear() {
  context_.device().queue().enqueueFillBuffer(result_.buffer, poison, 0, result_.size_bytes);
  is_proven_ = false;
}

void VerifiedProduct::compute(std::uint32_t shift) {
  clear();
  context_.device_context().tiles().clear();
  load_.enqueue(size_, operands_, result_, shift);
}

std::vector<std::uint64_t> VerifiedProduct::read_elements(std::uint32_t row, std::uint32_t column,
                                                          std::uint32_t count) const {
  const std::uint64_t size = result_bytes(load_.format);
  std::vector<std::uint32_t> words(count * size / 4);
  context_.device().read(result_.buffer, (std::uint64_t{row} * size_.columns + column) * size, count * size,
                         words.data());
  std::vector<std::uint64_t> elements(count);
  for (std::size_t word = 0; word < words.size(); ++word)
    elements[word * 4 / size] |= std::uint64_t{words[word]} << (word * 4 % size * 8);
  return elements;
}

std::string VerifiedProduct::describe(std::uint64_t offset, std::uint32_t word) const {
  const std::uint64_t element = offset / result_bytes(load_.format);
  const blas::Type type = traits_of(load_.format).result;
  const bool is_nan = blas::is_double(type)
                          ? offset % 8 == 4 && std::isnan(blas::value_of(type, std::uint64_t{word} << 32))
                          : std::isnan(blas::value_of(type, word));
  return fmt::format("{}{} element ({}, {})", is_nan ? "the NaN at " : "", traits_of(load_.format).name,
                     element / size_.columns, element % size_.columns);
}

void VerifiedProduct::add_element(memory::Mismatches& found, std::uint32_t row, std::uint32_t column,
                                  std::uint64_t expected, std::uint64_t actual) const {
  const std::uint64_t size = result_bytes(load_.format);
  for (std::uint64_t byte = 0; byte < size; byte += 4) {
    const Fault fault{.offset = (std::uint64_t{row} * size_.columns + column) * size + byte,
                      .expected = {static_cast<std::uint32_t>(expected >> (8 * byte))},
                      .actual = {static_cast<std::uint32_t>(actual >> (8 * byte))}};
    if (fault.expected == fault.actual) continue;
    found.tally.add_word(fault.offset, fault.expected.bits, fault.actual.bits);
    const std::string unit = context_.trace_to_unit(result_.buffer, fault.offset);
    if (found.faults.size() < listed_fault_limit)
      found.faults.emplace_back(fault).detail = describe(fault.offset, fault.actual.bits) + unit;
  }
}

void VerifiedProduct::locate_in_row(memory::Mismatches& found, const Inputs& inputs,
                                    std::uint32_t row) const {
  const std::vector<std::uint64_t> elements = read_elements(row, 0, size_.columns);
  const blas::Type type = traits_of(load_.format).result;
  const double limit = std::ldexp(1, inputs.limit_exponent());
  context_.count_tiles();
  context_.on_host([&] {
    const blas::ExactProduct product = inputs.exact_product();
    for (std::uint32_t column = 0; column < size_.columns; ++column) {
      const double actual = blas::value_of(type, elements[column]);
      if (!inputs.exact && std::abs(actual) < limit) continue;
      const std::int64_t whole = inputs.exact ? product.element(row, column).real : 0;
      const std::uint64_t expected =
          type == blas::Type::i
              ? static_cast<std::uint32_t>(whole)
              : blas::bits_of(type, static_cast<double>(
                                        inputs.exact ? whole : estimate_element(inputs, row, column).value));
      if (actual != blas::value_of(type, expected))
        add_element(found, row, column, expected, elements[column]);
    }
  });
}

std::array<cl_uint, 3> VerifiedProduct::expected_digest(const Reference& reference, std::uint32_t row) const {
  const std::uint64_t sum = reference.inputs.exact ? reference.row_sums[row].real : 0;
  return {static_cast<cl_uint>(sum),
          load_.format == NumberFormat::int32 ? 0 : static_cast<cl_uint>(sum >> 32), 0};
}

std::vector<std::uint32_t> VerifiedProduct::wrong_rows(const Reference& reference) {
  const Inputs& inputs = reference.inputs;
  opencl::LaunchTracker& tracker = context_.tracker();
  opencl::set_arguments(digest_, result_.buffer, size_.columns, load_.format, cl_uint{inputs.exact},
                        cl_int{inputs.limit_exponent()}, inputs.exact_product().weight_key(blas::Axis::rows));
  const std::size_t group_size = context_.device().group_size(digest_, 32);
  const opencl::LaunchTracker::Receipt receipt =
      tracker.launch(digest_, size_.rows / group_size, group_size, 3 * size_.rows);
  tracker.confirm();
  const std::span<const cl_uint> words = tracker.results(receipt);
  digests_.assign(words.begin(), words.end());
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < size_.rows; ++row) {
    if (!std::ranges::equal(words.subspan(3 * row, 3), expected_digest(reference, row))) rows.push_back(row);
  }
  return rows;
}

bool VerifiedProduct::verify(const Reference& reference) {
  const Inputs& inputs = reference.inputs;
  memory::Mismatches found;
  std::vector<std::uint32_t> rows = wrong_rows(reference);
  // Finding the wrong elements of one row costs the host as much as the whole reference.
  rows.resize(std::min<std::size_t>(rows.size(), 2));
  for (const std::uint32_t row : rows) {
    const std::span<const cl_uint> actual = std::span(digests_).subspan(3 * row, 3);
    const std::array<cl_uint, 3> expected = expected_digest(reference, row);
    const std::uint64_t before = found.tally.words;
    locate_in_row(found, inputs, row);
    for (std::size_t word = 0; word < 3 && found.tally.words == before; ++word) {
      if (actual[word] == expected[word]) continue;
      found.tally.add_word(0, expected[word], actual[word]);
      found.faults.push_back(
          {.expected = {expected[word]},
           .actual = {actual[word]},
           .detail = fmt::format("the checksum of row {}, whose elements are right,", row)});
    }
  }
  const blas::Type type = traits_of(load_.format).result;
  for (const Estimate& estimate : reference.estimates) {
    if (!load_.is_confirmed) break;
    const std::uint64_t actual = read_elements(estimate.row, estimate.column, 1)[0];
    if (std::abs(blas::value_of(type, actual) - estimate.value) <= estimate.bound) continue;
    add_element(found, estimate.row, estimate.column,
                blas::bits_of(type, static_cast<double>(estimate.value)), actual);
  }
  context_.found(found.tally, std::move(found.faults));
  is_proven_ = inputs.exact && found.tally.words == 0;
  return found.tally.words == 0;
}

opencl::LaunchTracker::Receipt VerifiedProduct::compare(const memory::Span& slot, cl::Event* event) {
  opencl::set_arguments(compare_, slot.buffer, cl_ulong{slot.offset / 16}, result_.buffer, poison);
  const std::size_t group_size = context_.device().group_size(compare_, 256);
  return context_.tracker().launch(compare_, slot.size_bytes / 64 / group_size, group_size,
                                   memory::record_words, event);
}

void VerifiedProduct::read_comparison(memory::Mismatches& found,
                                      const opencl::LaunchTracker::Receipt& receipt,
                                      const memory::Span& slot) {
  const std::uint64_t words_before = found.tally.words;
  const std::size_t before = found.faults.size();
  memory::add_record(found, context_.tracker().results(receipt), slot, memory::Pattern::constant(poison));
  for (std::size_t index = before; index < found.faults.size(); ++index) {
    Fault& fault = found.faults[index];
    context_.device().read(result_.buffer, fault.offset - slot.offset, sizeof fault.expected.bits,
                           &fault.expected.bits);
    fault.detail = describe(fault.offset - slot.offset, fault.actual.bits);
    if (is_proven_) fault.detail += context_.trace_to_unit(slot.buffer, fault.offset);
  }
  is_proven_ = is_proven_ || found.tally.words == words_before;
}

}  // namespace gpuvet::burn
