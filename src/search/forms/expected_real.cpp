// Floating-point arithmetic, functions, comparisons and conversions.
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>
#include <map>

#include "search/forms/expected.hpp"

namespace gpuvet::search {
namespace {

using Function = Real (*)(Real, Real, Real);

Function function_of(std::string_view operation) {
  static const std::map<std::string_view, Function> functions{
      {"add", [](Real a, Real b, Real) { return a + b; }},
      {"sub", [](Real a, Real b, Real) { return a - b; }},
      {"mul", [](Real a, Real b, Real) { return a * b; }},
      {"fma", [](Real a, Real b, Real c) { return std::fma(a, b, c); }},
      {"div", [](Real a, Real b, Real) { return a / b; }},
      {"rcp", [](Real a, Real, Real) { return 1 / a; }},
      {"sqrt", [](Real a, Real, Real) { return std::sqrt(a); }},
      {"rsqrt", [](Real a, Real, Real) { return 1 / std::sqrt(a); }},
      {"sin", [](Real a, Real, Real) { return std::sin(a); }},
      {"cos", [](Real a, Real, Real) { return std::cos(a); }},
      {"tanh", [](Real a, Real, Real) { return std::tanh(a); }},
      {"ex2", [](Real a, Real, Real) { return std::exp2(a); }},
      {"lg2", [](Real a, Real, Real) { return std::log2(a); }},
      {"exp", [](Real a, Real, Real) { return std::exp(a); }},
      {"log", [](Real a, Real, Real) { return std::log(a); }},
      {"neg", [](Real a, Real, Real) { return -a; }},
      {"abs", [](Real a, Real, Real) { return std::abs(a); }},
      {"min", [](Real a, Real b, Real) { return std::fmin(a, b); }},
      {"max", [](Real a, Real b, Real) { return std::fmax(a, b); }},
      {"copysign", [](Real sign, Real size, Real) { return std::copysign(size, sign); }}};
  return functions.at(operation);
}

Rounding rounding_of(const Form& form) {
  if (form.has("rz") || form.has("rzi")) return Rounding::zero;
  if (form.has("rm") || form.has("rmi")) return Rounding::down;
  if (form.has("rp") || form.has("rpi")) return Rounding::up;
  return form.has("rna") || form.has("rnai") ? Rounding::nearest_away : Rounding::nearest_even;
}

// The true value, or else its neighbour whose last bit is one. Rounding that to a narrower type gives what
// rounding the true value would. The pointer is volatile to keep each call under its rounding mode.
Real rounded_to_odd(Function operation, const std::array<Real, 3>& operands, Rounding rounding) {
  const volatile Function function = operation;
  const auto under = [&](int mode) {
    std::fesetround(mode);
    const Real value = function(operands[0], operands[1], operands[2]);
    std::fesetround(FE_TONEAREST);
    return value;
  };
  const Real below = under(FE_DOWNWARD);
  const Real above = under(FE_UPWARD);
  if (!(below < above)) return rounding == Rounding::down ? below : above;  // they differ in a zero's sign
  return std::fmod(below / (above - below), 2) != 0 ? below : above;
}

// In a conversion, .ftz applies to fp32 alone.
bool flushes(const Form& form, const NumberType& type) {
  return form.has("ftz") && (form.operation() != "cvt" || type.bits == 32);
}

Real operand_value(const Trial& trial, std::size_t which, int index) {
  const NumberType& type = trial.form.operands.at(which);
  const Real value = type.decode(trial.operand(which, index));
  return flushes(trial.form, type) && type.is_subnormal(value) ? std::copysign(Real{0}, value) : value;
}

// Whether subnormals of this type may or may not be flushed. NVIDIA's atomic sums flush them in some spaces.
bool may_flush(const Trial& trial, const NumberType& type) {
  const Form& form = trial.form;
  const bool keeps_subnormals = trial.device == nullptr || trial.device->keeps_subnormals;
  if (form.is_portable()) return type.bits == 16 || (type.bits == 32 && !keeps_subnormals);
  return type.bits == 32 && arithmetic_of(form) != form.operation();
}

// Rounds, and applies the modes in the form's name.
Expected finish(const Trial& trial, Real value) {
  const Form& form = trial.form;
  const NumberType& type = form.result;
  if (form.has("sat") && type.is_real()) value = std::isnan(value) ? 0 : std::clamp<Real>(value, 0, 1);
  if (form.has("relu") && value < 0) value = 0;
  const std::uint64_t bits = type.encode(value, rounding_of(form), form.has("satfinite"));
  if (type.is_subnormal(value)) {
    if (may_flush(trial, type)) return {};
    // Whether a value that rounds up to a normal number is flushed is not documented.
    if (flushes(form, type)) {
      return std::abs(type.decode(bits)) < type.smallest_normal() ? Expected::exactly(bits & type.sign_bit())
                                                                  : Expected{};
    }
  }
  const bool chooses = form.has("sat") || form.has("relu") || form.has("min") || form.has("max");
  if (chooses && type.is_real() && type.decode(bits) == 0)
    return Expected::near(type, 0, 0);  // of either sign
  return Expected::exactly(bits);
}

// Bounds are documented for ordinary numbers. Elsewhere the units are only compared with each other.
Expected expect_approximation(const Form& form, const std::array<Real, 3>& operands) {
  const NumberType& type = form.result;
  const auto is_ordinary = [&](Real value) {
    return std::abs(value) >= 4 * type.smallest_normal() &&
           std::abs(value) <= 1 / (4 * type.smallest_normal());
  };
  const bool is_periodic = form.operation() == "sin" || form.operation() == "cos";
  if (is_periodic && std::abs(operands[0]) > (form.has("approx") ? 3 : 1000)) return {};
  if (!std::all_of(operands.begin(), operands.begin() + std::ssize(form.operands), is_ordinary)) return {};
  const Real value = function_of(form.operation())(operands[0], operands[1], operands[2]);
  if (!is_ordinary(value)) return {};
  // Some bounds count from the correctly rounded value, which is half a step away.
  return Expected::near(
      type, value,
      type.ulp(value) / 2 + std::max({form.bound.ulps * type.ulp(value), form.bound.absolute,
                                      form.bound.relative * std::abs(value)}));
}

// Of a conversion. tf32 keeps only part of a NaN. PTX gives the least integer for one where either type has
// 64 bits, and OpenCL only recommends 0.
bool leaves_nan_open(const Form& form) {
  const NumberType& to = form.result;
  if (to.is_real()) return to == NumberType::parse("tf32");
  return form.is_portable() || form.operands.front().bits == 64 || to.bits == 64;
}

bool is_in_class(const Form& form, Real value) {
  if (form.has("finite")) return std::isfinite(value);
  if (form.has("notanumber")) return std::isnan(value);
  return form.has("infinite") ? std::isinf(value) : form.operands.front().is_subnormal(value);
}

}  // namespace

Expected expect_real(const Trial& trial, int index) {
  const Form& form = trial.form;
  const NumberType& type = form.operands.front();
  const std::string_view operation = arithmetic_of(form);
  std::array<Real, 3> operands{};
  bool has_nan = false;
  for (std::size_t which = 0; which < form.operands.size(); ++which) {
    operands.at(which) = operand_value(trial, which, index);
    if (type.is_subnormal(operands.at(which)) && may_flush(trial, type)) return {};
    if (!std::isnan(operands.at(which))) continue;
    has_nan = true;
    // Standards disagree on the least and the greatest of a signalling NaN and a number.
    const bool signals = (trial.operand(which, index) >> (type.exponent_shift() - 1) & 1) == 0;
    if (signals && (operation == "min" || operation == "max")) return {};
  }
  if (operation == "testp") return Expected::exactly(is_in_class(form, operands[0]) ? 1 : 0);
  if (operation == "setp" || operation == "set") {
    const std::uint64_t truth = form.result.is_real() ? form.result.encode(1) : low_bits(form.result.bits);
    return Expected::exactly(compares(form, operands[0], operands[1]) ? truth : 0);
  }
  if (!form.bound.is_exact()) return expect_approximation(form, operands);
  if (has_nan && form.has("NaN")) return finish(trial, std::numeric_limits<Real>::quiet_NaN());
  return finish(trial, rounded_to_odd(function_of(operation), operands, rounding_of(form)));
}

Expected expect_conversion(const Trial& trial, int index) {
  const Form& form = trial.form;
  const NumberType& from = form.operands.front();
  const NumberType& to = form.result;
  // Of two operands that are packed, the first goes to the upper half.
  Real value =
      form.operands.size() == 2 ? operand_value(trial, 1 - index, 0) : operand_value(trial, 0, index);
  if (!from.is_real() && !to.is_real() && !form.has("sat")) {
    const std::uint64_t extension = value < 0 ? ~low_bits(from.bits) : 0;
    return Expected::exactly((trial.operand(0, index) | extension) & low_bits(to.bits));
  }
  if (from.is_subnormal(value) && may_flush(trial, from)) return {};
  if (std::isnan(value) && leaves_nan_open(form)) return {};
  if (form.has("rni") || form.has("rzi") || form.has("rmi") || form.has("rpi") || form.has("rnai")) {
    value = round_to_whole(value, rounding_of(form));
  }
  return finish(trial, value);
}

}  // namespace gpuvet::search
