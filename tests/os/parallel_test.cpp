#include "os/parallel.hpp"

#include <gmock/gmock.h>

namespace gpuvet::os {
namespace {

TEST(Parallel, EachIndexIsTakenOnce) {
  for (const std::uint64_t steps : {std::uint64_t{1}, worth_a_thread}) {
    std::vector<int> calls(1000);
    in_parallel(calls.size(), steps, [&](std::size_t index) { ++calls[index]; });
    EXPECT_THAT(calls, testing::Each(1));
  }
}

TEST(Parallel, AnErrorReachesTheCaller) {
  const auto fail_once = [](std::size_t index) {
    if (index == 77) throw std::runtime_error("failed");
  };
  EXPECT_THROW(in_parallel(100, worth_a_thread, fail_once), std::runtime_error);
}

}  // namespace
}  // namespace gpuvet::os
