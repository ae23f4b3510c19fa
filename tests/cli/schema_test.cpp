#include <gmock/gmock.h>

#include "analysis/causes.hpp"
#include "serialize/json.hpp"
#include "support/program.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

Outcome validate(const std::string& report) {
  const Scratch scratch;
  scratch.write("report.json", report);
  const std::string source = GPUVET_SOURCE_DIR;
  return Child({"/usr/bin/python3", source + "/tests/cli/validate_report.py",
                source + "/docs/reference/report.schema.json", scratch / "report.json"})
      .wait();
}

TEST(Schema, DescribesEveryFieldOfARealRun) {
  const Outcome verdict =
      validate(run_gpuvet("--device cpu --memory 2M --only memory.address.own --format json").out);
  EXPECT_EQ(verdict.exit_code, 0) << verdict.err;
}

TEST(Schema, DescribesFaultsCasesFindingsAndSignals) {
  SampleRun run(2);
  run.tell(event::CheckStarted{"memory.march", 0, {{"rounds", UINT64_MAX}, {"wait", Seconds(1)}}}, 0);
  run.tell(one_bad_bit("memory.march"), 0);
  run.tell(event::CaseFinished{"memory.copy", {"case", Status::hung, "no progress"}}, 0);
  run.tell(event::SensorsFound{{"NVML", "serial", "vbios", 16, 5}}, 0);
  run.tell(
      event::Sampled{{Seconds(0), 50, 600.5, 700, 1980, 3200, std::vector{Slowdown::power_brake}, 16, 5}}, 0);
  run.tell(event::Counted{{1, 2, 3, 4, true, false}}, 0);
  run.tell(event::FaultsTimed{{.random_addresses = 999, .as_alike = std::vector<std::uint32_t>(9, 20)}}, 0);
  run.tell(event::Injected{"a bit was flipped"}, 0);
  run.report.plan.injection = Injection::bit_flip;
  run.tell(event::DriverOutput{"text"}, 1);
  run.tell(event::Found{make_finding(cause::missing_device, "A card is missing.")});
  const Outcome verdict = validate(to_json(run.finish(15)));
  EXPECT_EQ(verdict.exit_code, 0) << verdict.err;
}

TEST(Schema, ValidationNoticesAnUndescribedField) {
  std::string report = to_json(SampleRun().finish());
  report.insert(report.find("\"vendor\""), "\"undescribed\": 1, ");
  EXPECT_THAT(validate(report).err, testing::HasSubstr("'undescribed' was unexpected"));
}

}  // namespace
}  // namespace gpuvet::test
