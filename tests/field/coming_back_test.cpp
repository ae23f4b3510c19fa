// Runs that must end, and end with words that can be read.
#include <gmock/gmock.h>

#include <csignal>

#include "base/text.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

constexpr const char* endless_run = "--memory 4M --only memory.address.own --duration 600 ";

TEST(ComingBack, AWorkerThatIsStoppedAloneEndsTheRunAsInconclusive) {
  const Scratch folder;
  Child run(gpuvet_command("--memory 4M --only memory.stress --set memory.stress.time=100 --hang-timeout 3 "
                           "--format json --log " +
                           folder / "log"),
            with_faults("gpu"));
  while (folder.read("log").find("memory_taken") == std::string::npos)
    std::this_thread::sleep_for(Seconds(0.05));
  for (const int id : run.children()) ::kill(id, SIGSTOP);
  const Outcome outcome = run.wait();
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(outcome.codes(), Words{"worker-died"});
}

TEST(ComingBack, AFullPipeCannotOutlastTheDeadline) {
  const char* script =
      R"(mkfifo "$0/pipe" && exec 3<>"$0/pipe" && head -c 65536 /dev/zero >&3 && exec "$@" >&3 2>&3)";
  for (const char* style : {"--format text", "--exit-style nagios"}) {
    const Scratch folder;
    Words command = gpuvet_command(
        fmt::format("--memory 4M --only api.fill --deadline 3 {} --report {}", style, folder / "r.json"));
    command.insert(command.begin(), {"/bin/sh", "-c", script, folder.path().string()});
    EXPECT_EQ(Child(command, with_faults("gpu")).wait().exit_code, 3) << style;
    EXPECT_THAT(folder.read("r.json"), HasSubstr("report-not-written"));
  }
}

TEST(ComingBack, AnInterruptedRunSaysWhatHadPassed) {
  const Scratch folder;
  Child run(gpuvet_command(endless_run + ("--log " + folder / "log")), with_faults("gpu"));
  ASSERT_TRUE(run.await_error_text("pass"));
  ::kill(run.id(), SIGINT);
  EXPECT_THAT(run.wait().out, HasSubstr("Until then, all the checks had passed "));
}

TEST(PlainWords, AFailureFitsATerminal) {
  const Scratch folder;
  folder.write("r.json", run_checks("--only memory.march", "gpu;lane:mask=0x30,word=0").out);
  const std::string shown =
      Child(
          {"/usr/bin/script", "-qc",
           fmt::format("stty cols 80 rows 24; {} report {}", GPUVET_PROGRAM, folder / "r.json"), "/dev/null"},
          {{"TERM", "xterm"}, {"NO_COLOR", "1"}})
          .wait()
          .out;
  for (const std::string& line : split(shown, '\n')) EXPECT_LE(line.size(), 81U) << line;
  EXPECT_THAT(shown, HasSubstr("FAIL"));
}

TEST(PlainWords, EveryFormatCarriesTheAction) {
  const Scratch folder;
  folder.write("r.json", run_checks("--only memory.march", "gpu;stuck:offset=0x1040,bit=3,value=1").out);
  for (const auto& [option, words] : std::map<std::string, std::string>{
           {"--format text", "replace.\n"},
           {"--format json", R"("action": "replace")"},
           {"--format html", "Action: replace."},
           {"--format ocp", R"("name":"action","value":"replace")"},
           {"--format junit", R"(name="action" value="replace")"},
           {"--format piglit", "# device0/action: replace"},
           {"--format prometheus", R"(,action="replace"} 1)"},
           {"--exit-style nagios", "action replace"},
           {"--exit-style npd", "action replace"},
           {"--exit-style slurm", "FAIL: stuck-cell on 0000:f1:00.0, action replace: "}}) {
    EXPECT_THAT(run_gpuvet("report " + folder / "r.json " + option).out, HasSubstr(words));
  }
}

TEST(PlainWords, RoundsLeftOutTakeOneLine) {
  const Scratch folder;
  const Outcome outcome =
      run_checks("--level standard --only memory.address.bits --report " + folder / "r.json",
                 "gpu;slow:ns=300000,kernel=walk*");
  const std::string note = outcome.check("memory.address.bits").shortened.value();
  EXPECT_THAT(note, HasSubstr("--set memory.address.bits."));
  EXPECT_THAT(outcome.check("memory.address.bits").notes, testing::Contains(note));
  EXPECT_THAT(run_gpuvet("report " + folder / "r.json").out, testing::Not(HasSubstr(note)));
}

}  // namespace
}  // namespace gpuvet::test
