#include "checks/burn/product.hpp"

#include <fmt/format.h>

#include <cmath>

#include "blas/tile_log.hpp"
#include "checks/burn/operands.cl.hpp"
#include "harness/wrong_product.hpp"
#include "memory/canary.hpp"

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
  crossing_ = {program, "burn_crossing"};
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

void VerifiedProduct::fill(const Inputs& inputs, std::size_t wanted_group_size) {
  const auto row_words = static_cast<cl_uint>(size_.depth * operand_bytes(load_.format) / 4);
  const std::size_t group_size = context_.device().group_size(fill_, wanted_group_size);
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
  shift_ = shift;
  load_.enqueue(size_, operands_, result_, shift);
}

std::vector<std::uint64_t> VerifiedProduct::elements_of(std::span<const std::uint32_t> words) const {
  const std::uint64_t size = result_bytes(load_.format);
  std::vector<std::uint64_t> elements(words.size_bytes() / size);
  for (std::size_t word = 0; word < words.size(); ++word)
    elements[word * 4 / size] |= std::uint64_t{words[word]} << (word * 4 % size * 8);
  return elements;
}

std::vector<std::uint64_t> VerifiedProduct::read_elements(std::uint32_t row, std::uint32_t column,
                                                          std::uint32_t count) const {
  const std::uint64_t size = result_bytes(load_.format);
  std::vector<std::uint32_t> words(count * size / 4);
  context_.device().read(result_.buffer, (std::uint64_t{row} * size_.columns + column) * size, count * size,
                         words.data());
  return elements_of(words);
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

std::uint64_t VerifiedProduct::offset_of(const WrongElement& element) const {
  return (std::uint64_t{element.row} * size_.columns + element.column) * result_bytes(load_.format);
}

std::optional<std::uint32_t> VerifiedProduct::unit_of(const WrongElement& element) const {
  return context_.device_context().tiles().unit_of(result_.buffer, offset_of(element));
}

void VerifiedProduct::add_element(memory::Mismatches& found, const WrongElement& element,
                                  std::optional<std::uint32_t> unit) const {
  const std::uint64_t size = result_bytes(load_.format);
  for (std::uint64_t byte = 0; byte < size; byte += 4) {
    Fault fault{.offset = offset_of(element) + byte,
                .expected = {static_cast<std::uint32_t>(element.expected >> (8 * byte))},
                .actual = {static_cast<std::uint32_t>(element.actual >> (8 * byte))}};
    if (fault.expected == fault.actual) continue;
    if (found.tally.words == 0) context_.saw({.words = 1}, {fault});
    fault.detail = describe(fault.offset, fault.actual.bits) + context_.trace_to_unit(unit);
    found.add(std::move(fault));
  }
}

std::vector<WrongElement> VerifiedProduct::wrong_elements(const Inputs& inputs, std::uint32_t row) const {
  const std::vector<std::uint64_t> elements = read_elements(row, 0, size_.columns);
  const blas::Type type = traits_of(load_.format).result;
  const double limit = std::ldexp(1, inputs.limit_exponent());
  std::vector<WrongElement> wrong;
  context_.on_host([&] {
    const blas::ExactProduct product = inputs.exact_product();
    const auto expected_at = [&](std::uint32_t column) -> std::uint64_t {
      if (!inputs.exact)
        return bits_of(type, static_cast<double>(estimate_element(inputs, row, column).value));
      const std::int64_t whole = product.element(row, column).real;
      return type == blas::Type::i ? static_cast<std::uint32_t>(whole)
                                   : bits_of(type, static_cast<double>(whole));
    };
    for (std::uint32_t column = 0; column < size_.columns; ++column) {
      const double actual = value_of(type, elements[column]);
      if (!inputs.exact && std::abs(actual) < limit) continue;
      const std::uint64_t expected = expected_at(column);
      if (actual != value_of(type, expected)) wrong.push_back({row, column, expected, elements[column]});
    }
  });
  return wrong;
}

std::array<cl_uint, 3> VerifiedProduct::expected_digest(const Reference& reference, std::uint32_t row) const {
  const std::uint64_t sum = reference.inputs.exact ? reference.row_sums[row].real : 0;
  return {static_cast<cl_uint>(sum),
          load_.format == NumberFormat::int32 ? 0 : static_cast<cl_uint>(sum >> 32), 0};
}

std::set<std::size_t> VerifiedProduct::wrong_rows(const Reference& reference) {
  const Inputs& inputs = reference.inputs;
  const std::size_t group_size = context_.device().group_size(digest_, 32);
  const auto arguments = opencl::arguments_of(result_.buffer, size_.columns, load_.format,
                                              cl_uint{inputs.exact}, cl_int{inputs.limit_exponent()},
                                              inputs.exact_product().weight_key(blas::Axis::rows));
  const auto words = context_.tracker()
                         .run({digest_, size_.rows / group_size, group_size, arguments}, 3 * size_.rows)
                         .results;
  digests_.assign(words.begin(), words.end());
  std::set<std::size_t> rows;
  for (std::uint32_t row = 0; row < size_.rows; ++row) {
    if (!std::ranges::equal(words.subspan(3 * row, 3), expected_digest(reference, row))) rows.insert(row);
  }
  return rows;
}

memory::Mismatches VerifiedProduct::wrong_checksum(const Reference& reference, std::uint32_t row) const {
  const std::array<cl_uint, 3> right = expected_digest(reference, row);
  const auto [expected, actual] = std::ranges::mismatch(right, std::span(digests_).subspan(3 * row, 3));
  memory::Mismatches found;
  found.add(
      {.expected = {*expected}, .actual = {*actual}, .detail = fmt::format("the checksum of row {}", row)});
  return found;
}

std::size_t VerifiedProduct::hold_to_estimates(memory::Mismatches& found, const Reference& reference) const {
  const blas::Type type = traits_of(load_.format).result;
  std::size_t beyond = 0;
  for (const Estimate& estimate : reference.estimates) {
    const std::uint64_t actual = read_elements(estimate.row, estimate.column, 1)[0];
    if (std::abs(value_of(type, actual) - estimate.value) <= estimate.bound) continue;
    const WrongElement element{estimate.row, estimate.column,
                               bits_of(type, static_cast<double>(estimate.value)), actual};
    add_element(found, element, unit_of(element));
    ++beyond;
  }
  return beyond;
}

Agreement VerifiedProduct::compare_units_on(const Inputs& inputs, bool is_widespread) {
  const std::uint32_t first_shift = shift_;
  const auto compute_again = [&](std::uint32_t shift) {
    fill(inputs, 256 >> shift);
    compute(first_shift + shift);
    context_.tracker().confirm();
  };
  return compare_units(context_, {.result = result_.buffer,
                                  .buffers = {operands_.left, operands_.right, result_.buffer},
                                  .scratch_bytes = load_.scratch_bytes(size_),
                                  .is_widespread = is_widespread,
                                  .compute_again = compute_again});
}

bool VerifiedProduct::verify(const Reference& reference) {
  const std::set<std::size_t> rows = wrong_rows(reference);
  memory::Mismatches found;
  bool checksum_is_at_fault = false;
  // Finding the wrong elements of one row costs the host as much as the whole reference.
  std::vector<std::uint32_t> examined(rows.begin(), rows.end());
  examined.resize(std::min<std::size_t>(examined.size(), 2));
  for (const std::uint32_t row : examined) {
    const memory::Mismatches checksum = wrong_checksum(reference, row);
    context_.saw(checksum.tally, checksum.faults);
    const std::vector<WrongElement> elements = wrong_elements(reference.inputs, row);
    for (const WrongElement& element : elements) add_element(found, element, unit_of(element));
    if (!elements.empty()) continue;
    Fault fault = checksum.faults.front();
    fault.detail += ", whose elements are right,";
    found.add(std::move(fault));
    checksum_is_at_fault = true;
  }
  const std::size_t beyond_bounds = load_.is_confirmed ? hold_to_estimates(found, reference) : 0;
  is_proven_ = reference.inputs.exact && found.tally.words == 0;
  if (found.tally.words == 0) return hold_to_rounding(reference);

  context_.saw(found.tally, found.faults);
  context_.count_tiles();
  const bool is_widespread =
      reaches_every_band(rows, size_.rows) || 2 * beyond_bounds > reference.estimates.size();
  context_.found(found.tally, found.faults,
                 checksum_is_at_fault ? Agreement::none : compare_units_on(reference.inputs, is_widespread));
  return false;
}

opencl::LaunchTracker::Receipt VerifiedProduct::compare(const memory::Span& slot, cl::Event* event) {
  opencl::set_arguments(compare_, slot.buffer, cl_ulong{slot.offset / 16}, result_.buffer, poison);
  const std::size_t group_size = context_.device().group_size(compare_, 256);
  return context_.tracker().launch(compare_, slot.size_bytes / 64 / group_size, group_size,
                                   memory::record_words, event);
}

void VerifiedProduct::read_comparison(memory::Mismatches& found,
                                      const opencl::LaunchTracker::Receipt& receipt, const memory::Span& slot,
                                      Planted planted) {
  const std::uint64_t words_before = found.tally.words;
  const std::size_t before = found.faults.size();
  memory::add_record(found, context_.tracker().results(receipt), slot, memory::Pattern::constant(poison));
  if (planted) memory::discount_planted(found, slot.region_offset + planted->first, 0, planted->second);
  if (found.tally.words > words_before) context_.saw(found.tally, {});
  for (std::size_t index = before; index < found.faults.size(); ++index) {
    Fault& fault = found.faults[index];
    context_.device().read(result_.buffer, fault.offset - slot.offset, sizeof fault.expected.bits,
                           &fault.expected.bits);
    fault.detail = describe(fault.offset - slot.offset, fault.actual.bits);
    if (is_proven_) fault.detail += context_.trace_to_unit(slot.buffer, fault.offset);
  }
  is_proven_ = is_proven_ || (!planted && found.tally.words == words_before);
}

void VerifiedProduct::compare_now(const memory::Span& slot, Planted planted) {
  const opencl::LaunchTracker::Receipt receipt = compare(slot);
  context_.tracker().confirm();
  memory::Mismatches found;
  read_comparison(found, receipt, slot, planted);
  context_.found(found.tally, std::move(found.faults));
}

}  // namespace gpuvet::burn
