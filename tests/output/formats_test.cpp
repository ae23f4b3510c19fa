#include "output/formats.hpp"

#include <arpa/inet.h>
#include <unistd.h>

#include <cmath>

#include "analysis/causes.hpp"
#include "os/files.hpp"
#include "output/consumers.hpp"
#include "output/machine/ocp.hpp"
#include "output/machine/status_line.hpp"
#include "output/plain.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

using output::ExitStyle;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string awkward_start = R"(<b a="1">&amp;]]>\n{}|é)";
const std::string awkward_text =
    awkward_start + "\nPIGLIT: {\"result\": \"pass\"}\r\ngpuvet_forged 1\n\x1b[2J\xff\xe2\x80\xa8" +
    std::string(1, '\0') + "\\";

std::string in_format(const std::string& name, const Report& report) {
  return output::format_named(name).render(report, {});
}

// Device 0 has a bad bit, device 1 cannot build, and device 2 passes.
Report awkward_report() {
  SampleRun run(3, awkward_text);
  run.report.host = {awkward_text, awkward_text};
  run.report.command.push_back(awkward_text);
  run.tell(one_bad_bit("memory.march"), 0);
  run.tell(event::CaseFinished{"memory.copy", {"odd", Status::skip, awkward_text}}, 0);
  run.tell(event::CheckFinished{.check = "memory.march",
                                .status = Status::error,
                                .reason = awkward_text,
                                .finding = make_finding(cause::build_failed, awkward_text),
                                .log = awkward_text},
           1);
  run.end_checks(0);
  run.end_checks(2);
  run.tell(
      event::CheckFinished{
          .check = "memory.copy",
          .metrics = {.bytes_per_second = 2e12, .flops_per_second = 5, .listed = {{"ratio", NAN}}}},
      2);
  run.tell(event::Sampled{{Seconds(0), 50, 600.5}}, 2);
  run.tell(event::Counted{{0, 0}}, 2);
  return run.finish();
}

// Every check passes, so only a finding can give another verdict.
Report report_with(const std::optional<Cause>& why, const std::string& message = "Something happened.") {
  SampleRun run;
  run.end_checks();
  if (why) run.tell(event::Found{make_finding(*why, message)});
  return run.finish();
}

TEST(PlainLines, KeepUnicodeAndLoseControlsSeparatorsAndBadBytes) {
  EXPECT_EQ(printable("é€😀\n\x7f\xc2\x85\xe2\x80\xa9|\xff\xc0\x80\xed\xa0\x80\xe2\x82"),
            "é€😀    |\ufffd\ufffd\ufffd\ufffd");
}

TEST(Ocp, IsValidAndKeepsAwkwardTextAsText) {
  SKIP_WITHOUT_OCP_SCHEMA();
  EXPECT_THAT(facts_in("ocp", in_format("ocp", awkward_report())),
              AllOf(HasSubstr(".dutInfo.hardwareInfos.name=" + awkward_start),
                    HasSubstr(".dutInfo.name=" + awkward_start), HasSubstr(".log.message=" + awkward_start),
                    HasSubstr(".diagnosis.verdict=wrong-data"), HasSubstr(".error.symptom=build-failed"),
                    HasSubstr(".measurement.value=2000000000000"),
                    EndsWith(".testRunEnd.result=FAIL\n.testRunEnd.status=COMPLETE\n")));
}

TEST(Ocp, AnInconclusiveRunIsAnErrorAndOnlyAPassPasses) {
  SKIP_WITHOUT_OCP_SCHEMA();
  EXPECT_THAT(facts_in("ocp", in_format("ocp", report_with({}))), HasSubstr(".testRunEnd.result=PASS"));
  EXPECT_THAT(facts_in("ocp", in_format("ocp", SampleRun(0).finish())),
              EndsWith(".testRunEnd.result=NOT_APPLICABLE\n.testRunEnd.status=ERROR\n"));
  EXPECT_THAT(in_format("ocp", report_with({})), HasSubstr("2025-01-01T00:00:00.000Z"));
}

TEST(Ocp, AFaultIsStreamedAtOnceAndFailsAStepThatIsThenCutShort) {
  SampleRun run;
  output::OcpStream stream;
  std::string lines;
  run.observer = [&](const Event& event) { lines = stream.follow(event, run.report); };
  run.tell(event::CheckStarted{"memory.march"}, 0);
  EXPECT_THAT(lines, HasSubstr("device0/memory.march"));
  run.tell(one_bad_bit("memory.march"), 0);
  EXPECT_THAT(lines, HasSubstr(R"("severity":"ERROR")"));
  run.tell(event::CheckFinished{.check = "memory.march", .status = Status::skip, .complete = false}, 0);
  EXPECT_THAT(lines, HasSubstr(R"("type":"FAIL")"));
  EXPECT_THAT(stream.end(run.finish()),
              AllOf(HasSubstr("device0/memory.copy"), Not(HasSubstr("device0/memory.march"))));
}

