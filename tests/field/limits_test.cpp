// Limits like those of other vendors' devices, which the fault layer enforces.
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "blas/tiling.hpp"
#include "checks/api/api_case.hpp"
#include "checks/blas/blas_runner.hpp"
#include "checks/burn/product.hpp"
#include "checks/logic/family.hpp"
#include "memory/sweeper.hpp"
#include "support/device.hpp"

namespace gpuvet::test {
namespace {

Outcome run_limited(const std::string& arguments, const std::string& limits, const Scratch& scratch) {
  Environment environment = with_faults("gpu;limits:" + limits);
  environment["FAULT_LAYER_LOG"] = scratch / "log";
  return run_gpuvet("--memory 4M --format json --hang-timeout 2m " + arguments, environment);
}

TEST(Limits, EachFamilyKeepsWithinSmallGroupsLocalMemoryAndBuffers) {
  const Scratch scratch;
  const Outcome outcome = run_limited(
      "--only memory.march,logic.local_memory,transfer.copy,api.copy,blas.sgemm.buffer,burn.fp32 "
      "--set blas.*.size=33 --set burn.fp32.time=0",
      "group=16,local=32K,buffer=2M", scratch);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  for (const CheckResult& check : outcome.device().checks)
    EXPECT_EQ(check.status, Status::pass) << check.name;
  EXPECT_EQ(scratch.read("log"), "");
}

TEST(Limits, ARefusalIsLoggedAndIsNoFailureOfTheCard) {
  const Scratch scratch;
  EXPECT_EQ(run_limited("--only logic.lcg.local", "local=64", scratch).exit_code, 3);
  EXPECT_THAT(scratch.read("log"), testing::HasSubstr("beyond local"));
}

// All but NVIDIA's matrix kernels, whose assembly is for its 64-bit cards.
TEST(Limits, EveryPortableKernelCompilesFor32BitAddresses) {
  if (Child({"clang", "--version"}).wait().exit_code != 0) GTEST_SKIP() << "clang is not installed";
  const opencl::Device device = open_test_device();
  std::vector<opencl::Source> sources{memory::sweep_source(),
                                      logic::source(device),
                                      logic::declared_local_source(device, 32 * kib),
                                      api::relay_source(),
                                      blas::fill_source(),
                                      burn::operand_source(),
                                      blas::source_for({64, 64, 4, 4, 16}, {.type = blas::Type::i})};
  for (const blas::Type type : {blas::Type::s, blas::Type::d}) {
    for (const blas::Path path : {blas::Path::buffer, blas::Path::image})
      sources.push_back(blas::source_for({64, 64, 4, 4, 16}, {.type = type, .path = path}));
    sources.push_back(blas::inversion_source({}, type));
  }
  const Scratch scratch;
  for (const opencl::Source& source : sources) {
    scratch.write("k.cl", source.text);
    Words command = split(
        "clang -target spir -cl-std=CL1.2 -fsyntax-only -Werror=constant-conversion "
        "-Werror=shift-count-overflow -Werror=pointer-to-int-cast " +
            source.options,
        ' ');
    std::erase(command, "");
    command.push_back(scratch / "k.cl");
    const Outcome outcome = Child(command).wait();
    EXPECT_EQ(outcome.exit_code, 0) << source.name << outcome.err;
  }
}

}  // namespace
}  // namespace gpuvet::test
