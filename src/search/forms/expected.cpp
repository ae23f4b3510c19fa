#include "search/forms/expected.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace gpuvet::instructions {
namespace {

Expected expect_number(const Trial& trial, int index) {
  static const std::set<std::string_view> copies{"ld", "st", "cp", "mov", "setmaxnreg"};
  static const std::set<std::string_view> exchanges{"shfl",    "vote",     "match",    "redux",    "gather",
                                                    "scatter", "ldmatrix", "stmatrix", "movmatrix"};
  const Form& form = trial.form;
  const std::string_view operation = arithmetic_of(form);
  if (form.bound.unknown) return {};
  if (form.is_product()) return expect_product(trial, index);
  if (exchanges.contains(operation)) return expect_exchange(trial, index);
  if (copies.contains(operation)) return Expected::exactly(trial.operand(0, index));
  if (operation == "selp") return Expected::exactly(trial.operand(trial.operand(2) != 0 ? 0 : 1));
  if (operation == "cvt") return expect_conversion(trial, index);
  return form.operands.front().is_real() ? expect_real(trial, index) : expect_integer(trial, index);
}

bool accepts_number(const NumberType& type, const Expected& expected, std::uint64_t actual) {
  if (expected.kind == Expected::Kind::open || actual == expected.bits) return true;
  if (!type.is_real()) return false;
  if (std::isnan(type.decode(expected.bits))) return std::isnan(type.decode(actual));
  return expected.kind == Expected::Kind::near &&
         std::abs(type.decode(actual) - expected.value) <= expected.tolerance;
}

}  // namespace

std::string_view arithmetic_of(const Form& form) {
  if (form.operation() == "atom" || form.operation() == "red") return form.words.at(2);
  return form.has("reduce") ? "add" : std::string_view(form.operation());
}

bool compares(const Form& form, Real a, Real b) {
  const std::string_view relation = form.words.at(1);
  if (std::isunordered(a, b)) return relation == "nan" || (relation.size() == 3 && relation.ends_with('u'));
  const std::string_view order = relation.substr(0, 2);
  if (relation == "num") return true;
  if (a == b) return order == "eq" || order == "le" || order == "ge";
  return order == "ne" || order.starts_with(a < b ? 'l' : 'g');
}

std::vector<Expected> expect(const Trial& trial) {
  std::vector<Expected> numbers;
  numbers.reserve(trial.form.result.count);
  for (int index = 0; index < trial.form.result.count; ++index)
    numbers.push_back(expect_number(trial, index));
  return numbers;
}

std::uint64_t number_in(const NumberType& type, std::span<const std::uint32_t> result, int index) {
  const auto word = static_cast<std::size_t>(index * type.bits / 32);
  if (type.bits == 64) return result[word] | std::uint64_t{result[word + 1]} << 32;
  // A predicate is all of its word, so that a wrong bit anywhere in it shows.
  return type.is_predicate() ? result[0] : result[word] >> (index * type.bits % 32) & low_bits(type.bits);
}

bool accepts(const NumberType& type, std::span<const Expected> expected,
             std::span<const std::uint32_t> result) {
  for (int index = 0; index < type.count; ++index) {
    if (!accepts_number(type, expected[index], number_in(type, result, index))) return false;
  }
  return true;
}

Result nearest_result(const NumberType& type, std::span<const Expected> expected) {
  Result result(type.words());
  for (int index = 0; index < type.count; ++index) {
    const auto word = static_cast<std::size_t>(index * type.bits / 32);
    result[word] |= static_cast<std::uint32_t>(expected[index].bits << (index * type.bits % 32));
    if (type.bits == 64) result[word + 1] = static_cast<std::uint32_t>(expected[index].bits >> 32);
  }
  return result;
}

}  // namespace gpuvet::instructions
