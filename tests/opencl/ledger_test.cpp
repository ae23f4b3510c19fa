#include "opencl/ledger.hpp"

#include <gmock/gmock.h>

#include "support/device.hpp"

namespace gpuvet::test {
namespace {

constexpr const char* counting_kernel = R"(
__kernel void count(const uint idle_group, RECEIPT) {
  if (get_group_id(0) == idle_group) return;
  atomic_inc(RECEIPT_WORDS);
  SIGN_RECEIPT();
})";

struct Receipts : testing::Test {
  opencl::Device device = open_test_device();
  opencl::Ledger ledger{device};
  cl::Kernel kernel{device.build({"count", opencl::Ledger::with_receipts(counting_kernel), ""}), "count"};

  opencl::Ledger::Receipt launch(cl_uint idle_group = UINT32_MAX) {
    kernel.setArg(0, idle_group);
    return ledger.launch(kernel, 16, 4, 1);
  }
};

TEST_F(Receipts, WholeLaunchesSettleWithResultsThatStartFromZero) {
  for (int round = 0; round < 2; ++round) {
    const opencl::Ledger::Receipt receipt = launch();
    ledger.settle();
    EXPECT_EQ(ledger.results(receipt)[0], 64U);
  }
}

TEST_F(Receipts, AnyOneMissingGroupIsCaughtAmongGoodLaunches) {
  for (cl_uint group = 0; group < 16; ++group) {
    launch();
    launch(group);
    launch();
    EXPECT_THROW(ledger.settle(), opencl::DidNotRun) << group;
  }
}

TEST_F(Receipts, AnEarlierLaunchDoesNotVouchForOneThatNeverRan) {
  launch();
  ledger.settle();
  ledger.issue(kernel, 16, 1);
  EXPECT_THROW(ledger.settle(), opencl::DidNotRun);
}

TEST_F(Receipts, AnAbandonedLaunchDoesNotSpoilTheNext) {
  launch(3);
  ledger.abandon();
  launch();
  EXPECT_NO_THROW(ledger.settle());
}

}  // namespace
}  // namespace gpuvet::test
