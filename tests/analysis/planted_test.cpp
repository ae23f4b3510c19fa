// The unmodified program names the faults that the fault layer plants.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <sstream>

#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view quick_memory_checks =
    "--only "
    "memory.address.*,memory.march,memory.inversions.solid,memory.backgrounds,memory.inversions.random,"
    "memory.scatter,memory.retention";

// A run in two buffers of 2 MiB, and where the layer put its fault.
struct Diagnosed {
  Diagnosed(const std::string& rule, int seed, std::string_view checks = quick_memory_checks)
      : faults(fmt::format("limits:buffer=2M;{},span=4M,seed={}", rule, seed)) {
    const Scratch folder;
    Environment environment = with_faults(faults);
    environment["FAULT_LAYER_LOG"] = folder / "log";
    outcome = run_gpuvet(fmt::format("--device all --memory 4M --format json --seed {} {}", seed, checks),
                         environment);
    std::istringstream log(folder.read("log"));
    std::string kind;
    log >> kind >> offset >> bit >> kind >> second_offset;
  }

  [[nodiscard]] const Finding& finding() const { return outcome.device().findings.at(0); }
  [[nodiscard]] std::string place() const {
    return fmt::format("buffer {} offset {:#x} ", offset / (2 * mib), offset % (2 * mib));
  }
  [[nodiscard]] Outcome reproduce() const {
    return run_gpuvet(finding().command.value().substr(7) + " --format json", with_faults(faults));
  }

  std::string faults;
  Outcome outcome;
  std::uint64_t offset = 0;
  std::uint64_t second_offset = 0;
  int bit = 0;
};

TEST(PlantedFaults, AStuckCellIsNamedWithItsPlaceBitAndValue) {
  for (const int seed : {1, 2, 3}) {
    const Diagnosed run(fmt::format("stuck:value={}", seed % 2), seed);
    ASSERT_THAT(run.outcome.codes(), ElementsAre("stuck-cell")) << seed;
    const Tally tally = std::ranges::max(run.outcome.device().checks, {}, [](const CheckResult& check) {
                          return check.tally.words;
                        }).tally;
    EXPECT_EQ((seed % 2 == 1 ? tally.read_as_one : tally.read_as_zero).at(run.bit), tally.bits());
    EXPECT_THAT(run.finding().message,
                testing::AllOf(HasSubstr(fmt::format("bit {} ", run.bit)), HasSubstr(run.place())));
    EXPECT_EQ(run.reproduce().exit_code, 1);
  }
}

TEST(PlantedFaults, AStuckCellIsStillOneFindingWhenChecksMoveItsData) {
  const Diagnosed run("stuck:", 4, "--only memory.* --set memory.stress.time=0");
  ASSERT_THAT(run.outcome.codes(), ElementsAre("stuck-cell"));
  EXPECT_THAT(run.finding().message, HasSubstr(run.place()));
}

TEST(PlantedFaults, BridgedAndCoupledCellsAreNotCalledStuck) {
  for (const char* rule : {"bridge:", "coupling:"}) {
    for (const int seed : {1, 2, 3}) {
      EXPECT_THAT(Diagnosed(rule, seed).outcome.codes(), ElementsAre("wrong-data")) << rule << seed;
    }
  }
}

TEST(PlantedFaults, ALaneIsNamedWithItsBit) {
  for (const int bit : {0, 13}) {
    const Diagnosed run(fmt::format("lane:bit={}", bit), bit, "--only memory.address.*,memory.scatter");
    ASSERT_THAT(run.outcome.codes(), ElementsAre("bit-lane"));
    EXPECT_THAT(run.finding().message, HasSubstr(fmt::format("bit {} ", bit)));
  }
}

TEST(PlantedFaults, ALaneAmongAddressesIsNotCalledAliasing) {
  for (const char* rule : {"lane:bit=13,value=0", "lane:bit=13,value=1"}) {
    EXPECT_THAT(Diagnosed(rule, 1, "--only memory.address.own").outcome.codes(),
                ElementsAre(testing::AnyOf("bit-lane", "wrong-data")))
        << rule;
  }
}

TEST(PlantedFaults, AliasingIsNamedWithItsAddressBit) {
  for (const int seed : {1, 2, 3}) {
    const Diagnosed run("alias:", seed);
    ASSERT_THAT(run.outcome.codes(), ElementsAre("address-aliasing")) << seed;
    EXPECT_THAT(run.finding().message,
                HasSubstr(fmt::format("bit {} ", std::countr_zero(run.offset ^ run.second_offset))));
    EXPECT_THAT(run.reproduce().codes(), ElementsAre("address-aliasing"));
  }
}

TEST(PlantedFaults, AFadingCellIsRetentionAndItsCommandShowsItAgain) {
  const std::string checks = "--only memory.march,memory.fade --set memory.fade.wait=0.6";
  // Compiling a kernel for the first time takes long enough for a cell to fade in any check.
  run_checks(checks + " --memory 4M", "limits:buffer=2M");
  for (const int seed : {1, 2}) {
    const Diagnosed run("fade:ms=500", seed, checks);
    ASSERT_THAT(run.outcome.codes(), ElementsAre("retention")) << seed;
    EXPECT_THAT(run.finding().message, HasSubstr(run.place()));
    EXPECT_THAT(run.reproduce().codes(), ElementsAre("retention"));
  }
}

// Which launches verify without overwriting is the checks' own business, so every launch misreads.
TEST(PlantedFaults, AMisreadOfAGoodCellIsABadRead) {
  for (const int seed : {1, 2, 3}) {
    const Diagnosed run("misread:", seed, "--only memory.scatter");
    ASSERT_THAT(run.outcome.codes(), ElementsAre("bad-read")) << seed;
    EXPECT_THAT(run.finding().message, HasSubstr(run.place()));
  }
}

}  // namespace
}  // namespace gpuvet::test
