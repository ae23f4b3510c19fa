// Diagnosis from reports built by hand. planted_test.cpp has the faults that the fault layer can plant.
#include "analysis/built_run.hpp"
#include "analysis/causes.hpp"

#include <gmock/gmock.h>

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

auto reruns(const std::string& options) {
  return testing::Field(&Finding::command, testing::Optional(HasSubstr(options)));
}

TEST(Diagnosis, AStuckCellStandsForTheOtherChecksThatItSpoiled) {
  BuiltRun card;
  card.failed("memory.march", 2);
  card.failed("memory.backgrounds", 8);
  BuiltRun::spoil(card.ran("memory.block_move"), 64, 0xff, 0x7f);
  card.failed("logic.fp32", 5, {.compute_units_ran = 8, .errors = {.by_unit = {{3, 5}}}});
  EXPECT_THAT(card.told(), says("stuck-cell", "bit 7", "0x1000", "memory.block_move", "logic.fp32"));
  EXPECT_THAT(card.told(), reruns("--only memory.march "));
  EXPECT_THAT(card.told().message, testing::Not(HasSubstr("memory.*")));
}

TEST(Diagnosis, ACellIsNotCalledStuckAgainstTheEvidence) {
  const std::vector<std::function<void(BuiltRun&)>> contradictions{
      [](BuiltRun& card) { card.ran("memory.inversions.solid"); },
      [](BuiltRun& card) { card.failed("memory.backgrounds", 7); },
      [](BuiltRun& card) { card.checks[0].faults[0].reread = Word{0xff}; },
      [](BuiltRun& card) { card.checks[0].first_bad_pass = 1; },
      [](BuiltRun& card) { card.checks[0].passes = 0; },
      [](BuiltRun& card) { BuiltRun::spoil(card.checks[0], 4096, 0x7f, 0xff); },
      [](BuiltRun& card) { BuiltRun::spoil(card.checks[0], 4100, 0xff, 0x7f); }};
  for (const auto& contradict : contradictions) {
    BuiltRun card;
    card.failed("memory.march", 2);
    EXPECT_THAT(card.told(), says("stuck-cell", "--only 'memory.*'"));
    contradict(card);
    EXPECT_THAT(card.told(), says("wrong-data"));
  }
}

TEST(Diagnosis, OneSightingCallsForAnotherTestAndManyForAnotherCard) {
  BuiltRun once;
  BuiltRun::spoil(once.ran("memory.march"), 0, 1, 0);
  EXPECT_THAT(once.told(), says("wrong-data"));
  EXPECT_EQ(once.told().action, Action::retest);
  BuiltRun flood;
  CheckResult& march = flood.ran("memory.march");
  for (std::uint32_t word = 1; word <= 100; ++word) BuiltRun::spoil(march, 4 * word, 0, word);
  EXPECT_THAT(flood.told(), says("wrong-data", "100", "64"));
  EXPECT_EQ(flood.told().action, Action::replace);
}

TEST(Diagnosis, AliasingIsReadFromInvertedWordsAndFromHighAddressBits) {
  for (const int bit : {20, 33}) {
    BuiltRun card;
    CheckResult& own = card.ran("memory.address.own");
    for (std::uint64_t offset = 0; offset < 64; offset += 8) {
      const std::uint64_t held = ~(offset ^ (std::uint64_t{1} << bit));
      BuiltRun::spoil(own, offset, offset, static_cast<std::uint32_t>(held));
      BuiltRun::spoil(own, offset + 4, 0, held >> 32);
    }
    EXPECT_THAT(card.told(), says("address-aliasing", "bit " + std::to_string(bit)));
    own.tally.add_word(gib, 0, 0x10);
    EXPECT_THAT(card.told(), says("wrong-data"));
  }
}

TEST(Diagnosis, TheSlicesLossIsRetentionOnlyIfItsFirstReadWasRight) {
  BuiltRun card;
  for (const char* name : {"memory.march", "memory.backgrounds", "memory.scatter"}) card.ran(name);
  CheckResult& slice = card.failed("memory.retention", 2);
  card.ran("blas.igemm");
  EXPECT_THAT(card.told(), says("retention", "memory.fade"));
  EXPECT_THAT(card.told(), reruns("--only memory.march,memory.backgrounds,memory.scatter,memory.retention "));
  slice.first_error = Seconds(11);
  EXPECT_THAT(card.told(), says("wrong-data"));
}

