// What the host expects of a form: its result exactly where that is defined, and otherwise within its bound.
#pragma once

#include "device/sum_rounding.hpp"
#include "search/forms/operands.hpp"

namespace gpuvet::search {

// A form's result as a device gives it, in 32-bit words.
using Result = std::vector<std::uint32_t>;

// One number of a result.
struct Expected {
  enum class Kind { exact, near, open };

  Kind kind = Kind::open;
  std::uint64_t bits = 0;  // the nearest to `value`. Where they are a NaN, any NaN is right
  Real value = 0;
  Real tolerance = 0;

  static Expected exactly(std::uint64_t bits) { return {Kind::exact, bits}; }
  static Expected near(const NumberType& type, Real value, Real tolerance) {
    return {Kind::near, type.encode(value), value, tolerance};
  }
};

// One work-item's turn at a form.
struct Trial {
  const Form& form;
  const OperandTable& table;
  std::size_t entry = 0;
  std::uint32_t position = 0;  // among the work-items of the form's block, which take neighbouring entries
  const Capabilities* device = nullptr;  // without one, nothing is expected that depends on the device

  // Number `index` of an operand, its own or that of the work-item at another position.
  [[nodiscard]] std::uint64_t operand(std::size_t which, int index = 0) const {
    return operand_at(position, which, index);
  }
  [[nodiscard]] std::uint64_t operand_at(std::uint32_t other, std::size_t which, int index = 0) const {
    return table.number(which, entry - position + other, form.operands.at(which), index);
  }
};

// One for each number of the result. Throws std::out_of_range for an operation that has no model.
std::vector<Expected> expect(const Trial& trial);

bool accepts(const NumberType& type, std::span<const Expected> expected,
             std::span<const std::uint32_t> result);
// The result that is nearest to the true values.
Result nearest_result(const NumberType& type, std::span<const Expected> expected);
std::uint64_t number_in(const NumberType& type, std::span<const std::uint32_t> result, int index);

// The models, for number `index` of the result.
Expected expect_real(const Trial& trial, int index);
Expected expect_conversion(const Trial& trial, int index);
Expected expect_integer(const Trial& trial, int index);
Expected expect_exchange(const Trial& trial, int index);
Expected expect_texture(const Trial& trial);
Expected expect_product(const Trial& trial, int index);

// One number of a matrix form's result, before it is rounded.
struct ProductSum {
  std::vector<Term> terms;
  double addend = 0;
};
ProductSum product_sum(const Trial& trial, int index);
// Nothing for integers, and where only the form's bound is known.
std::optional<SumRounding> rounding_of(const Form& form, const Capabilities& device);
Expected expect_sum(const Form& form, const ProductSum& parts, const std::optional<SumRounding>& rounding);

// For the models. An atomic or reducing form does the operation that its name gives after its space.
std::string_view arithmetic_of(const Form& form);
// Whether the comparison in a form's name holds.
bool compares(const Form& form, Real a, Real b);

}  // namespace gpuvet::search
