#include "support/oclgrind.hpp"

namespace gpuvet::test {
namespace {

// Between them these launch every kernel but the cache flush, which only reads. Each run's planted word takes
// the kernels through their counting too.
TEST(MemoryUnderOclgrind, AddressKernelsAreClean) {
  expect_clean_under_oclgrind("--memory 1M --only memory.address.*");
}

TEST(MemoryUnderOclgrind, MovingAndPartialKernelsAreClean) {
  expect_clean_under_oclgrind(
      "--memory 1M --only memory.block_move,memory.modulo,memory.scatter --set memory.block_move.moves=1 "
      "--set memory.modulo.unit=word --set memory.modulo.polarities=1 --set memory.modulo.overwrites=1");
}

TEST(MemoryUnderOclgrind, HammeringKernelsAreClean) {
  expect_clean_under_oclgrind("--memory 1M --only memory.hammer --set memory.hammer.lines=4");
}

}  // namespace
}  // namespace gpuvet::test