TEST(Diagnosis, AFadeAloneCannotShowRetention) {
  BuiltRun card;
  card.failed("memory.fade", 1);
  EXPECT_THAT(card.told(), says("wrong-data"));
  card.ran("memory.march");
  EXPECT_THAT(card.told(), says("retention", "memory.march"));
}

TEST(Diagnosis, OneComputeUnitIsNamedOnlyIfNoOtherErred) {
  BuiltRun card;
  card.ran("memory.march");
  card.failed("logic.fp32", 5, {.compute_units_ran = 132, .errors = {.by_unit = {{17, 5}}}});
  card.failed("blas.sgemm.buffer", 9);
  EXPECT_THAT(card.told(), says("compute-unit", "17", "131"));
  EXPECT_THAT(card.told(), reruns("--only logic.fp32 "));
  card.failed("burn.matrix", 2, {.compute_units_ran = 132, .errors = {.by_unit = {{18, 2}}}});
  EXPECT_THAT(card.told(), says("wrong-data"));
  EXPECT_THAT(card.told().next_step, HasSubstr("--only 'logic.*,burn.*'"));
}

TEST(Diagnosis, AUnitThatReadsWronglyIsNoFaultOfCellsThatHoldTheirData) {
  for (const std::uint32_t reread : {0, 32}) {
    BuiltRun card;
    CheckResult& march = card.ran("memory.march");
    for (std::uint64_t word = 1; word < 100; ++word)
      BuiltRun::spoil(march, word * word * word * 4100, 0, 32, Word{reread});
    card.failed("memory.pages", 5, {.compute_units_ran = 132, .errors = {.by_unit = {{17, 5}}}})
        .faults.clear();
    EXPECT_EQ(card.findings().at(0).code, reread == 0 ? "compute-unit" : "bit-lane");
  }
}

TEST(Diagnosis, OneWordOrOneSampleOrTheOnlyUnitBlamesNoUnit) {
  for (const auto& [words, traced, units] : {std::tuple{1, 1.0, 132.0}, {900, 16, 132}, {5, 5, 1}}) {
    BuiltRun card;
    CheckResult& burn =
        card.failed("burn.power", words, {.compute_units_ran = units, .errors = {.by_unit = {{0, traced}}}});
    burn.last_error = burn.first_error;
    EXPECT_THAT(card.told(), says("wrong-data"));
    EXPECT_THAT(card.told().next_step, HasSubstr("--only 'memory.*,logic.*'"));
  }
}

TEST(Diagnosis, TheLinkIsNamedWithItsDirectionUnlessTheDeviceErredToo) {
  for (const auto& [errors, way] : {std::pair{ErrorSources{.to_device = 3}, "to the device"},
                                    {ErrorSources{.from_device = 3}, "from the device"}}) {
    BuiltRun card;
    card.failed("memory.host_block", 2);
    card.failed("transfer.pinned", 3, {.errors = errors});
    card.failed("api.map", 1);
    EXPECT_THAT(card.told(), says("host-link", way));
    EXPECT_THAT(card.told(), reruns("--only transfer.pinned "));
    card.failed("transfer.copy", 1, {.errors = {.on_device = 1}});
    EXPECT_THAT(card.told(), says("wrong-data"));
  }
}

TEST(Diagnosis, AStuckCellDoesNotExplainABadLink) {
  BuiltRun card;
  card.failed("memory.march", 2);
  card.failed("transfer.pinned", 3, {.errors = {.from_device = 3}});
  EXPECT_THAT(card.findings(), testing::ElementsAre(testing::Field(&Finding::code, "stuck-cell"),
                                                    testing::Field(&Finding::code, "host-link")));
}

auto are_cell_and_unit() {
  return testing::ElementsAre(says("stuck-cell", "0x1000"), says("compute-unit", "unit 17"));
}

TEST(Diagnosis, BesideAStuckCellAUnitIsNamedIfItsAnswersWereWrongInManyPlaces) {
  BuiltRun card;
  card.failed("memory.march", 2);
  CheckResult& logic =
      card.failed("logic.fp32", 2, {.compute_units_ran = 132, .errors = {.by_unit = {{17, 4}}}});
  EXPECT_THAT(card.told(), says("stuck-cell")) << "the cell may lie under that answer";
  for (const std::uint64_t offset : {mib, 2 * mib}) BuiltRun::spoil(logic, offset, 0, 1);
  EXPECT_THAT(card.findings(), are_cell_and_unit());
  logic.metrics.errors.by_unit[18] = 1;
  EXPECT_THAT(card.told(), says("stuck-cell"));
}

