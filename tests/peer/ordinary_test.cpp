// The checks of links get what every check gets: sensors, --max-temp, a fresh worker after a crash, and the
// log.
#include <gmock/gmock.h>

#include <csignal>

#include "peer/support.hpp"

namespace gpuvet::test {
namespace {

using testing::Contains;
using testing::Each;

// The first card's readings change once the copies have begun, and the run is stopped when its log has
// the text `logged`.
Outcome change_during_copies(const std::string& readings, const std::string& logged) {
  const Scratch folder;
  Child run(gpuvet_command("--only peer.* --format json -q --duration 1h --log " + folder / "log"),
            with_cuda_and_nvml("file=" + folder / "readings"));
  const auto log_has = [&](const std::string& text) {
    return eventually([&] { return folder.read("log").find(text) != std::string::npos; });
  };
  EXPECT_TRUE(log_has("link_tested"));
  folder.write("readings", readings);
  EXPECT_TRUE(log_has(logged));
  ::kill(run.id(), SIGTERM);
  return run.wait();
}

TEST(LinksUnderSensors, AnXidDuringTheCopiesFailsItsOwnCard) {
  const Outcome outcome = change_during_copies("xid=79", "Xid 79");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(blamed(outcome), Contains("0 hardware-event"));
  EXPECT_NE(outcome.device(1).verdict, Verdict::fail);
}

TEST(LinksUnderSensors, SoDoUncorrectableErrors) {
  const Outcome outcome = change_during_copies("uncorrected=5", R"("ecc_uncorrectable":5)");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(blamed(outcome), Contains("0 ecc-uncorrectable"));
  EXPECT_NE(outcome.device(1).verdict, Verdict::fail);
}

TEST(LinksUnderSensors, SoundCardsPassStrictlyAndAreSampledDuringTheCopies) {
  const Outcome outcome = run_links(with_cuda_and_nvml("celsius=84"), "--passes 3 --strict --max-temp 85");
  EXPECT_EQ(outcome.codes(), Words{});
  EXPECT_EQ(outcome.check("peer.all", 1).passes, 3);
  EXPECT_EQ(outcome.device().health.counts_current, true);
}

TEST(LinksUnderSensors, AHotCardIsLeftOutAndTheOthersGoOn) {
  const Scratch folder;
  Child run(
      gpuvet_command("--only peer.* --format json -q --duration 1h --max-temp 85 --log " + folder / "log"),
      with_cuda_and_nvml("file=" + folder / "readings", 3));
  ASSERT_TRUE(eventually([&] { return folder.read("log").find("link_tested") != std::string::npos; }));
  folder.write("readings", "celsius=99");
  std::string afterwards;
  ASSERT_TRUE(eventually([&] {
    const std::string log = folder.read("log");
    afterwards = log.substr(std::min(log.find("max-temp-reached"), log.size()));
    return afterwards.find(R"("check":"peer.all","from")") != std::string::npos;
  }));
  ::kill(run.id(), SIGTERM);
  EXPECT_THAT(blamed(run.wait()), Contains("0 max-temp-reached"));
  EXPECT_EQ(afterwards.find(R"("from":0)"), std::string::npos);
}

TEST(LinksUnderSensors, OfTwoCardsAHotOneEndsTheRun) {
  const Outcome outcome = run_links(with_cuda_and_nvml("celsius=99"), "--duration 1h --max-temp 85");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(blamed(outcome), Contains("0 max-temp-reached"));
}

// Two cards make 38 copies in a pass of peer.pairs, and 4 in peer.all.
TEST(LinksAndWorkers, ACrashCostsOnlyItsCheck) {
  const Outcome outcome = run_links(with_cuda("crash=20", 2));
  EXPECT_EQ(blamed(outcome), (Words{"0 worker-died", "1 worker-died"}));
  EXPECT_EQ(outcome.check("peer.pairs").status, Status::error);
  EXPECT_EQ(outcome.check("peer.all").status, Status::pass);
}

TEST(LinksAndWorkers, AWrongCopyOutlivesACrashInTheSameExchange) {
  const Outcome outcome = run_gpuvet("--only peer.pairs --format json -q", with_cuda("flip=0>1 crash=2", 2));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.codes(), Contains("peer-link"));
  EXPECT_EQ(outcome.report.links.at(0).wrong_words, 1);
}

TEST(LinksAndWorkers, EachWrongWordIsCountedOnce) {
  const Outcome outcome =
      run_gpuvet("--only peer.all --set peer.all.rounds=3 --format json -q", with_cuda("flip=0>1", 2));
  EXPECT_EQ(outcome.report.links.at(0).wrong_words, 3);
  EXPECT_EQ(outcome.report.links.at(1).wrong_words, 0);
}

TEST(LinksAndWorkers, TheLogOfARunThatFrozeNamesTheCheck) {
  const Scratch folder;
  Child run(gpuvet_command("--only peer.pairs --hang-timeout 1h --log " + folder / "log"),
            with_cuda("hang=0>1", 2));
  ASSERT_TRUE(eventually(
      [&] { return folder.read("log").find(R"("device":1,"event":"check_started")") != std::string::npos; }));
  ::kill(run.id(), SIGKILL);
  run.wait();
  const Outcome read = run_gpuvet("report --format json " + folder / "log");
  EXPECT_EQ(read.check("peer.pairs").status, Status::error);
  EXPECT_THAT(read.report.devices, Each(testing::Field(&DeviceReport::verdict, Verdict::inconclusive)));
}

TEST(LinksAndWorkers, AStopBeforeTheCopiesIsNoPass) {
  const Outcome outcome =
      run_gpuvet("--only peer.*,memory.address.own --memory 4M --format json --deadline 4 --hang-timeout 1h",
                 with_cuda("", 2, ";stall:device=1"));
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(outcome.report.findings.at(0).code, "deadline");
  EXPECT_TRUE(outcome.report.links.empty());
}

}  // namespace
}  // namespace gpuvet::test
