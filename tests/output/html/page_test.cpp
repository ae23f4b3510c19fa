#include <gmock/gmock.h>

#include <cmath>

#include "base/text.hpp"
#include "output/html/reports.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// The body without its tags.
std::string words_of(const Report& report) {
  const std::string page = page_of(report);
  std::string words;
  for (const std::string& piece : split(page.substr(page.find("<body>")), '<'))
    words += piece.substr(piece.find('>') + 1);
  return words;
}

void expect_in_order(const std::string& text, const std::vector<std::string>& phrases) {
  std::size_t at = 0;
  for (const std::string& phrase : phrases) {
    at = text.find(phrase, at);
    ASSERT_NE(at, std::string::npos) << phrase << " is missing or out of order in\n" << text;
  }
}

TEST(Page, TheVerdictAndFindingsComeBeforeTheCard) {
  SampleRun run;
  run.tell(event::SensorsFound{{.serial = "S123", .vbios = "96.00"}}, 0);
  run.tell(one_bad_bit("memory.march"), 0);
  const Finding& finding = run.finish().devices[0].findings.at(0);
  expect_in_order(words_of(run.report),
                  {"FAIL", finding.next_step.substr(0, 20), "wrong-data", "--only memory.march --seed 42",
                   "S123", "96.00", "0x1000", "0xffffffff0xffffff7f"});
}

TEST(Page, AnInjectedRunIsMarkedAtTheTopInTheTitleAndOnEachDevice) {
  Report report = passing_report();
  EXPECT_THAT(to_lower(words_of(report)), Not(HasSubstr("rehearsal")));
  report.plan.injection = Injection::bit_flip;
  report.devices[0].injected = "bit 3 was flipped";
  report.verdict = report.devices[0].verdict = Verdict::fail;
  expect_in_order(page_of(report),
                  {"<title>FAIL (rehearsal)", R"(class="rehearsal")", "--inject bit-flip",
                   "bit 3 was flipped", "<h1>FAIL (rehearsal)", R"(id="device-0")", "FAIL (rehearsal)"});
}

TEST(Page, ARunWithNoDeviceSaysWhy) {
  expect_in_order(words_of(passing_report(0)), {"INCONCLUSIVE", "gpuvet doctor", "no-device", "42"});
}

TEST(Page, EachOfSeveralDevicesHasItsOwnVerdictAndTheWorstFindingIsFirst) {
  SampleRun run(3);
  run.end_checks(0, Status::error);
  run.end_checks(1);
  run.tell(one_bad_bit("memory.march"), 2);
  expect_in_order(
      page_of(run.finish()),
      {"wrong-data", "device 2", "worker-died", "device 0", R"(href="#device-0")", R"(id="device-0")",
       "badge inconclusive", R"(id="device-1")", "badge pass", R"(id="device-2")", "badge fail"});
}

TEST(Page, SaysWhatWasNotTested) {
  Report report = passing_report();
  DeviceReport& device = report.devices[0];
  device.memory = {.total_bytes = 8 * gib, .tested_bytes = 6 * gib, .beyond_caches = false};
  device.checks[0].cases = {{"odd", Status::skip, "too small"}};
  device.checks[0].notes = device.checks[1].notes = {"ECC hides some."};
  device.checks[1].passes = 0;
  for (const char* name : {"blas.dgemm", "blas.zgemm"})
    device.checks.push_back({.name = name, .reason = "no fp64"});
  expect_in_order(page_of(report),
                  {"(75.0%)", "2.0 GiB", R"(<p class="warning">)", "burn (", "api (", "</b>march",
                   R"(class="warning">!</b>copy)", "too small", "march/odd", "dgemm and zgemm", "no fp64",
                   "ECC hides some.", "memory.march and memory.copy"});
  EXPECT_THAT(words_of(report), Not(HasSubstr("peer ("))) << "one card has no links to test";
}

TEST(Page, MemoryThatWasOnlyTakenIsNotShownAsTested) {
  const auto page_after = [](Status status) {
    SampleRun run;
    run.tell(event::MemoryTaken{{.total_bytes = 8 * gib, .tested_bytes = 6 * gib}}, 0);
    run.end_checks(0, status);
    return page_of(run.finish());
  };
  const std::string meter = R"(<div class="meter"><i style="width:75.0%">)";
  EXPECT_THAT(page_after(Status::pass), HasSubstr(meter));
  const std::string page = page_after(Status::error);
  EXPECT_THAT(page, testing::AllOf(HasSubstr("6.0 GiB"), Not(HasSubstr(meter))));
  EXPECT_THAT(page.substr(0, page.find(R"(id="device-0")")), Not(HasSubstr("6.0 GiB")));
}

TEST(Page, CasesThatAreLeftOutAreCounted) {
  Report report = passing_report();
  for (int index = 0; index < 30; ++index) {
    report.devices[0].checks[0].cases.push_back({"case", Status::fail, "reason" + std::to_string(index)});
  }
  expect_in_order(page_of(report), {"reason11", R"(<p class="fail">18 )"});
  EXPECT_THAT(page_of(report), Not(HasSubstr("reason12")));
}

