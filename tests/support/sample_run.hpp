// A run made of events by hand, for tests of whatever reads reports.
#pragma once

#include "analysis/fold.hpp"
#include "checks/catalog.hpp"
#include "model/report.hpp"
#include "serialize/saved.hpp"

namespace gpuvet::test {

inline event::FaultsFound one_bad_bit(const std::string& check, std::uint64_t offset = 4096) {
  event::FaultsFound found{.check = check};
  found.tally.add_word(offset, 0xffffffff, 0xffffff7f);
  found.faults.push_back({.offset = offset,
                          .region_offset = offset,
                          .expected = {0xffffffff},
                          .actual = {0xffffff7f},
                          .reread = Word{0xffffff7f}});
  return found;
}

struct SampleRun {
  Report report;
  Seconds now{0};
  std::function<void(const Event&)> observer = [](const Event&) {};

  // Starts a run of memory.march and memory.copy.
  explicit SampleRun(std::uint32_t devices = 1, const std::string& name = "Sample GPU") {
    const Plan plan{.steps = {{.check = "memory.march", .expected = Seconds(1)},
                              {.check = "memory.copy", .expected = Seconds(1)}},
                    .seed = 42};
    tell(event::RunStarted{"1.0", "2025-01-01T00:00:00Z", {"gpuvet"}, {"node7", "Linux"}, plan});
    for (std::uint32_t index = 0; index < devices; ++index) {
      tell(event::DeviceFound{{.index = index, .name = name, .driver = "1.2", .memory_bytes = 8 * gib}});
    }
  }

  void tell(EventBody body, std::optional<std::uint32_t> device = std::nullopt) {
    const Event event{now, device, std::move(body)};
    if (std::holds_alternative<event::RunFinished>(event.body)) restore_traits(report, traits_of);
    fold(report, event);
    observer(event);
  }

  void end_checks(std::uint32_t device = 0, Status status = Status::pass) {
    for (const Step& step : report.plan.steps) {
      tell(event::CheckFinished{.check = step.check, .status = status}, device);
    }
  }

  const Report& finish(std::optional<int> signal = std::nullopt) {
    tell(event::RunFinished{signal});
    return report;
  }
};

}  // namespace gpuvet::test
