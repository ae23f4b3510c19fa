#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "os/files.hpp"
#include "output/consumers.hpp"
#include "output/formats.hpp"
#include "serialize/json_document.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const std::string one_check = "--device cpu --memory 2M --only memory.address.own ";
const std::string endless_check = one_check + "--inject hang --hang-timeout 5m ";

bool await_file_text(const Scratch& scratch, const std::string& name, const std::string& text) {
  for (int look = 0; look < 6000; ++look) {
    if (scratch.read(name).find(text) != std::string::npos) return true;
    ::usleep(10000);
  }
  return false;
}

// `script` gets gpuvet's command as "$@".
Words in_shell(const std::string& script, const std::string& arguments) {
  Words command = gpuvet_command(arguments);
  command.insert(command.begin(), {"/bin/bash", "-c", script, "bash"});
  return command;
}

TEST(SavedRuns, AReportAndALogGiveWhatTheRunWroteInEveryFormat) {
  const Scratch scratch;
  std::string files = "--log " + scratch / "log";
  for (const output::Format& format : output::all_formats())
    files += " --report " + scratch / "a" + std::string(format.extension);
  EXPECT_EQ(run_gpuvet(one_check + "--inject bit-flip " + files).exit_code, 1);
  EXPECT_EQ(run_gpuvet("report --format json " + scratch / "log").out, scratch.read("a.json"));
  EXPECT_EQ(run_gpuvet("report --format piglit " + scratch / "log").out, scratch.read("a.piglit"));
  for (const output::Format& format : output::all_formats()) {
    const std::string copy = "b" + std::string(format.extension);
    const Outcome outcome = run_gpuvet("report " + scratch / "a.json" + " -v --format " +
                                       std::string(format.name) + " --report " + scratch / copy);
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    EXPECT_EQ(outcome.out, scratch.read(copy));
    EXPECT_THAT(scratch.read("a" + std::string(format.extension)), StartsWith(outcome.out.substr(0, 40)));
  }
}

TEST(SavedRuns, TheLogOfAKilledRunNamesItsCheckAndTakesTheNextRun) {
  const Scratch scratch;
  const std::string log = scratch / "log";
  {
    const Child frozen(gpuvet_command(endless_check + "--log " + log));
    ASSERT_TRUE(await_file_text(scratch, "log", "check_started"));
    EXPECT_EQ(run_gpuvet(one_check + "--log " + log).exit_code, 2);
  }
  scratch.write("log", scratch.read("log") + R"({"time":9)");
  const Outcome torn = run_gpuvet("report --format json " + log);
  EXPECT_EQ(torn.exit_code, 3);
  const Finding& finding = torn.report.findings.at(0);
  EXPECT_EQ(finding.code, "interrupted");
  EXPECT_EQ(finding.action, Action::retest);
  EXPECT_THAT(finding.message, HasSubstr("memory.address.own"));
  EXPECT_EQ(run_gpuvet(one_check + "--log " + log).exit_code, 0);
  EXPECT_EQ(run_gpuvet("report " + log).exit_code, 0);
  EXPECT_EQ(run_gpuvet("report --run 1 " + log).exit_code, 3);
}

TEST(SavedRuns, OcpIsStreamedAndASignalStillEndsItValidly) {
  SKIP_WITHOUT_OCP_SCHEMA();
  const Scratch scratch;
  Child child(
      in_shell("exec \"$@\" >" + scratch / "out", endless_check + "--format ocp --log " + scratch / "log"));
  ASSERT_TRUE(await_file_text(scratch, "out", "device0/memory.address.own"));
  ::kill(child.id(), SIGTERM);
  EXPECT_EQ(child.wait().exit_code, 128 + SIGTERM);
  EXPECT_THAT(facts_in("ocp", scratch.read("out")), HasSubstr(".testRunEnd.status=ERROR"));
  EXPECT_EQ(run_gpuvet("report " + scratch / "log").exit_code, 3);
}

TEST(SavedRuns, OcpOfSeveralDevicesAndPassesIsValid) {
  SKIP_WITHOUT_OCP_SCHEMA();
  const Outcome outcome = run_checks("--only memory.address.own --passes 2 --format ocp", "", 2);
  EXPECT_THAT(facts_in("ocp", outcome.out), HasSubstr(".testRunEnd.result=PASS"));
}

TEST(Destinations, ThoseThatCannotBeWrittenAreRefusedBeforeTheRun) {
  const Scratch scratch;
  const std::string saved = to_json(SampleRun().finish());
  scratch.write("half.json", saved.substr(0, 100));
  std::filesystem::create_symlink("target", scratch / "link");
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {one_check + "--report " + scratch / "none/a.prom", "none/a.prom: "},
           {one_check + "--log " + scratch / "none/log", "none/log: "},
           {one_check + "--log " + scratch / "link", "link: "},
           {"report " + scratch / "half.json", "half.json: "},
           {"report " + scratch / "absent.json", "absent.json: "},
           {"report", "FILE"},
           {"--exit-style icinga", "nagios"}}) {
    const Outcome outcome = run_gpuvet(arguments);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(os::list_folder(scratch.path()).size(), 2U);
}