TEST(Page, TheMapPlacesListedFaultsAndTheRangeAndCountsEveryBit) {
  SampleRun run;
  run.tell(event::MemoryTaken{{.total_bytes = 8 * gib, .tested_bytes = 8 * gib}}, 0);
  event::FaultsFound found = one_bad_bit("memory.march", 2 * gib);
  found.faults[0].offset = 0;
  found.tally.add_word(6 * gib, 0, 0x80000000);
  run.tell(found, 0);
  expect_in_order(
      page_of(run.finish()),
      {R"(class="span" x="25.00%" width="50.00%")", R"(class="hit" x1="25.00%")", ">1 of 2 ",
       R"(class="as-zero")", "bit 7 ", R"(class="as-one")", "bit 31 ", "0xffffff<mark>7</mark>f"});
}

TEST(Page, AFaultWithNoPlaceInMemoryIsNotMapped) {
  SampleRun run;
  event::FaultsFound found = one_bad_bit("blas.igemm");
  found.faults[0].region_offset.reset();
  run.tell(found, 0);
  const std::string page = page_of(run.finish());
  EXPECT_THAT(page, Not(HasSubstr(R"(class="map")")));
  expect_in_order(page, {R"(class="as-zero")", "bit 7 "});
}

TEST(Page, AFaultThatStatesItsOwnOffsetIsNotGivenItTwice) {
  SampleRun run;
  event::FaultsFound found = one_bad_bit("transfer.pinned");
  found.faults[0].detail = "offset 0x1000 (spoiled)";
  run.tell(found, 0);
  EXPECT_THAT(page_of(run.finish()), HasSubstr("<td>offset 0x1000 (spoiled)</td>"));
}

TEST(Page, APlotBreaksWhereAReadingIsMissing) {
  Report report = passing_report();
  EXPECT_THAT(page_of(report), Not(HasSubstr(R"(class="trace")")));
  report.seconds = Seconds(4);
  report.devices[0].health.samples = {{.celsius = 40},
                                      {.time = Seconds(1), .celsius = 80},
                                      {.time = Seconds(2), .celsius = std::nan("")},
                                      {.time = Seconds(3), .celsius = 20}};
  expect_in_order(page_of(report), {"20 to 80 \u00b0C", R"(d="M0.00 32.0L25.00 0.0")", R"(d="M75.00 48.0h0")",
                                    ": power, core clock"});
}

TEST(Page, PlotsShowTheLimitTheSlowdownsAndTheFirstWrongWord) {
  SampleRun run;
  run.tell(event::CheckStarted{"memory.march"}, 0);
  run.tell(event::Progress{.rates = {.bytes_per_second = 4e12, .flops_per_second = 5e13}}, 0);
  for (; run.now < Seconds(3); run.now += Seconds(1)) {
    run.tell(event::Sampled{{.watts = 650,
                             .limit_watts = 700,
                             .core_mhz = 1980,
                             .slowdowns = std::vector{Slowdown::thermal}}},
             0);
  }
  run.tell(one_bad_bit("memory.march"), 0);
  expect_in_order(page_of(run.finish()),
                  {">memory</text>", "700 W", "class=\"slowed\"", "1980 MHz", "4000 GB/s", "50 TFLOP/s",
                   R"(class="hit")", "3.0 s", "thermal", "2.0 s"});
}

TEST(Page, ComparesBuffersAndImagesOnlyAtOneSizeAndWithRightResults) {
  Report report = passing_report();
  std::vector<CheckResult>& checks = report.devices[0].checks;
  const auto add = [&](const std::string& name, double size, double rate) {
    checks.push_back(passed_check("blas." + name, {.flops_per_second = rate, .size = size}));
  };
  add("sgemm.buffer", 512, 2e9);
  add("sgemm.image", 512, 3e9);
  add("dgemm.buffer", 512, 2e9);
  add("dgemm.image", 256, 3e9);
  add("cgemm.buffer", 512, 2e9);
  add("cgemm.image", 512, 3e9);
  checks.back().tally.words = 1;
  expect_in_order(words_of(report), {"sgemm5122.0 GFLOP/s3.0 GFLOP/s1.50",
                                     "dgemm512 / 2562.0 GFLOP/s3.0 GFLOP/s-", "cgemm5122.0 GFLOP/s--"});
}

TEST(Page, ShowsTheBenchmarks) {
  Report report = passing_report();
  report.devices[0].checks = {passed_check("bench.memory", {.write_bytes_per_second = 3e11}),
                              passed_check("bench.strsm", {.flops_per_second = 4e9,
                                                           .size = 768,
                                                           .buffer_seconds = 0.1,
                                                           .image_seconds = 0.2,
                                                           .image_flops_per_second = 2e9,
                                                           .image_speedup = 0.5,
                                                           .ended_by = GrowthEnd::time})};
  expect_in_order(words_of(report),
                  {"write300 GB/s", "strsm768100.0 ms4.0 GFLOP/s200.0 ms2.0 GFLOP/s0.50time"});
}

}  // namespace
}  // namespace gpuvet::test
