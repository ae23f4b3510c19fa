#include "fuzz/samples.hpp"

#include "analysis/causes.hpp"
#include "analysis/fold.hpp"
#include "base/text.hpp"
#include "run.log.hpp"
#include "serialize/json.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::fuzz {
namespace {

std::vector<Event> run_of(const std::string& check, const std::vector<EventBody>& bodies) {
  Plan plan{.steps = {{.check = check, .settings = {{"time", Seconds(6)}}, .expected = Seconds(1)}},
            .seed = 42};
  if (check == "bench.sgemm") {
    plan.policy.strict = true;
    plan.max_celsius = 90;
    plan.min_bytes_per_second = plan.min_flops_per_second = 1e9;
  }
  const DeviceInfo info{
      .name = "Sample GPU", .pci = "0000:3b:00.0", .driver = "1.2", .memory_bytes = 8 * gib};
  std::vector<Event> events{
      {.body = event::RunStarted{"1.0", "2025-01-01T00:00:00Z", {"gpuvet"}, {"node7", "Linux"}, plan}},
      {.body = event::DeviceFound{info}},
      {Seconds(1), 0, event::MemoryTaken{{8 * gib, 2 * gib, 7 * gib, {gib, gib}, "as asked", true}}},
      {Seconds(1), 0, event::CheckStarted{check, 0, {{"rounds", std::uint64_t{2}}}}}};
  for (const EventBody& body : bodies) events.push_back({events.back().time + Seconds(8), 0, body});
  events.push_back({events.back().time, 0, event::DeviceFinished{}});
  events.push_back({events.back().time, std::nullopt, event::RunFinished{}});
  return events;
}

event::Sampled reading_of(double celsius, Slowdown slowdown) {
  return {{Seconds(1), celsius, 250, 300, 1500, 900, std::vector{slowdown}, 8, 4}};
}

event::CheckFinished passed_with(const std::string& check, const Metrics& metrics) {
  return {.check = check, .seconds = Seconds(6), .metrics = metrics, .notes = {"a note"}};
}

// Two cards, with a sound link one way and a bad one the other.
std::vector<Event> run_with_links() {
  std::vector<Event> events = run_of("memory.march", {passed_with("memory.march", {})});
  std::get<event::RunStarted>(events.front().body).plan.peer_steps = {{"peer.pairs"}};
  const PeerLink sound{"peer.pairs", 0,          1,    "a path", "a kind", Status::pass,
                       {},           Seconds(1), 3e11, 2e11,     2.5,      mib};
  const PeerLink bad{"peer.pairs", 1,   0, "a path", {}, Status::fail, "spoiled 1 word", Seconds(1),
                     1e9,          1e9, 9, mib,      1};
  for (const EventBody& body : std::vector<EventBody>{
           event::DeviceFound{{.index = 1, .name = "Sample GPU"}},
           event::PortsRead{0, {"NVLink", 4, {}, {{"port 1", 2}}}}, event::LinkTested{sound},
           event::LinkTested{bad}, event::PortsRead{0, {"NVLink", 3, {2}, {{"port 1", 9}}}}}) {
    events.insert(events.end() - 1, {events.back().time, std::nullopt, body});
  }
  return events;
}

}  // namespace

std::string logged_run() { return std::string(embedded::run_log); }

std::vector<std::vector<Event>> sample_runs() {
  using namespace event;
  const Metrics rates{.bytes_per_second = 2e12, .flops_per_second = 5e13, .verified_bytes = 1e9};
  const Finding finding = make_finding(cause::interrupted, "It was stopped.");
  FaultsFound scattered{.check = "memory.march"};
  for (std::uint64_t offset = 4096; offset < 4 * gib; offset *= 32) {
    scattered.tally.add_word(offset, 0, offset | 5);
    scattered.faults.push_back({0, offset, offset, {0}, {5}, Word{0}, "a word"});
  }
  return {
      run_of("memory.march",
             {DeviceReady{}, Working{}, Progress{0.5, {2e12, 5e13}}, passed_with("memory.march", rates)}),
      run_of("memory.march", {test::one_bad_bit("memory.march"), Injected{"a bit"},
                              Reproduced{"memory.march", "int main() {}"}, Note{"a note"},
                              CheckFinished{"memory.march", Status::fail}}),
      run_of("memory.march", {reading_of(50, Slowdown::power_limit), reading_of(85, Slowdown::thermal),
                              scattered, CheckFinished{"memory.march", Status::fail},
                              FaultsTimed{{1024, std::vector<std::uint32_t>(9, 20), 10, 2.5}}}),
      run_of("burn.power", {SensorsFound{{"NVML", "1", "96.00", 16, 5}}, Counted{{1, 0, 0, 0, false, false}},
                            Progress{0.5, {2e12, 5e13}}, reading_of(60, Slowdown::power_limit),
                            reading_of(80, Slowdown::power_limit), Adapted{"burn.power", {{"load", "fp32"}}},
                            passed_with("burn.power", rates)}),
      run_of("bench.sgemm",
             {Occupied{.free_bytes = 1, .exclusive = false}, Counted{{1, 0, 0, 0, false, false}},
              Counted{{9, 1, 500, 2, true, true}},
              passed_with("bench.sgemm", {.flops_per_second = 1e9, .host_seconds = 2, .buffer_seconds = 1})}),
      run_of("blas.igemm", {FaultsSeen{test::one_bad_bit("blas.igemm")}, GaveUp{"a crash"}}),
      run_of("memory.march",
             {CardListed{{.name = "Sample GPU"}, true, {"an instance"}},
              AccessChanged{{Access::failed, "an error"}}, passed_with("memory.march", rates)}),
      run_with_links(),
      run_of("api.copy",
             {CaseStarted{"one"}, CaseFinished{"api.copy", {"one", Status::fail, "it differs"}},
              DriverOutput{"printed\n"}, GaveUp{"a crash"}, Found{finding},
              CheckFinished{"api.copy", Status::hung, "silent", finding, false, {}, {}, {}, "a log"}}),
  };
}

std::vector<Report> sample_reports() {
  std::vector<Report> reports;
  for (const std::vector<Event>& events : sample_runs()) {
    Report& report = reports.emplace_back();
    for (const Event& event : events) fold(report, event);
  }
  reports.push_back(report_from_json(split(trim(embedded::run_log), '\n').back()));
  return reports;
}

}  // namespace gpuvet::fuzz
