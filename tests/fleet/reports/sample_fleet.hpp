// Reports made by hand, for tests of merging.
#pragma once

#include <fmt/format.h>

#include "analysis/cause.hpp"
#include "checks/catalog.hpp"
#include "model/report.hpp"
#include "serialize/saved.hpp"

namespace gpuvet::test {

// A healthy node, whose run was long enough for every figure to be judged.
inline Report sample_node(const std::string& host, std::uint32_t cards = 4) {
  Report report{
      .verdict = Verdict::pass, .started = "2025-01-01T00:00:00Z", .seconds = Seconds(60), .host = {host}};
  for (std::uint32_t index = 0; index < cards; ++index) {
    report.devices.push_back({.info = {.index = index,
                                       .name = "Sample GPU",
                                       .uuid = fmt::format("{}-{}", host, index),
                                       .driver = "1.2"},
                              .verdict = Verdict::pass,
                              .health = {.properties = {.vbios = "96.00"}, .celsius = Range{30, 60}},
                              .checks = {{.name = "memory.march",
                                          .status = Status::pass,
                                          .seconds = Seconds(1),
                                          .passes = 1,
                                          .metrics = {.bytes_per_second = 1e12}},
                                         {.name = "burn.power",
                                          .status = Status::pass,
                                          .seconds = Seconds(50),
                                          .passes = 1,
                                          .metrics = {.flops_per_second = 1e14}}}});
  }
  restore_traits(report, traits_of);
  return report;
}

inline void scale_memory_rate(Report& report, std::size_t card, double factor) {
  report.devices.at(card).checks[0].metrics.bytes_per_second.value() *= factor;
}

inline void give_finding(Report& report, std::size_t card, const Cause& cause) {
  report.verdict = report.devices.at(card).verdict =
      cause.severity == Severity::fail ? Verdict::fail : Verdict::inconclusive;
  report.devices[card].findings.push_back(make_finding(cause, "It went wrong."));
}

}  // namespace gpuvet::test