TEST(Diagnosis, BesideAStuckCellALaneIsNamedIfManyReplaysWereWrongThereAlone) {
  BuiltRun card;
  card.failed("memory.march", 2);
  const Lane lane{17, 3, 1};
  const WrongResult example{.where = lane, .replays = 200, .wrong_replays = 200, .right_units = 131};
  FaultyForm& form =
      card.failed("logic.instructions", 9)
          .forms.emplace()
          .faulty.emplace_back(FaultyForm{.name = "add.f32", .lanes = {{lane, 9}}, .example = example});
  EXPECT_THAT(card.findings(), are_cell_and_unit());
  form.lanes.push_back({{18, 3, 1}, 1});
  EXPECT_THAT(card.told(), says("stuck-cell"));
  form.lanes.pop_back();
  form.example.value().wrong_replays = 1;
  EXPECT_THAT(card.told(), says("stuck-cell"));
}

TEST(Diagnosis, WrongDataFromBufferCallsPointsAtTheDriver) {
  BuiltRun card;
  card.failed("api.fill", 2).cases = {{"wide", Status::fail}};
  EXPECT_THAT(card.told(), testing::AllOf(says("wrong-data"), reruns("--case wide")));
  EXPECT_EQ(card.told().action, Action::change_driver);
}

TEST(Diagnosis, ABurnThatIsRightUntilItIsHotSaysTheTemperature) {
  BuiltRun card;
  card.failed("burn.power", 50);
  card.temperatures({35, 45, 55, 62, 70, 78, 84, 88, 89, 90, 90});
  EXPECT_THAT(card.told(), says("errors-when-hot", "88 C", "78 C", "50"));
}

TEST(Diagnosis, HeatIsNotBlamedWhereTheLoadChangedToo) {
  for (const char* name : {"burn.ramp", "burn.pulse"}) {
    BuiltRun card;
    card.failed(name, 50);
    card.temperatures({35, 45, 55, 62, 70, 78, 84, 88, 89, 90, 90});
    EXPECT_THAT(card.told(), says("wrong-data")) << name;
  }
}

TEST(Diagnosis, HeatIsNotBlamedWithoutCleanCoolWork) {
  const std::vector<std::vector<double>> histories{
      {},                                             // no sensor
      {35, 45, 55, 62},                               // the sensor stopped
      {86, 86, 87, 87, 88, 88, 88, 88, 89, 90, 90},   // never cool
      {35, 35, 35, 35, 35, 35, 35, 70, 75, 80, 80},   // idle until the errors
      {20, 25, 30, 35, 40, 45, 50, 55, 55, 55, 55}};  // never hot
  for (const std::vector<double>& readings : histories) {
    BuiltRun card;
    card.failed("burn.power", 50);
    card.temperatures(readings);
    EXPECT_THAT(card.told(), says("wrong-data"));
  }
}

TEST(Diagnosis, HeatIsNotBlamedForErrorsTooRareToHaveComeWhenCool) {
  BuiltRun card;
  card.failed("burn.power", 2);
  card.temperatures({35, 45, 55, 62, 70, 78, 84, 88, 89, 90, 90});
  EXPECT_THAT(card.told(), says("wrong-data"));
}

TEST(Diagnosis, AMemoryFaultWhenHotIsReproducedWithTheBurnBeforeIt) {
  BuiltRun card;
  card.ran("burn.power");
  card.failed("memory.march", 40).cases = {{"some", Status::fail}};
  card.ran("memory.backgrounds");
  card.temperatures(std::vector<double>(20, 85));
  card.temperatures(std::vector<double>(11, 50));
  EXPECT_THAT(card.told(), says("errors-when-hot", "85 C", "memory.backgrounds", "50 C"));
  EXPECT_EQ(card.told().command, "gpuvet --device 0 --only burn.power,memory.march --seed 42");
}

TEST(Diagnosis, AHangAndAnIdleLaunchAreToldBesideWrongData) {
  BuiltRun card;
  card.failed("memory.march", 1).finding = make_finding(cause::did_not_run, "the kernel did not run");
  card.ran("memory.scatter").status = Status::hung;
  std::vector<std::string> codes;
  for (const Finding& finding : card.findings()) codes.push_back(finding.code);
  EXPECT_THAT(codes, testing::ElementsAre("wrong-data", "launch-did-not-run", "hang"));
}

}  // namespace
}  // namespace gpuvet::test
