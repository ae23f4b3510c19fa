// The unmodified program against a link that spoils data.
#include <gmock/gmock.h>

#include "support/oclgrind.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;

constexpr const char* two_small_rounds = "--only transfer.* --set transfer.*.mib=2 --set transfer.*.rounds=2";

NamedValues errors_of(const CheckResult& check) {
  NamedValues errors = check.metrics.by_name();
  std::erase_if(errors, [](const auto& metric) { return !metric.first.starts_with("errors_"); });
  return errors;
}

TEST(Transfer, AGoodDevicePassesWithEveryByteVerified) {
  const Outcome outcome = run_checks(two_small_rounds);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  for (const std::string name :
       {"transfer.pinned", "transfer.pageable", "transfer.mapped", "transfer.duplex"}) {
    const Metrics& metrics = outcome.check(name).metrics;
    EXPECT_EQ(metrics.verified_bytes.value(), (name == "transfer.pageable" ? 24 : 8) * mib) << name;
    EXPECT_GT(metrics.bytes_per_second, 0) << name;
    EXPECT_GT(metrics.to_device_bytes_per_second, 0) << name;
    EXPECT_GT(metrics.from_device_bytes_per_second, 0) << name;
  }
  EXPECT_EQ(outcome.check("transfer.copy").metrics.verified_bytes.value(), 4 * mib);
  EXPECT_GT(outcome.check("transfer.copy").metrics.bytes_per_second.value(), 0);
  EXPECT_EQ(outcome.check("transfer.latency").metrics.verified_bytes.value(), mib);
  EXPECT_GT(outcome.check("transfer.latency").metrics.latency_seconds.value(), 0);
  for (const CheckResult& check : outcome.device().checks) EXPECT_EQ(errors_of(check), NamedValues{});
}

TEST(Transfer, ASmallDeviceGetsSmallerTransfers) {
  const Outcome outcome = run_checks("--only transfer.pageable,transfer.copy", "gpu:memory=32M,buffer=3M");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  EXPECT_EQ(outcome.check("transfer.pageable").metrics.listed.at("transfer_bytes"), 3 * mib);
  EXPECT_EQ(outcome.check("transfer.copy").metrics.listed.at("transfer_bytes"), 2 * mib);
}

struct Direction {
  std::string name;
  Words checks;  // those with large transfers in it
};

const Words link_checks{"transfer.pinned", "transfer.pageable", "transfer.mapped", "transfer.duplex"};

void PrintTo(const Direction& direction, std::ostream* out) { *out << direction.name; }

class SpoiledTransfer : public testing::TestWithParam<Direction> {
 protected:
  // Runs two rounds in which each large transfer has `words` wrong from `offset` on.
  static void expect_found(const std::string& damage, std::uint64_t offset, double words) {
    const Direction& direction = GetParam();
    const Outcome outcome =
        run_checks(two_small_rounds, "corrupt:least=1M,direction=" + direction.name + "," + damage +
                                         ",offset=" + std::to_string(offset));
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.codes(),
                ElementsAre(direction.name == "to_device" || direction.name == "from_device" ? "host-link"
                                                                                             : "wrong-data"));
    for (const CheckResult& check : outcome.device().checks) {
      SCOPED_TRACE(check.name);
      if (std::count(direction.checks.begin(), direction.checks.end(), check.name) == 0) {
        EXPECT_EQ(check.status, Status::pass);
        continue;
      }
      // A second read that drops the same part as the first leaves there what it should have brought.
      const int reads = damage.starts_with("drop") ? 2 : 4;
      const int transfers = check.name != "transfer.pageable" ? 2 : direction.name == "to_device" ? 8 : reads;
      EXPECT_EQ(errors_of(check), (NamedValues{{"errors_" + direction.name, transfers * words}}));
      EXPECT_EQ(check.tally.lowest_offset, offset);
      EXPECT_EQ(check.faults.at(0).offset, offset);
    }
  }
};

TEST_P(SpoiledTransfer, AFlippedLastBitIsBlamedOnItsDirection) { expect_found("bit=31", 2 * mib - 4, 1); }

TEST_P(SpoiledTransfer, ADroppedPartIsBlamedOnItsDirection) { expect_found("drop=64", 0, 16); }

INSTANTIATE_TEST_SUITE_P(Transfer, SpoiledTransfer,
                         testing::Values(Direction{"to_device", link_checks},
                                         Direction{"from_device", link_checks},
                                         Direction{"on_device", {"transfer.copy"}}),
                         [](const auto& direction) { return direction.param.name; });

TEST(Transfer, OneBadSmallTransferIsFoundInEitherDirection) {
  for (const std::string direction : {"to_device", "from_device"}) {
    const Outcome outcome = run_checks("--only transfer.latency --set transfer.latency.rounds=1",
                                       "corrupt:least=1K,most=1K,nth=256,offset=8,direction=" + direction);
    const CheckResult& check = outcome.check("transfer.latency");
    EXPECT_EQ(errors_of(check), (NamedValues{{"errors_" + direction, 1}}));
    EXPECT_EQ(check.faults.at(0).offset, 255 * kib + 8);
  }
}

TEST(Transfer, BadDeviceMemoryIsNotBlamedOnTheLink) {
  // Each word is wrong in one of the two directions, which carry complements.
  const Outcome outcome = run_checks(
      "--only transfer.pinned --set transfer.*.mib=2 --set transfer.*.rounds=1", "lane:mask=1,word=0");
  EXPECT_EQ(errors_of(outcome.check("transfer.pinned")), (NamedValues{{"errors_on_device", 2 * mib / 4}}));
}

TEST(Transfer, AKernelThatIsBlindOrIdleCannotPass) {
  for (const auto& [fault, code] :
       {std::pair{"miscompile:from=merged.w) == 0,to=merged.w) >= 0", "planted-fault-missed"},
        {"idle:kernel=sweep_write", "launch-did-not-run"}}) {
    const Outcome outcome = run_checks(two_small_rounds, fault);
    EXPECT_THAT(outcome.codes(), ElementsAre(code));
    for (const CheckResult& check : outcome.device().checks)
      EXPECT_EQ(check.status, Status::fail) << check.name;
  }
}

TEST(Transfer, ARefusedRetainOfPinnedMemoryIsNoCrash) {
  for (int nth = 1; nth <= 8; ++nth) {
    const Outcome outcome =
        run_checks("--memory 4M --only transfer.duplex --set transfer.*.mib=1 --set transfer.*.rounds=1",
                   "fail:call=clRetainCommandQueue,nth=" + std::to_string(nth));
    EXPECT_THAT(outcome.codes(), testing::Not(testing::Contains("worker-died"))) << nth;
  }
}

TEST(Transfer, ARefusedCallIsNotWrongData) {
  const Outcome outcome = run_checks(two_small_rounds, "fail:call=clEnqueueMapBuffer");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.codes(), ElementsAre("driver-error"));
  EXPECT_EQ(outcome.check("transfer.pageable").status, Status::pass);
}

TEST(Transfer, MappingsAndTheSecondQueueAreCleanUnderOclgrind) {
  expect_clean_under_oclgrind(
      "--only transfer.mapped,transfer.duplex --set transfer.*.mib=1 --set transfer.*.rounds=1");
}

}  // namespace
}  // namespace gpuvet::test
