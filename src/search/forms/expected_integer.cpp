// Integer arithmetic and bit operations.
#include <algorithm>
#include <bit>
#include <map>

#include "search/forms/expected.hpp"

namespace gpuvet::search {
namespace {

// Holds any sum or quotient. A product may wrap, so those are taken without a sign.
using Whole = __int128;
using Wrapping = unsigned __int128;

Whole value_of(const Trial& trial, std::size_t which, int index) {
  if (which >= trial.form.operands.size()) return 0;
  const NumberType& type = trial.form.operands[which];
  const Whole bits = trial.operand(which, index);
  return type.is_signed() && (bits & type.sign_bit()) != 0 ? bits - (Whole{1} << type.bits) : bits;
}

struct Integers {
  const Form& form;
  int bits;  // of the first operand
  Whole a;
  Whole b;
  Whole c;

  [[nodiscard]] std::uint64_t pattern(Whole value) const {
    return static_cast<std::uint64_t>(value) & low_bits(bits);
  }
  // The second operand's bits above the first's.
  [[nodiscard]] Whole pair() const { return static_cast<Whole>(Wrapping{pattern(b)} << bits | pattern(a)); }
};

Whole product(const Integers& n) {
  const Wrapping whole = static_cast<Wrapping>(n.a) * static_cast<Wrapping>(n.b);
  return static_cast<Whole>((n.form.has("hi") ? whole >> n.bits : whole) + static_cast<Wrapping>(n.c));
}

Whole reversed(const Integers& n) {
  Whole result = 0;
  for (int bit = 0; bit < n.bits; ++bit) result |= (n.a >> bit & 1) << (n.bits - 1 - bit);
  return result;
}

// `c` bits from bit `b` on. A signed field is extended.
Whole bit_field(const Integers& n) {
  const Whole field = n.a >> n.b & low_bits(static_cast<int>(n.c));
  const bool negative = n.form.result.is_signed() && n.c > 0 && (field >> (n.c - 1)) != 0;
  return negative ? field - (Whole{1} << n.c) : field;
}

// Each of four selectors takes one of eight bytes, or that byte's sign.
Whole permuted(const Integers& n) {
  Whole result = 0;
  for (int place = 0; place < 4; ++place) {
    const Whole selector = n.c >> (4 * place);
    const Whole byte = n.pair() >> (8 * (selector & 7)) & 0xff;
    result |= ((selector & 8) != 0 ? byte / 128 * 0xff : byte) << (8 * place);
  }
  return result;
}

Whole compute(const Integers& numbers) {
  using N = const Integers&;
  static const std::map<std::string_view, Whole (*)(N)> operations{
      {"add", [](N n) { return n.a + n.b + n.c; }},
      {"sub", [](N n) { return n.a - n.b; }},
      {"mul", product},
      {"mad", product},
      {"div", [](N n) { return n.a / n.b; }},
      {"rem", [](N n) { return n.a % n.b; }},
      {"neg", [](N n) { return -n.a; }},
      {"abs", [](N n) { return std::max(n.a, -n.a); }},
      {"min", [](N n) { return std::min(n.a, n.b); }},
      {"max", [](N n) { return std::max(n.a, n.b); }},
      {"hadd", [](N n) { return (n.a + n.b) >> 1; }},
      {"sad", [](N n) { return std::max(n.a - n.b, n.b - n.a) + n.c; }},
      {"addmax", [](N n) { return std::max<Whole>(static_cast<std::int32_t>(n.a + n.b), n.c); }},
      {"inc", [](N n) { return n.a >= n.b ? 0 : n.a + 1; }},
      {"exch", [](N n) { return n.b; }},
      {"cas", [](N n) { return n.a == n.b ? n.c : n.a; }},
      {"and", [](N n) { return n.a & n.b; }},
      {"or", [](N n) { return n.a | n.b; }},
      {"xor", [](N n) { return n.a ^ n.b; }},
      {"not", [](N n) { return ~n.a; }},
      {"lop3", [](N n) { return (n.a & ~n.c) | (n.b & n.c); }},
      {"shl", [](N n) { return n.a << n.b; }},
      {"shr", [](N n) { return n.a >> n.b; }},
      {"rotl", [](N n) { return n.a << n.b | n.a >> (n.bits - n.b); }},
      {"shf", [](N n) { return n.form.has("l") ? n.pair() << n.c >> n.bits : n.pair() >> n.c; }},
      {"popc", [](N n) -> Whole { return std::popcount(n.pattern(n.a)); }},
      {"clz", [](N n) -> Whole { return std::countl_zero(n.pattern(n.a)) - (64 - n.bits); }},
      {"bfind", [](N n) -> Whole { return 63 - std::countl_zero(n.pattern(n.a < 0 ? ~n.a : n.a)); }},
      {"brev", reversed},
      {"bfe", bit_field},
      {"bfi", [](N n) { return (n.b & ~(Whole{0xff} << n.c)) | (n.a & 0xff) << n.c; }},
      {"prmt", permuted}};
  return operations.at(arithmetic_of(numbers.form))(numbers);
}

Whole dot_product(const Trial& trial) {
  const int terms = trial.form.operands.front().count;
  Whole sum = value_of(trial, 2, 0);
  for (int term = 0; term < terms; ++term) {
    sum += value_of(trial, 0, term) * value_of(trial, 1, term + (trial.form.has("hi") ? terms : 0));
  }
  return sum;
}

}  // namespace

Expected expect_integer(const Trial& trial, int index) {
  const Form& form = trial.form;
  const Integers numbers{form, form.operands.front().bits, value_of(trial, 0, index),
                         value_of(trial, 1, index), value_of(trial, 2, index)};
  if (form.operation() == "setp") {
    const bool holds = compares(form, static_cast<Real>(numbers.a), static_cast<Real>(numbers.b));
    return Expected::exactly(holds ? 1 : 0);
  }
  const Whole result = form.operation().starts_with("dp") ? dot_product(trial) : compute(numbers);
  return Expected::exactly(form.has("sat") ? form.result.encode(static_cast<Real>(result))
                                           : static_cast<std::uint64_t>(result) & low_bits(form.result.bits));
}

}  // namespace gpuvet::search
