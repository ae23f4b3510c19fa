// The unmodified program times the faults that the fault layer plants, on a card whose 16 channels take turns
// every 256 bytes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/channel.hpp"
#include "analysis/fold.hpp"
#include "base/text.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

// Twelve words in the first channel, that many KiB apart, go wrong once in the middle of the march.
std::string in_one_channel(int distance_kib = 1028) {
  std::string rules;
  for (int word = 0; word < 12; ++word)
    rules += fmt::format(";wrong:kernel=sweep_invert,nth=2,offset={}K,bit={}", word * distance_kib, word);
  return rules;
}

struct ChannelRun {
  explicit ChannelRun(const std::string& faults, int memory_mib = 12) {
    Environment environment = with_faults("gpu:sm=90,memory=1G;channels;trace:call=clCreateKernel" + faults);
    environment["FAULT_LAYER_LOG"] = folder / "layer";
    outcome = run_gpuvet(
        fmt::format("--device all --seed 1 --format json --only memory.march --memory {}M --log {}",
                    memory_mib, folder / "log"),
        environment);
  }

  [[nodiscard]] std::ptrdiff_t timing_launches() const {
    return std::ranges::count_if(split(folder.read("layer"), '\n'), [](const std::string& line) {
      return line.starts_with("launch fingerprint");
    });
  }

  Scratch folder;
  Outcome outcome;
};

TEST(PlantedChannel, FaultsInOneChannelAreNamedAlsoFromALogWithoutItsEnd) {
  const ChannelRun run(in_one_channel());
  const DeviceReport& card = run.outcome.device();
  ASSERT_EQ(run.outcome.codes(), Words{"bad-channel"});
  EXPECT_NEAR(card.channel.value().judgement.value().share, 1.0 / 16, 0.03);
  EXPECT_EQ(card.channel.value().evidence.faulty_addresses(), 12U);
  EXPECT_EQ(run.timing_launches(), 2);

  const std::string log = run.folder.read("log");
  run.folder.write("cut", log.substr(0, log.rfind('\n', log.size() - 2) + 1));
  const Outcome replayed = run_gpuvet("report --format json " + run.folder / "cut");
  EXPECT_EQ(replayed.device().findings.at(0).message, card.findings.at(0).message);
}

// A sample that favoured some low bits of the address would fall in a few of these channels.
TEST(PlantedChannel, FaultsInEveryWordAreSpread) {
  const ChannelRun run(";wrong:kernel=sweep_invert,nth=2,offset=0,words=16M,word=0", 64);
  EXPECT_NE(judged_as(run.outcome.device(), ChannelExtent::spread), nullptr);
}

TEST(PlantedChannel, OfTwoTimingsTheLaterStandsUnlessItIsMuchSmaller) {
  Report report{.devices = {{}}};
  for (const auto& [timed, kept] : {std::pair{255U, 256U}, {199U, 200U}, {20U, 200U}}) {
    fold(report, {.device = 0, .body = event::FaultsTimed{{.as_alike = std::vector<std::uint32_t>(timed)}}});
    EXPECT_EQ(report.devices[0].channel.value().evidence.faulty_addresses(), kept);
  }
}

TEST(PlantedChannel, ASoundCardAndFaultsSideBySideAreNotTimed) {
  for (const std::string& faults : {std::string(), in_one_channel(4)}) {
    const ChannelRun run(faults);
    EXPECT_EQ(run.outcome.exit_code, faults.empty() ? 0 : 1);
    EXPECT_EQ(run.timing_launches(), 0);
  }
}

TEST(PlantedChannel, ReadingsThatTheBadMemorySpoilsAreTakenAgain) {
  const ChannelRun run(in_one_channel() + ";wrong:kernel=fingerprint,argument=7,offset=0,words=16,bit=8");
  EXPECT_EQ(run.outcome.codes(), Words{"bad-channel"});
  EXPECT_GT(run.timing_launches(), 2);
}

TEST(PlantedChannel, AFailureToTimeIsOnlyNoted) {
  for (const char* failure :
       {";idle:kernel=fingerprint", ";miscompile:from=kernel void fingerprint,to=broken"}) {
    const ChannelRun run(in_one_channel() + failure);
    EXPECT_EQ(run.outcome.exit_code, 1) << failure;
    EXPECT_EQ(run.outcome.codes(), Words{"wrong-data"}) << failure;
    EXPECT_THAT(run.outcome.device().notes, testing::Contains(HasSubstr("timed"))) << failure;
  }
}

}  // namespace
}  // namespace gpuvet::test
