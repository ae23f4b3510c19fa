// What a check measured and counted. Code reads the members. The names in reports, which are the members'
// own, serve only to list and to store them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpuvet {

// Nothing where the check does not measure it.
using Metric = std::optional<double>;
using NamedValues = std::map<std::string, double>;

// What stopped a benchmark from trying larger sizes.
enum class GrowthEnd { gate, size, memory, time };

// Where a check's wrong words came from. Unlike the other metrics, these add up over the passes.
struct ErrorSources {
  std::map<std::uint32_t, std::uint64_t> by_unit;  // only the compute units that had any
  std::uint64_t to_device = 0;
  std::uint64_t from_device = 0;
  std::uint64_t on_device = 0;
  // Every unit was compared, all gave the same wrong answers, and on no wrong word did they differ.
  bool alike_on_all_units = false;

  bool operator==(const ErrorSources&) const = default;
};

struct Metrics {
  Metric bytes_per_second;  // read plus written
  Metric flops_per_second;
  Metric verified_bytes;
  Metric rounds;
  Metric compute_units;
  Metric compute_units_ran;
  ErrorSources errors;

  // Of memory.
  Metric covered_bytes;  // where the check compares less than the region
  Metric slice_offset;
  Metric slice_bytes;
  Metric write_bytes_per_second;
  Metric verify_bytes_per_second;
  Metric rewrite_bytes_per_second;

  // Of the host link.
  Metric to_device_bytes_per_second;
  Metric from_device_bytes_per_second;
  Metric to_device_latency_seconds;
  Metric from_device_latency_seconds;
  Metric latency_seconds;

  // Of the search.
  Metric forms;
  Metric results_per_lane;
  Metric warp_slots;

  // Of a burn.
  Metric products;
  Metric operations;
  Metric used_matrix_units;  // 1, where it did
  Metric loads_tried;        // only where it changed its load

  // Of matrix routines.
  Metric size;
  Metric runs;
  Metric device_seconds;
  Metric with_transfers_seconds;
  Metric host_seconds;
  Metric buffer_seconds;
  Metric image_seconds;
  Metric image_flops_per_second;
  Metric image_speedup;
  std::optional<GrowthEnd> ended_by;

  NamedValues listed;  // figures that reports list, and that no code reads

  // Those of the check's notes that only say how it worked, such as which kernel ran. by_name() lacks them.
  std::vector<std::string> details;

  [[nodiscard]] NamedValues by_name() const;
  // Takes one entry of by_name() back.
  void set(std::string_view name, double value);
  // Takes from `other` each value that is missing here. It leaves `errors` alone.
  void fill_from(const Metrics& other);
};

// Of a check that is running.
struct Rates {
  Metric bytes_per_second;
  Metric flops_per_second;
  Metric products;  // so far, as is the next
  Metric operations;
  Metric recent_rate;  // bytes or operations a second, over the `recent_seconds` since the last report
  Metric recent_seconds;
  Metric load_percent;  // where the check holds a partial load
};

}  // namespace gpuvet