// A limit on the size of files stands in for the disk: a write begins, and then fails.
TEST(Destinations, AFullDiskLeavesTheEarlierReportAndIsNoPass) {
  const Scratch scratch;
  SampleRun run(8);
  for (std::uint32_t device = 0; device < 8; ++device) run.end_checks(device);
  scratch.write("saved", to_json(run.finish()));
  for (const output::Format& format : output::all_formats()) {
    const std::string name = "a" + std::string(format.extension);
    scratch.write(name, "earlier");
    const Outcome outcome =
        Child(in_shell("ulimit -f 1; exec \"$@\"",
                       "report " + scratch / "saved" + " --exit-style nagios --report " + scratch / name))
            .wait();
    EXPECT_THAT(outcome.out, StartsWith("GPUVET UNKNOWN: report-not-written")) << name;
    EXPECT_EQ(scratch.read(name), "earlier");
  }
  EXPECT_EQ(os::list_folder(scratch.path()).size(), output::all_formats().size() + 1);
}

TEST(Destinations, ALogThatFillsTheDiskIsNoPassInAnyReport) {
  const Scratch scratch;
  scratch.write("log", R"({"time":)");
  std::filesystem::resize_file(scratch / "log", 64 * mib - 8 * kib);
  const Outcome outcome =
      Child(in_shell("ulimit -f 65536; exec \"$@\"",
                     one_check + "--passes 30 --log " + scratch / "log" + " --report " + scratch / "a.json"))
          .wait();
  EXPECT_EQ(outcome.exit_code, 3) << outcome.err;
  EXPECT_EQ(Outcome{.report = report_from_json(scratch.read("a.json"))}.codes(), Words{"report-not-written"});
}

TEST(Destinations, ASummaryThatCannotBePrintedIsNoPassInItsFileEither) {
  const Scratch scratch;
  SampleRun run;
  run.end_checks();
  scratch.write("n1.json", to_json(run.finish()));
  for (const std::string command : {"fleet merge ", "history "}) {
    const std::string arguments = command + scratch / "n1.json" + " --report " + scratch / "summary.json";
    EXPECT_EQ(run_gpuvet(arguments).exit_code, 0) << command;
    EXPECT_EQ(Child(in_shell("exec \"$@\" >/dev/full", arguments)).wait().exit_code, 3) << command;
    EXPECT_EQ(json::text_of(JsonDocument(scratch.read("summary.json")).root()["verdict"]), "inconclusive")
        << command;
  }
}

TEST(ExitStyles, APassIsOneLineAndNothingElse) {
  const Outcome outcome = run_gpuvet(one_check + "--exit-style=npd");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out + outcome.err, testing::MatchesRegex("OK: 1 [^\n]+\n"));
}

TEST(ExitStyles, BadUsageIsUnknown) {
  for (const char* mistake : {"--bogus", "--memory 9x", "--format json", "devices", "report /nonexistent"}) {
    const Outcome nagios = run_gpuvet(std::string("--exit-style nagios ") + mistake);
    EXPECT_EQ(nagios.exit_code, 3) << mistake;
    EXPECT_THAT(nagios.out, testing::MatchesRegex("GPUVET UNKNOWN: [^\n]+\n"));
    const Outcome npd = run_gpuvet(mistake + std::string(" --exit-style npd"));
    EXPECT_EQ(npd.exit_code, 2) << mistake;
    EXPECT_THAT(npd.out, testing::MatchesRegex("UNKNOWN: [^\n]{1,70}\n"));
  }
}

TEST(ExitStyles, ASignalIsUnknownInARunAndOutsideOne) {
  const Scratch scratch;
  Child running(gpuvet_command(endless_check + "--exit-style nagios --log " + scratch / "log"));
  ASSERT_TRUE(await_file_text(scratch, "log", "check_started"));
  ::kill(running.id(), SIGTERM);
  const Outcome stopped = running.wait();
  EXPECT_EQ(stopped.exit_code, 3);
  EXPECT_THAT(stopped.out, StartsWith("GPUVET UNKNOWN: (rehearsal) interrupted"));

  const std::string pipe = scratch / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  Child reading(gpuvet_command("report --exit-style npd " + pipe));
  const os::Descriptor held(::open(pipe.c_str(), O_WRONLY | O_CLOEXEC));  // returns once gpuvet has opened it
  ::kill(reading.id(), SIGTERM);
  const Outcome waiting = reading.wait();
  EXPECT_EQ(waiting.exit_code, 2);
  EXPECT_THAT(waiting.out, testing::MatchesRegex("UNKNOWN: [^\n]+\n"));
}

}  // namespace
}  // namespace gpuvet::test
