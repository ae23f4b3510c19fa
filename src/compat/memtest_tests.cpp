// What each of cuda_memtest's and ocl_memtest's labels runs.
#include "compat/memtest.hpp"

namespace gpuvet::compat {

std::vector<Test> memtest_tests(const MemtestOptions& options) {
  const bool cuda = options.dialect == Dialect::cuda;
  const auto with_pattern = [&](Step step) {
    if (options.pattern) step.settings["pattern"] = *options.pattern & 0xffffffff;
    return step;
  };
  const auto inversions = [](std::uint64_t word) {
    return step_of("memory.inversions.random", {{"rounds", 1}, {"pattern", word}});
  };
  const Step shifting = step_of("memory.inversions.32bit", {{"shifts", 32}});
  const Step modulo =
      step_of("memory.modulo", {{"modulus", 20}, {"shifts", 20}, {"polarities", 1}, {"overwrites", 1}},
              {{"unit", cuda ? "word" : "long"}});
  Step stress = with_pattern(step_of("memory.stress", {{"sweeps", options.iterations}}));
  if (options.pattern) stress.settings["odd_pattern"] = *options.pattern >> 32;
  return {
      {"Test0 [Walking 1 bit]",
       {step_of("memory.address.bits", {{"rounds", cuda ? options.iterations : 1}})}},
      {"Test1 [Own address test]", {step_of("memory.address.own", {})}},
      {"Test2 [Moving inversions, ones&zeros]", {inversions(0), inversions(0xffffffff)}},
      {"Test3 [Moving inversions, 8 bit pat]", {inversions(0x80808080), inversions(0x7f7f7f7f)}},
      {"Test4 [Moving inversions, random pattern]",
       {with_pattern(step_of("memory.inversions.random", {{"rounds", 1}}))}},
      // Whatever their label says, the originals move each word once.
      {"Test5 [Block move, 64 moves]", {step_of("memory.block_move", {{"rounds", 3}, {"moves", 4}})}},
      // Twice, since the check takes both polarities in fewer sweeps than the originals do.
      {"Test6 [Moving inversions, 32 bit pat]", {shifting, shifting}},
      {"Test7 [Random number sequence]", {step_of("memory.host_block", {{"rounds", 1}})}},
      {"Test8 [Modulo 20, random pattern]", {with_pattern(modulo)}},
      {"Test9 [Bit fade test]", {step_of("memory.fade", {}, {{"wait", Seconds(90 * 60)}})}},
      {"Test10 [Memory stress test]", {stress}},
  };
}

}  // namespace gpuvet::compat
