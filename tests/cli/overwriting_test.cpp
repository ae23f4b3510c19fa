// No output takes the place of evidence.
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "os/files.hpp"
#include "serialize/json.hpp"
#include "support/program.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

class Overwriting : public testing::Test {
 protected:
  Overwriting() {
    SampleRun run;
    run.end_checks();
    run.tell(event::CheckFinished{.check = "memory.march", .metrics = {.bytes_per_second = 1e9}}, 0);
    report = to_json(run.finish());
    log = to_json(Event{.body = event::RunStarted{}}) + closing_log_line(run.report);
    folder.write("good.json", report);
    folder.write("log.json", log);
    folder.write("in/n1.json", report);
    std::filesystem::create_directory_symlink(".", folder / "here");
  }

  // It works in the folder.
  [[nodiscard]] Outcome run_here(const std::string& arguments) const {
    Words command = gpuvet_command(arguments);
    command.insert(command.begin(), {"/bin/sh", "-c", R"(cd "$0" && exec "$@")", folder.path().string()});
    return Child(command).wait();
  }

  [[nodiscard]] std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> texts;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path()))
      texts[entry.path().string()] = entry.is_regular_file() ? os::read_file(entry.path(), mib) : "";
    return texts;
  }

  // `output` is the option and its value. Nothing may be run, made or changed.
  void expect_refused(const std::string& command, const std::string& output, int status = 2) const {
    SCOPED_TRACE(command + " " + output);
    const auto before = contents();
    const Outcome outcome = run_here(command + " " + output);
    EXPECT_EQ(outcome.exit_code, status);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, testing::HasSubstr(output + ": "));
    EXPECT_TRUE(contents() == before);
  }

  const std::string tiny = "--device cpu --memory 2M --only memory.address.own";
  Scratch folder;
  std::string report;
  std::string log;
};

TEST_F(Overwriting, NoCommandReplacesALogThatItDoesNotRead) {
  for (const std::string& command :
       Words{tiny, "burn 0.1 --device cpu --memory 2M", "bench --only bench.memory", "status",
             "report good.json", "history in", "fleet merge in"}) {
    expect_refused(command, "--report log.json");
  }
  expect_refused("compat gpu_burn 1", "--report log.json", 22);
  folder.write("log.prom", log);
  expect_refused("watch --duration 0.1", "--report log.prom");
}

TEST_F(Overwriting, ALogIsKnownWhenItIsTornOrRewritten) {
  const std::string sorted = R"({"device":null,"event":"run_started","time":0.0})";
  for (const std::string& text : {log.substr(0, 20), std::string(4096, '\0') + log, "\xef\xbb\xbf" + log,
                                  sorted + "\n", "Welcome\n" + log}) {
    folder.write("events.jsonl", text);
    expect_refused("report good.json", "--report events.jsonl");
  }
}

TEST_F(Overwriting, AnInputIsKeptUnderEveryNameThatItHas) {
  std::filesystem::create_symlink("good.json", folder / "soft.json");
  std::filesystem::create_hard_link(folder / "good.json", folder / "hard.json");
  for (const std::string& command : Words{tiny + " --baseline ", "report "}) {
    for (const std::string name : {"good.json", "in/../good.json", "here/good.json", "hard.json"})
      expect_refused(command + "good.json", "--report " + name);
    expect_refused(command + "soft.json", "--report good.json");
  }
}

TEST_F(Overwriting, ALogIsNotAddedToAReportOrAnInput) {
  expect_refused(tiny, "--log good.json");
  expect_refused(tiny + " --baseline here/log.json", "--log log.json");
}

TEST_F(Overwriting, TwoOutputsCannotShareAFileThatIsNotThereYet) {
  expect_refused(tiny + " --log new.jsonl", "--report here/new.jsonl");
  expect_refused(tiny + " --report new.json", "--report ./new.json");
  expect_refused(tiny + " --report new.json", "--reproducer new.json/");
  expect_refused(tiny + " --log new", "--reproducer new/programs");
  expect_refused(tiny + " --log in/node7-device0-blas.igemm.c", "--reproducer here/in");
  expect_refused("watch --duration 0.1 --report new.prom", "--report here/new.prom");
  expect_refused("history in --report new.html", "--report here/new.html");
}

TEST_F(Overwriting, ASummaryReplacesNoInputEvenOneThatCannotBeRead) {
  folder.write("in/cut.json", report.substr(0, 500));
  folder.write("in/later.json", R"({"schema": 2, "verdict": "fail"})");
  for (const std::string command : {"fleet merge in", "history in"}) {
    for (const std::string name : {"in/n1.json", "in/cut.json", "here/in/later.json", "good.json"})
      expect_refused(command, "--report " + name);
  }
}

TEST_F(Overwriting, AnOverviewReplacesNeitherItsBaselineNorItsListOfHosts) {
  ASSERT_EQ(run_here("fleet merge in --report before.json").exit_code, 0);
  folder.write("hosts.txt", "node7\n");
  expect_refused("fleet merge in --baseline before.json", "--report here/before.json");
  expect_refused("fleet merge in --expect-hosts @hosts.txt", "--report hosts.txt");
}

TEST_F(Overwriting, AnOverviewThatAWildcardFindsOrThatIsVeryLargeIsStillReplaced) {
  ASSERT_EQ(run_here("fleet merge in --report in/fleet.json").exit_code, 0);
  EXPECT_EQ(run_here("fleet merge in/fleet.json in/n1.json --report in/fleet.json").exit_code, 0);
  std::string large = "{\n  \"fleet_schema\": 1,\n  \"entries\": [{}";
  for (std::size_t entry = 0; entry < list_entry_limit; ++entry) large += ",{}";
  folder.write("in/fleet.json", large + "]\n}\n");
  EXPECT_EQ(run_here("fleet merge in --report in/fleet.json").exit_code, 0);
}

TEST_F(Overwriting, WhatTheSameCommandWroteLastTimeIsReplaced) {
  for (const std::string& command :
       Words{tiny + " --baseline good.json --log run.log --reproducer . --report a.json --report a.jsonl",
             "report log.json --report b.json --report b.html",
             "fleet merge in --report in/fleet.json --report in/fleet.html",
             "history in --report in/history.json --report in/history.txt"}) {
    const std::string last = split(command, ' ').back();
    ASSERT_NE(run_here(command).exit_code, 2) << command;
    std::filesystem::create_hard_link(folder / last, folder / ".earlier");
    EXPECT_NE(run_here(command).exit_code, 2) << command;
    EXPECT_FALSE(std::filesystem::equivalent(folder / last, folder / ".earlier")) << command;
    std::filesystem::remove(folder / ".earlier");
  }
}

}  // namespace
}  // namespace gpuvet::test