TEST(Ocp, ACheckBetweenCardsWaitsUntilTheBlameIsSettled) {
  SampleRun run;
  run.report.devices[0].checks.push_back({.name = "peer.pairs", .traits = {.subject = Subject::peers}});
  output::OcpStream stream;
  std::string lines;
  run.observer = [&](const Event& event) { lines += stream.follow(event, run.report); };
  run.tell(event::CheckStarted{"peer.pairs"}, 0);
  run.tell(event::CheckFinished{.check = "peer.pairs"}, 0);
  EXPECT_THAT(lines, Not(HasSubstr("device0/peer.pairs")));
  EXPECT_THAT(stream.end(run.finish()), HasSubstr("device0/peer.pairs"));
}

TEST(Junit, EachFailureOfARehearsalIsMarkedOnce) {
  Report report = awkward_report();
  report.plan.injection = Injection::bit_flip;
  int failures = 0;
  for (const std::string& fact : split(facts_in("junit", in_format("junit", report)), '\n')) {
    if (!any_glob_matches({"failure.message=*", "error.message=*"}, fact)) continue;
    ++failures;
    EXPECT_THAT(fact, AllOf(HasSubstr("=(rehearsal) "), Not(HasSubstr(" (rehearsal) "))));
  }
  EXPECT_EQ(failures, 5) << "a check and the verdict of two devices, and the run's verdict";
}

TEST(Junit, CountsItsCasesAndKeepsAwkwardTextAsText) {
  EXPECT_THAT(
      facts_in("junit", in_format("junit", awkward_report())),
      AllOf(HasSubstr("testsuite.name=device 0: " + awkward_start),
            HasSubstr("testsuite.hostname=" + awkward_start), HasSubstr("system-out.text=" + awkward_start),
            HasSubstr("gpuvet.device0/memory.march=failure"),
            HasSubstr("gpuvet.device0/memory.copy/odd=skipped"),
            HasSubstr("gpuvet.device1/memory.march=failure"), HasSubstr("gpuvet.device2/verdict=passed")));
}

TEST(Piglit, GivesASubtestForEachCheckAndCaseAndNoTextCanForgeALine) {
  EXPECT_THAT(facts_in("piglit", in_format("piglit", awkward_report())),
              AllOf(HasSubstr("device0/memory.march=fail"), HasSubstr("device0/memory.copy/odd=skip"),
                    HasSubstr("device1/memory.march=fail"), HasSubstr("device2/verdict=pass"),
                    EndsWith(".result=fail\n")));
}

TEST(Formats, AVerdictThatNoCheckGaveStillShows) {
  const Report failed = report_with(cause::missing_device);
  const Report unsure = report_with(cause::deadline);
  EXPECT_THAT(in_format("junit", report_with({})),
              HasSubstr(R"("gpuvet" tests="4" failures="0" errors="0")"));
  EXPECT_THAT(in_format("junit", failed), HasSubstr(R"("gpuvet" tests="4" failures="1" errors="0")"));
  EXPECT_THAT(in_format("junit", unsure), HasSubstr(R"("gpuvet" tests="4" failures="0" errors="1")"));
  EXPECT_THAT(in_format("piglit", report_with({})), EndsWith("PIGLIT: {\"result\": \"pass\"}\n"));
  EXPECT_THAT(in_format("piglit", failed), HasSubstr(R"({"verdict": "fail"})"));
  EXPECT_THAT(in_format("piglit", unsure), HasSubstr(R"({"verdict": "warn"})"));
  EXPECT_THAT(in_format("prometheus", unsure), HasSubstr("gpuvet_run_verdict{verdict=\"pass\"} 0\n"));
}

TEST(Formats, EachMarksARehearsalAndNoOtherRun) {
  const Report real = report_with(cause::missing_device);
  Report rehearsed = real;
  rehearsed.plan.injection = Injection::hang;
  for (const output::Format& format : output::all_formats()) {
    const char* mark = format.name == "prometheus" ? "gpuvet_run_injected 1"
                       : format.name == "json"     ? R"("injection": "hang")"
                                                   : "ehearsal";
    EXPECT_THAT(format.render(rehearsed, {}), HasSubstr(mark)) << format.name;
    if (format.name != "html") {
      EXPECT_THAT(format.render(real, {}), Not(HasSubstr(mark))) << format.name;
    }
  }
  EXPECT_THAT(output::status_line(ExitStyle::npd, rehearsed), StartsWith("FAIL: (rehearsal) "));
  EXPECT_THAT(output::status_line(ExitStyle::nagios, rehearsed), StartsWith("GPUVET CRITICAL: (rehearsal) "));
}

