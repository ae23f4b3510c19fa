#include "checks/blas/faults.hpp"

#include "analysis/causes.hpp"

#include <fmt/format.h>

#include <cmath>

namespace gpuvet::blas {

std::uint64_t Faults::offset_of(std::uint64_t address, std::size_t part) const {
  return address * element_bytes(stored_.type) + part * part_bytes(stored_.type);
}

std::string Faults::name_of(std::uint64_t address, std::size_t part) const {
  const Call& call = runner_.latest_call();
  const std::size_t k = call.routine == Routine::gemm ? call.k : call.side == Side::left ? call.m : call.n;
  return fmt::format("{} of {} with M = {}, N = {}, K = {}", stored_.describe(address, part),
                     routine_name(call.routine, call.type), call.m, call.n, k);
}

Fault* Faults::add_word(std::uint64_t offset, std::uint32_t expected, std::uint32_t actual) {
  tally_.add_word(offset, expected, actual);
  if (faults_.size() >= runner_.context().room_for_faults()) return nullptr;
  return &faults_.emplace_back(Fault{.buffer = static_cast<std::uint32_t>(stored_.name - 'A'),
                                     .offset = offset,
                                     .expected = {expected},
                                     .actual = {actual}});
}

void Faults::add_words(std::uint64_t address, std::size_t part, std::uint64_t expected, std::uint64_t actual,
                       bool traces) {
  const std::size_t size = part_bytes(stored_.type);
  for (std::size_t byte = 0; byte < size; byte += 4) {
    const auto wanted = static_cast<std::uint32_t>(expected >> 8 * byte);
    const auto got = static_cast<std::uint32_t>(actual >> 8 * byte);
    if (wanted == got) continue;
    const std::uint64_t offset = offset_of(address, part) + byte;
    const std::string unit = traces ? runner_.context().trace_to_unit(stored_.buffer, offset) : "";
    Fault* fault = add_word(offset, wanted, got);
    if (fault == nullptr) continue;
    const char* half = byte == 0 ? "the low word of " : "the high word of ";
    fault->detail = fmt::format("{}{}{}{}{}", size > 4 ? half : "",
                                std::isnan(value_of(stored_.type, actual)) ? "the NaN at " : "",
                                name_of(address, part), unit, remark_);
  }
}

void Faults::expect(std::uint64_t address, std::size_t part, std::uint64_t expected, double tolerance) {
  if (expectations_.size() >= listed_fault_limit) return;
  const bool wide = is_double(stored_.type);
  const int exponent_bits = wide ? 11 : 8;
  expectations_.push_back({.word = offset_of(address, part) / 4,
                           .high_word = 1,
                           .bits = wide ? 64 : 32,
                           .exponent_bits = stored_.type == Type::i ? 0 : exponent_bits,
                           .expected = expected,
                           .tolerance = tolerance});
}

void Faults::add_part(std::uint64_t address, std::size_t part, std::uint64_t expected, std::uint64_t actual,
                      double tolerance) {
  // A rounded result was the same in two runs on other units, so neither is to blame.
  add_words(address, part, expected, actual, tolerance == 0);
  expect(address, part, expected, tolerance);
}

void Faults::add_difference(std::uint64_t address, std::size_t part, std::uint64_t first,
                            std::uint64_t second) {
  add_words(address, part, first, second, false);
}

void Faults::add_guard(std::uint64_t offset, std::uint32_t actual) {
  if (Fault* fault = add_word(offset, poison_word, actual)) {
    fault->detail = fmt::format("the guard at offset {:#x} of the buffer of {}", offset, stored_.name);
    expectations_.push_back({.word = offset / 4, .expected = poison_word});
  }
}

void Faults::offer(const std::string& what) {
  runner_.offer_reproducer({.about = what,
                            .result = stored_.buffer,
                            .expectations = std::exchange(expectations_, {}),
                            .tries = 200});
}

bool Faults::report() {
  const Tally tally = std::exchange(tally_, {});
  if (tally.words == 0) return false;
  const std::string first = faults_.empty() ? "a word" : faults_.front().detail;
  runner_.context().found(tally, std::exchange(faults_, {}));
  runner_.context().count_tiles();
  offer(fmt::format("A matrix routine was wrong: {}.", first));
  return true;
}

void Faults::report_impossible(std::uint64_t address, std::size_t part, std::uint64_t actual, double limit) {
  const double value = value_of(stored_.type, actual);
  const std::string reason =
      fmt::format("{} was {} in both runs, which no rounding explains", name_of(address, part),
                  std::isnan(value) ? "a NaN" : fmt::format("{}", value));
  expect(address, part, 0, limit);
  offer(reason + ".");
  report();
  throw Failure(cause::wrong_data, reason);
}

}  // namespace gpuvet::blas
