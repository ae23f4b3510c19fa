#include "checks/blas/faults.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/causes.hpp"
#include "harness/wrong_product.hpp"

namespace gpuvet::blas {

std::uint64_t Faults::offset_of(std::uint64_t address, std::size_t part) const {
  return address * element_bytes(stored_.type) + part * part_bytes(stored_.type);
}

std::string Faults::name_of(std::uint64_t address, std::size_t part) const {
  const Call& call = runner_.latest_call();
  return fmt::format("{} of {} with M = {}, N = {}, K = {}", stored_.describe(address, part),
                     routine_name(call.routine, call.type), call.m, call.n, reduce(call).k);
}

Fault* Faults::add_word(std::uint64_t offset, std::uint32_t expected, std::uint32_t actual) {
  const Fault fault{.buffer = static_cast<std::uint32_t>(stored_.name - 'A'),
                    .offset = offset,
                    .expected = {expected},
                    .actual = {actual}};
  tally_.add_word(offset, expected, actual);
  if (tally_.words == 1) runner_.context().saw(tally_, {fault});
  return faults_.size() < runner_.context().room_for_faults() ? &faults_.emplace_back(fault) : nullptr;
}

void Faults::add_words(std::uint64_t address, std::size_t part, std::uint64_t expected, std::uint64_t actual,
                       bool traces) {
  const std::size_t size = part_bytes(stored_.type);
  for (std::size_t byte = 0; byte < size; byte += 4) {
    const auto wanted = static_cast<std::uint32_t>(expected >> 8 * byte);
    const auto got = static_cast<std::uint32_t>(actual >> 8 * byte);
    if (wanted == got) continue;
    const std::uint64_t offset = offset_of(address, part) + byte;
    Fault* fault = add_word(offset, wanted, got);
    const std::string unit = traces ? runner_.context().trace_to_unit(stored_.buffer, offset) : "";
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
  mark(address);
}

void Faults::add_difference(std::uint64_t address, std::size_t part, std::uint64_t first,
                            std::uint64_t second) {
  add_words(address, part, first, second, false);
  runs_differ_ = true;
}

void Faults::add_guard(std::uint64_t offset, std::uint32_t actual) {
  if (Fault* fault = add_word(offset, poison_word, actual)) {
    fault->detail = fmt::format("the guard at offset {:#x} of the buffer of {}", offset, stored_.name);
    expectations_.push_back({.word = offset / 4, .expected = poison_word});
  }
}

void Faults::add_impossible(std::uint64_t address, std::size_t part, std::uint64_t actual, double limit) {
  expect(address, part, 0, limit);
  mark(address);
  unnamed_words_ += 2;  // one in each run
  if (!unnamed_reason_.empty()) return;
  const double value = value_of(stored_.type, actual);
  unnamed_reason_ = fmt::format("{} was {} in both runs, which no rounding explains", name_of(address, part),
                                std::isnan(value) ? "a NaN" : fmt::format("{}", value));
  runner_.context().saw({.words = unnamed_words_}, {});
}

void Faults::add_wrong_rows(const std::vector<std::size_t>& rows) {
  unnamed_words_ = rows.size();
  unnamed_reason_ = fmt::format("{} of {} had a wrong checksum, but no wrong element could be named",
                                format_count(rows.size(), "line"), stored_.name);
  runner_.context().saw({.words = unnamed_words_}, {});
}

void Faults::mark(std::uint64_t address) {
  wrong_lines_.insert((address - stored_.matrix.offset) / stored_.matrix.leading);
  wrong_places_.insert((address - stored_.matrix.offset) % stored_.matrix.leading);
}

bool Faults::report() {
  const bool is_named = tally_.words > 0;
  if (!is_named && unnamed_words_ == 0) return false;
  CheckContext& context = runner_.context();
  const Tally tally = is_named ? tally_ : Tally{.words = unnamed_words_};
  context.saw(tally, faults_);
  context.count_tiles();
  const auto [length, lines] = stored_.extent();
  const bool is_widespread =
      reaches_every_band(wrong_lines_, lines) && reaches_every_band(wrong_places_, length);
  const Agreement agreement =
      runs_differ_ ? Agreement::none : runner_.compare_units_on(stored_, is_widespread);
  context.found(tally, faults_, agreement);
  const std::string first = faults_.empty() ? "a word" : faults_.front().detail;
  runner_.offer_reproducer(
      {.about = fmt::format("A matrix routine was wrong: {}.", is_named ? first : unnamed_reason_),
       .result = stored_.buffer,
       .expectations = expectations_,
       .tries = 200});
  if (!is_named) throw Failure(cause::wrong_data, unnamed_reason_);
  return true;
}

}  // namespace gpuvet::blas
