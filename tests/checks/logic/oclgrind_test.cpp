#include "support/oclgrind.hpp"

namespace gpuvet::test {
namespace {

// The other sequences touch memory just as logic.attention does.
TEST(LogicUnderOclgrind, TheKernelsAreClean) {
  expect_clean_under_oclgrind(
      "--memory 1M --only "
      "logic.lcg.*,logic.atomics.*,logic.local_memory,logic.cache,logic.parts,logic.attention,memory.pages "
      "--set logic.*.repeats=3 --set logic.*.steps=1 --set logic.lcg.*.period=128 --set "
      "logic.lcg.*.repeats=1 "
      "--set logic.*.bytes=2048 --set logic.parts.results=2");
}

}  // namespace
}  // namespace gpuvet::test
