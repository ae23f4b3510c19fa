// What a check that launches through CUDA makes of that driver's errors.
#include "api/apart.hpp"
#include "device/cuda/cluster_launcher.hpp"
#include "engine/engine.hpp"
#include "peer/support.hpp"
#include "support/running_check.hpp"

namespace gpuvet::test {
namespace {

event::CheckFinished end_of_cluster_launch() {
  opencl::Device device = open_test_device();
  RunningCheck running(device, "logic.instructions");
  try {
    opencl::ClusterLauncher(device).launch({}, {}, 1);
  } catch (...) {
    EXPECT_EQ(explain_exception(running.context), Ending::after_error);
  }
  return running.context.outcome();
}

TEST(CudaErrors, LackOfMemoryForAClusterLaunchIsNamed) {
  if (!is_apart(with_cuda("full=0", 1))) return;
  const event::CheckFinished end = end_of_cluster_launch();
  EXPECT_EQ(end.status, Status::error);
  EXPECT_EQ(end.finding.value().code, "memory-not-allocated");
  EXPECT_THAT(end.reason.value(), testing::HasSubstr("CUDA_ERROR_OUT_OF_MEMORY"));
}

TEST(CudaErrors, AnyOtherIsTheDriversError) {
  opencl::Device device = open_test_device();
  RunningCheck running(device, "logic.instructions");
  try {
    cuda::require_success(0, "cuLaunchKernel");
    cuda::require_success(719, "cuCtxSynchronize");
  } catch (...) {
    explain_exception(running.context);
  }
  const event::CheckFinished end = running.context.outcome();
  EXPECT_EQ(end.finding.value().code, "driver-error");
  EXPECT_THAT(end.reason.value(),
              testing::AllOf(testing::HasSubstr("cuCtxSynchronize"), testing::HasSubstr("719")));
}

}  // namespace
}  // namespace gpuvet::test
