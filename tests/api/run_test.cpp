#include <future>
#include <thread>

#include "api/apart.hpp"
#include "serialize/json.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Library, ListsAndFindsDevices) {
  const cl::Device device = test_device();
  const std::vector<library::Device> devices = library::list_devices();
  ASSERT_FALSE(devices.empty());
  EXPECT_EQ(devices[0].id, device());
  EXPECT_EQ(devices[0].memory_bytes, device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  EXPECT_EQ(library::find_device(devices[0].kind).id, device());
  EXPECT_THAT([] { library::find_device("99"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("no such device")));
  EXPECT_THROW(library::find_device("all"), std::invalid_argument);
  EXPECT_THROW(library::find_device("fastest"), std::invalid_argument);
  EXPECT_STREQ(library::version(), GPUVET_VERSION);
}

TEST(Library, GoodDevicePassesWithAReportThatFitsTheSchema) {
  const library::Report report = library::run(test_device()(), small());
  EXPECT_TRUE(report.passed());
  EXPECT_EQ(report.action(), "none");
  EXPECT_THAT(statuses_of(report), ElementsAre(library::Status::pass, library::Status::pass));
  EXPECT_THAT(report.render("junit"), HasSubstr("<testsuite"));
  EXPECT_THAT([&] { return report.render("pdf"); }, ThrowsMessage<std::invalid_argument>(HasSubstr("junit")));
  const Scratch scratch;
  scratch.write("report.json", report.json());
  const Outcome validation =
      Child({"/usr/bin/python3", GPUVET_SOURCE_DIR "/tests/cli/validate_report.py",
             GPUVET_SOURCE_DIR "/docs/reference/report.schema.json", scratch / "report.json"})
          .wait();
  EXPECT_EQ(validation.exit_code, 0) << validation.err;
}

TEST(Library, OptionsMakeThePlanThatTheReportsCommandDoes) {
  const library::Options options{{"level", "standard"},
                                 {"only", "api.fill,api.copy"},
                                 {"only", "api.map"},
                                 {"skip", "api.map"},
                                 {"case", "pattern.4,within.level"},
                                 {"set", "api.*.rounds=1"},
                                 {"memory", "4M"},
                                 {"seed", "77"},
                                 {"passes", "2"},
                                 {"duration", "1h"},
                                 {"hang-timeout", "50s"},
                                 {"stop-on-error", "true"},
                                 {"strict", "true"},
                                 {"max-temp", "150"},
                                 {"min-bandwidth", "1"},
                                 {"min-flops", "1T"}};
  const Report ours = report_from_json(library::run(test_device()(), options).json());
  EXPECT_EQ(ours.devices.at(0).checks.at(1).passes, 2);
  Words command = ours.command;
  command.front() = GPUVET_PROGRAM;
  command.insert(command.end(), {"--format", "json"});
  const Report theirs = Child(command).wait().report;
  EXPECT_EQ(to_json(Report{.plan = ours.plan}), to_json(Report{.plan = theirs.plan}));
  EXPECT_EQ(ours.verdict, theirs.verdict);
}

TEST(Library, BadArgumentsAreRefusedWithTheirCause) {
  const cl::Device device = test_device();
  const std::vector<std::pair<library::Option, std::string>> refusals{
      {{"memory", "9x"}, "--memory 9x: "},
      {{"deadline", "5s"}, "no option \"deadline\"; it has case, "},
      {{"only", "nothing.*"}, "no check has such a name"},
      {{"set", "memory.march.colour=1"}, "no parameter \"colour\""},
      {{"passes", "0"}, "at least 1"},
      {{"hang-timeout", "1ms"}, "at least 1s"},
      {{"strict", ""}, "true or false"},
      {{"inject", "hang"}, "only bit-flip"}};
  for (const auto& refusal : refusals) {
    EXPECT_THAT([&] { return library::run(device(), small({refusal.first})); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(refusal.second)));
  }
  EXPECT_THROW((void)library::run(nullptr, small()), std::invalid_argument);
  EXPECT_THROW((void)library::run(nullptr, device(), small()), std::invalid_argument);
}

TEST(Library, ProgressRisesThroughEachPassOnTheCallersThread) {
  std::vector<library::Progress> seen;
  const std::thread::id caller = std::this_thread::get_id();
  const auto record = [&](const library::Progress& progress) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    seen.push_back(progress);
  };
  EXPECT_TRUE(library::run(test_device()(), small({{"passes", "2"}}), record).passed());
  ASSERT_GE(seen.size(), 8);
  EXPECT_EQ(seen.front().check, "memory.address.own");
  EXPECT_NEAR(seen.front().fraction, 0, 1e-6);
  EXPECT_EQ(seen.back().pass, 1);
  EXPECT_DOUBLE_EQ(seen.back().fraction, 1);
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end(), [](const auto& one, const auto& other) {
    return std::pair(one.pass, one.fraction) < std::pair(other.pass, other.fraction);
  }));
}

void expect_cancelled(const library::Report& report) {
  EXPECT_EQ(report.verdict(), library::Verdict::inconclusive);
  EXPECT_THAT(codes_of(report), ElementsAre("interrupted"));
}

TEST(Library, RunCancelledBeforehandRunsNothing) {
  const std::atomic<bool> cancel = true;
  expect_cancelled(library::run(
      test_device()(), small(), [](const library::Progress&) { ADD_FAILURE(); }, &cancel));
}

TEST(Library, RunCancelledAfterItsLastCheckDoesNotPass) {
  std::atomic<bool> cancel = false;
  const auto at_the_end = [&](const library::Progress& progress) { cancel = progress.fraction > 1 - 1e-9; };
  expect_cancelled(library::run(test_device()(), small(), at_the_end, &cancel));
}

TEST(Library, AnotherThreadCancelsInsideALongCheck) {
  std::atomic<bool> cancel = false;
  std::atomic<bool> waiting = false;
  const std::jthread other([&] {
    waiting.wait(false);
    cancel = true;
  });
  const auto tell = [&](const library::Progress& progress) {
    if (progress.fraction < 1e-5) return;
    waiting = true;
    waiting.notify_all();
  };
  expect_cancelled(library::run(test_device()(),
                                {{"only", "memory.fade"}, {"memory", "2M"}, {"set", "memory.fade.wait=1h"}},
                                tell, &cancel));
  tell({.fraction = 1});
}

TEST(Library, ChecksThatCanCrashTheProcessAreLeftOutAndNamed) {
  const library::Report beside = library::run(test_device()(), small({{"only", "api.errors"}}));
  EXPECT_TRUE(beside.passed());
  EXPECT_EQ(beside.checks().at(2).status, library::Status::skip);
  EXPECT_FALSE(beside.checks().at(2).reason.empty());
  const library::Report alone = library::run(test_device()(), {{"only", "api.errors"}, {"duration", "1h"}});
  EXPECT_THAT(codes_of(alone), ElementsAre("nothing-verified"));
}

TEST(Library, TwoThreadsRunAtOnceAndKeepTheirOwnResults) {
  const cl::Device device = test_device();
  const cl::Context context(device);
  auto rehearsal = std::async(std::launch::async, [&] {
    return library::run(context(), device(), small({{"passes", "3"}, {"inject", "bit-flip"}}));
  });
  EXPECT_TRUE(library::run(context(), device(), small({{"passes", "3"}})).passed());
  const library::Report failed = rehearsal.get();
  EXPECT_EQ(failed.verdict(), library::Verdict::fail);
  EXPECT_EQ(failed.checks().at(0).errors + failed.checks().at(1).errors, 1);
}

}  // namespace
}  // namespace gpuvet::test