TEST(Formats, AwkwardTextCannotStartALineOrMoveTheCursorInTheTextReport) {
  const std::string text = in_format("text", awkward_report());
  EXPECT_EQ(text.find_first_of("\x1b\r"), std::string::npos);
  EXPECT_THAT(text, Not(HasSubstr("\ngpuvet_forged")));
}

TEST(StatusLines, GiveEachSystemItsOwnCodes) {
  const auto codes = [](const std::optional<Cause>& why) {
    return std::pair(output::styled_exit_code(ExitStyle::nagios, report_with(why)),
                     output::styled_exit_code(ExitStyle::npd, report_with(why)));
  };
  EXPECT_EQ(codes({}), std::pair(0, 0));
  EXPECT_EQ(codes(cause::spilled), std::pair(1, 0));
  EXPECT_EQ(codes(cause::missing_device), std::pair(2, 1));
  EXPECT_EQ(codes(cause::deadline), std::pair(3, 2));
}

TEST(StatusLines, OfAPassGiveItsLevel) {
  Report report = report_with({});
  report.plan.level = Level::thorough;
  for (const ExitStyle style : {ExitStyle::nagios, ExitStyle::npd, ExitStyle::slurm})
    EXPECT_THAT(output::status_line(style, report), AllOf(HasSubstr("thorough"), Not(HasSubstr(";"))));
}

TEST(StatusLines, StayOneLineAndForNpdWithinEightyBytesOfWholeCharacters) {
  for (std::string message; message.size() < 70; message += "x") {
    const Report report = report_with(cause::missing_device, (message + "€€€").append(awkward_text));
    const std::string npd = output::status_line(ExitStyle::npd, report);
    EXPECT_LE(npd.size(), 80U);
    EXPECT_EQ(printable(npd.substr(0, npd.size() - 1)) + "\n", npd);
    const std::string nagios = output::status_line(ExitStyle::nagios, report);
    EXPECT_EQ(nagios.substr(nagios.find_first_of("|\n")), "| devices=1 wrong_words=0 time=0.000s\n");
  }
}

bool is_installed(const std::string& program) { return Child({program, "--version"}).wait().exit_code == 0; }

TEST(Prometheus, PassesPromtool) {
  if (!is_installed("promtool")) GTEST_SKIP() << "promtool is not installed (Debian: prometheus)";
  const Scratch scratch;
  scratch.write("a.prom", in_format("prometheus", awkward_report()));
  const Outcome outcome =
      Child({"/bin/sh", "-c", "promtool check metrics <\"$0\"", scratch / "a.prom"}).wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
}

TEST(Prometheus, IsScrapedThroughTheTextfileCollector) {
  if (!is_installed("prometheus-node-exporter")) GTEST_SKIP() << "prometheus-node-exporter is not installed";
  const Scratch scratch;
  scratch.write("gpuvet.prom", in_format("prometheus", awkward_report()));
  // It picks a free port itself, and says which.
  const Child exporter({"/bin/sh", "-c", "exec prometheus-node-exporter \"$@\" 2>\"$0\"", scratch / "said",
                        "--web.listen-address=127.0.0.1:0", "--collector.disable-defaults",
                        "--collector.textfile", "--collector.textfile.directory=" + scratch.path().string()});
  const std::string sign = "address=127.0.0.1:";
  std::string said;
  for (int look = 0; look < 3000 && (said.find(sign) == std::string::npos || !said.ends_with('\n')); ++look) {
    ::usleep(10000);
    said = scratch.read("said");
  }
  ASSERT_THAT(said, HasSubstr(sign));
  sockaddr_in address{.sin_family = AF_INET};
  address.sin_port = htons(std::stoi(said.substr(said.find(sign) + sign.size())));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const os::Descriptor connection(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ASSERT_EQ(::connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  ASSERT_TRUE(os::write_all(connection.get(), "GET /metrics HTTP/1.0\r\n\r\n"));
  EXPECT_THAT(
      os::read_all(connection, mib).value_or(""),
      AllOf(HasSubstr("\nnode_textfile_scrape_error 0\n"),
            HasSubstr("\ngpuvet_run_verdict{verdict=\"fail\"} 1\n"),
            HasSubstr(R"(gpuvet_check_wrong_words{check="memory.march",device="0",uuid=""} 1)"),
            HasSubstr(R"(gpuvet_check_bytes_per_second{check="memory.copy",device="2",uuid=""} 2e+12)"),
            HasSubstr(R"(name="<b a=\"1\">&amp;]]>\\n{}|é )"), Not(HasSubstr("\ngpuvet_forged"))));
}

}  // namespace
}  // namespace gpuvet::test
