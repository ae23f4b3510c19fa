// The search through sequences of instructions, in which results feed later ones.
#include "search/sequences.hpp"

#include "checks/logic/family.hpp"
#include "checks/logic/search.hpp"

namespace gpuvet::logic {
namespace {

using search::Form;
using search::NumberType;
using Sequences = std::function<search::Program(const search::Target&, Level)>;

Check sequence_check(const char* name, const char* summary, std::uint64_t repeats, bool needs_fp64,
                     const Sequences& sequences) {
  const auto run = [=](CheckContext& context) {
    search::Search search(context, sequences(search::Target::of(context.device()), context.level()),
                          context.count("steps") * context.count("repeats"));
    search.run_rounds();
  };
  const auto programs = [=](const opencl::Device& device, Level level) {
    const search::Target target = search::Target::of(device);
    const search::Program program = sequences(target, level);
    return program.empty() ? std::vector<opencl::Source>{} : std::vector{source_of(program, target)};
  };
  return {.name = name,
          .summary = summary,
          .needs = {.fp64 = needs_fp64},
          .seconds = check_seconds,
          .parameters = {Parameter::count("rounds", "sets of operands", {1, 8, 120}),
                         Parameter::count("steps", "runs of a sequence on each lane, in a repeat",
                                          {256, 256, 256}, 1, 4096),
                         repeats_parameter("sets of steps in a round", repeats)},
          .run = run,
          .programs = programs};
}

Check random_check(const char* name, const char* summary, bool needs_fp64, bool (*is_wanted)(const Form&)) {
  return sequence_check(name, summary, 128, needs_fp64, [=](const search::Target& target, Level level) {
    return search::random_sequences(is_wanted, level == Level::quick ? 2 : 12, target);
  });
}

bool converts(const Form& form) { return form.operation() == "cvt"; }

bool is_integer(const Form& form, int bits) {
  return !converts(form) && form.result.bits == bits && !form.result.is_real() &&
         std::ranges::none_of(form.operands,
                              [&](const NumberType& type) { return type.is_real() || type.bits > bits; });
}

bool is_real(const NumberType& type, int bits) { return type.is_real() && type.bits == bits; }

bool is_arithmetic(const Form& form, int bits) {
  return !converts(form) && is_real(form.result, bits) && form.bound.is_exact() && !form.bound.unknown;
}

bool has_real(const Form& form, int bits) {
  return is_real(form.result, bits) || is_real(form.operands.front(), bits);
}

}  // namespace

std::vector<Check> sequence_checks() {
  return {
      random_check("logic.int32", "random sequences of 32-bit integer instructions", false,
                   [](const Form& form) { return is_integer(form, 32); }),
      random_check("logic.int64", "random sequences of 64-bit integer instructions", false,
                   [](const Form& form) { return is_integer(form, 64); }),
      random_check("logic.fp32", "random sequences of fp32 arithmetic", false,
                   [](const Form& form) { return is_arithmetic(form, 32); }),
      random_check("logic.fp64", "random sequences of fp64 arithmetic", true,
                   [](const Form& form) { return is_arithmetic(form, 64); }),
      random_check(
          "logic.convert.fp32", "random sequences of conversions to and from fp32", false,
          [](const Form& form) { return converts(form) && has_real(form, 32) && !has_real(form, 64); }),
      random_check("logic.convert.fp64", "random sequences of conversions to and from fp64", true,
                   [](const Form& form) { return converts(form) && has_real(form, 64); }),
      random_check("logic.native", "random sequences of native sines, logarithms, roots and the like", false,
                   [](const Form& form) { return form.has("approx") && is_real(form.result, 32); }),
      sequence_check("logic.attention", "a product, then max, exp, conversion and shuffles of its results",
                     256, false, [](const search::Target& target, Level /*level*/) {
                       return search::Program{search::attention_sequence(target)};
                     })};
}

}  // namespace gpuvet::logic
