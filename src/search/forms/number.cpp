#include "search/forms/number.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>

namespace gpuvet::search {
namespace {

static_assert(std::numeric_limits<Real>::digits >= 64);

// e4m3 has no infinity, and one NaN above its largest number. The narrower types have neither.
bool has_infinity(const NumberType& type) { return type.exponent_bits > 4; }

// A code is a number's exponent and mantissa, without its sign or ignored bits.
std::uint64_t largest_code(const NumberType& type) {
  if (has_infinity(type)) return (low_bits(type.exponent_bits) << type.mantissa_bits) - 1;
  return low_bits(type.exponent_bits + type.mantissa_bits) - (type.exponent_bits == 4 ? 1 : 0);
}

int ignored_bits(const NumberType& type) { return type.exponent_shift() - type.mantissa_bits; }

std::uint64_t encode_integer(const NumberType& type, Real value, Rounding rounding) {
  if (std::isnan(value)) return 0;
  const auto largest = static_cast<Real>(low_bits(type.bits - (type.is_signed() ? 1 : 0)));
  const Real whole =
      std::clamp(round_to_whole(value, rounding), type.is_signed() ? -largest - 1 : 0, largest);
  const auto size = static_cast<std::uint64_t>(std::abs(whole));
  return (whole < 0 ? 0 - size : size) & low_bits(type.bits);
}

}  // namespace

NumberType NumberType::parse(std::string_view name) {
  static const std::map<std::string_view, NumberType> named{
      {"f64", {Kind::real, 64, 11, 52}}, {"f32", {Kind::real, 32, 8, 23}},
      {"tf32", {Kind::real, 32, 8, 10}}, {"f16", {Kind::real, 16, 5, 10}},
      {"bf16", {Kind::real, 16, 8, 7}},  {"e5m2", {Kind::real, 8, 5, 2}},
      {"e4m3", {Kind::real, 8, 4, 3}},   {"e3m2", {Kind::real, 8, 3, 2}},
      {"e2m3", {Kind::real, 8, 2, 3}},   {"e2m1b", {Kind::real, 8, 2, 1}},
      {"e2m1", {Kind::real, 4, 2, 1}},   {"pred", {Kind::unsigned_integer, 1}}};
  const std::size_t times = name.find('x');
  const std::string element(name.substr(0, times));
  NumberType type;
  if (named.contains(element)) {
    type = named.at(element);
  } else if (element.find_first_of("bus") == 0) {
    type = {element[0] == 's' ? Kind::signed_integer : Kind::unsigned_integer, std::stoi(element.substr(1))};
  } else {
    throw std::invalid_argument("there is no type called " + element);
  }
  if (times != std::string_view::npos) type.count = std::stoi(std::string(name.substr(times + 1)));
  return type;
}

Real NumberType::smallest_normal() const { return std::ldexp(1.0, 1 - bias()); }

bool NumberType::is_subnormal(Real value) const {
  return is_real() && value != 0 && std::abs(value) < smallest_normal();
}

Real NumberType::ulp(Real value) const {
  return std::ldexp(Real{1}, std::ilogb(std::max(std::abs(value), smallest_normal())) - mantissa_bits);
}

Real NumberType::decode(std::uint64_t pattern) const {
  pattern &= low_bits(bits);
  const bool negative = kind != Kind::unsigned_integer && (pattern & sign_bit()) != 0;
  if (!is_real()) return negative ? -static_cast<Real>((0 - pattern) & low_bits(bits)) : pattern;
  const std::uint64_t code = (pattern & ~sign_bit()) >> ignored_bits(*this);
  const auto exponent = static_cast<int>(code >> mantissa_bits);
  const std::uint64_t digits = (code & low_bits(mantissa_bits)) | (exponent > 0 ? 1ULL << mantissa_bits : 0);
  double size = std::ldexp(static_cast<double>(digits), std::max(exponent, 1) - bias() - mantissa_bits);
  if (code > largest_code(*this))
    size = has_infinity(*this) && code == largest_code(*this) + 1 ? INFINITY : NAN;
  return negative ? -size : size;
}

std::uint64_t NumberType::encode(Real value, Rounding rounding, bool saturate) const {
  if (!is_real()) return encode_integer(*this, value, rounding);
  if (std::isnan(value)) return low_bits(exponent_bits + mantissa_bits) << ignored_bits(*this);
  const std::uint64_t largest = largest_code(*this);
  std::uint64_t code = largest + 1;
  if (std::isfinite(value)) {
    const int exponent = std::min(std::ilogb(std::max(std::abs(value), smallest_normal())), bias() + 2);
    const Real digits = std::abs(round_to_whole(std::ldexp(value, mantissa_bits - exponent), rounding));
    // A carry out of the mantissa goes into the exponent, as it should.
    code = (static_cast<std::uint64_t>(exponent + bias() - 1) << mantissa_bits) +
           static_cast<std::uint64_t>(std::min(digits, std::ldexp(Real{2}, mantissa_bits)));
    saturate |= rounding == Rounding::zero || rounding == (value < 0 ? Rounding::up : Rounding::down);
  }
  saturate |= largest == low_bits(exponent_bits + mantissa_bits);  // no code is left for anything else
  code = std::min(code, saturate ? largest : largest + 1);
  return (std::signbit(value) ? sign_bit() : 0) | code << ignored_bits(*this);
}

Real round_to_whole(Real value, Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest_even:
      return std::nearbyint(value);
    case Rounding::nearest_away:
      return std::round(value);
    case Rounding::zero:
      return std::trunc(value);
    case Rounding::down:
      return std::floor(value);
    case Rounding::up:
      break;
  }
  return std::ceil(value);
}

}  // namespace gpuvet::search
