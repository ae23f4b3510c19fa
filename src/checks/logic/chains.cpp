// Known-answer chains: operations that OpenCL defines exactly, each fed by the last, held to the host's bits.
#include "analysis/cause.hpp"
#include "checks/logic/family.hpp"
#include "checks/logic/logic_runner.hpp"
#include "checks/logic/steps.hpp"

namespace gpuvet::logic {
namespace {

enum class Numbers { integers, fp32, fp64 };

Answers follow_chains(const TestVector& test, ChainStep step) {
  Answers states = test.starts;
  for (std::uint64_t done = 1; done <= test.steps; ++done) {
    for (std::uint64_t& state : states) state = step(state, done * test.key);
  }
  return states;
}

void run_chains(CheckContext& context, const char* kernel, ChainStep step, Numbers numbers) {
  if (numbers == Numbers::fp32 && !context.device().capabilities().rounds_to_nearest) {
    throw Unsupported("the device does not round to nearest");
  }
  LogicRunner runner(context, kernel);
  runner.rounds([&](std::uint64_t seed) {
    TestVector test = runner.draw(seed, context.count("steps"));
    context.on_host([&] { test.ends = follow_chains(test, step); });
    runner.run(test);
  });
}

Check chain_check(const char* name, const char* summary, const char* kernel, ChainStep step, Numbers numbers,
                  std::uint64_t repeats) {
  return {.name = name,
          .summary = summary,
          .needs = {.fp64 = numbers == Numbers::fp64},
          .seconds = check_seconds,
          .parameters = {rounds_parameter(), steps_parameter(256),
                         repeats_parameter("chains in a round", repeats)},
          .run = [=](CheckContext& context) { run_chains(context, kernel, step, numbers); }};
}

}  // namespace

std::vector<Check> chain_checks() {
  return {
      chain_check("logic.int32", "32-bit add, multiply, high multiply, shifts and bit counts", "logic_int32",
                  int32_step, Numbers::integers, 48),
      chain_check("logic.int64", "64-bit add, multiply, high multiply, shifts and bit counts", "logic_int64",
                  int64_step, Numbers::integers, 20),
      chain_check("logic.fp32", "fp32 add, multiply and fma on full mantissas", "logic_fp32", fp32_step,
                  Numbers::fp32, 48),
      chain_check("logic.fp64", "fp64 add, multiply and fma on full mantissas", "logic_fp64", fp64_step,
                  Numbers::fp64, 48),
      chain_check("logic.convert.fp32", "conversions between integers and fp32, in every rounding mode",
                  "logic_convert_fp32", convert_fp32_step, Numbers::fp32, 24),
      chain_check("logic.convert.fp64", "conversions between fp64, fp32 and integers", "logic_convert_fp64",
                  convert_fp64_step, Numbers::fp64, 32),
  };
}

}  // namespace gpuvet::logic
