// Buffers against images, and the other measured rates.

#include "output/html/parts.hpp"
#include "output/tables/operand_paths.hpp"
#include "output/wording.hpp"

namespace gpuvet::output::html {
namespace {

Html path_cell(const PathRate& rate) {
  if (!rate.flops) return fill("&ndash;");
  return fill("{}{}",
              rate.seconds
                  ? fill(R"(<span class="muted">{} &middot;</span> )", describe_call_time(*rate.seconds))
                  : Html{},
              format_rate(*rate.flops, "FLOP"));
}

Html pair_row(const PathPair& pair, double fastest) {
  const PathRate& buffer = pair.buffer;
  const PathRate& image = pair.image;
  const bool both = buffer.flops && image.flops;
  // Rates at different sizes say nothing of which path is faster.
  const bool alike = buffer.size == image.size;
  const std::optional<double> size = buffer.flops ? buffer.size : image.size;
  std::string sizes = size ? fmt::format("{:.0f}", *size) : "";
  if (both && !alike) sizes += fmt::format(" / {:.0f}", image.size.value_or(0));
  return fill(
      "<tr><td class=\"name\">{}</td><td class=\"number\">{}{}</td><td class=\"number\">{}</td><td "
      "class=\"number\">{}</td>"
      "<td class=\"number\">{}</td><td style=\"width:30%\"><div class=\"meter\"><i "
      "style=\"width:{:.1f}%\"></i></div>"
      "<div class=\"meter second\"><i style=\"width:{:.1f}%\"></i></div></td></tr>\n",
      pair.routine,
      pair.ended_by.empty() ? Html{}
                            : fill(R"(<span class="muted">ended by {} &middot;</span> )", pair.ended_by),
      sizes, path_cell(buffer), path_cell(image),
      both && alike ? fill("{:.2f}&times;", *image.flops / *buffer.flops) : fill("&ndash;"),
      100 * buffer.flops.value_or(0) / fastest, 100 * image.flops.value_or(0) / fastest);
}

Html pair_table(const std::vector<PathPair>& pairs, std::string_view caption) {
  double fastest = 1;
  for (const PathPair& pair : pairs)
    fastest = std::max({fastest, pair.buffer.flops.value_or(0), pair.image.flops.value_or(0)});
  Html rows;
  for (const PathPair& pair : pairs) rows += pair_row(pair, fastest);
  if (rows.empty()) return {};
  return fill(
      "<figure><figcaption class=\"muted\">{}</figcaption><div "
      "class=\"scroll\"><table><thead><tr><th>Routine</th><th class=\"number\">Size</th>"
      "<th class=\"number\"><i class=\"key\"></i>Buffer</th><th class=\"number\"><i class=\"key "
      "second\"></i>Image</th>"
      "<th class=\"number\">Speedup</th><th></th></tr></thead>\n{}</table></div></figure>\n",
      caption, rows);
}

struct NamedMetric {
  Metric Metrics::*member;
  const char* label;
  bool is_time = false;
};

constexpr std::array other_metrics{
    NamedMetric{&Metrics::write_bytes_per_second, "write"},
    NamedMetric{&Metrics::verify_bytes_per_second, "verify"},
    NamedMetric{&Metrics::rewrite_bytes_per_second, "rewrite"},
    NamedMetric{&Metrics::to_device_bytes_per_second, "to the device"},
    NamedMetric{&Metrics::from_device_bytes_per_second, "from the device"},
    NamedMetric{&Metrics::to_device_latency_seconds, "to the device", true},
    NamedMetric{&Metrics::from_device_latency_seconds, "from the device", true},
    NamedMetric{&Metrics::device_seconds, "on the device", true},
    NamedMetric{&Metrics::with_transfers_seconds, "with transfers", true},
    NamedMetric{&Metrics::host_seconds, "on one host thread", true},
};

Html other_rates(const DeviceReport& device) {
  Html rows;
  for (const CheckResult& check : device.checks) {
    Html cells;
    for (const NamedMetric& metric : other_metrics) {
      const std::optional<double> value = verified_metric(check, metric.member);
      if (!value) continue;
      const std::string figure = !metric.is_time ? format_rate(*value, "B")
                                 : *value < 1e-3 ? fmt::format("{:.1f} \u00b5s", *value * 1e6)
                                                 : describe_call_time(*value);
      cells += fill(R"({}{} <span class="muted">{}</span>)", cells.empty() ? "" : ", ", figure, metric.label);
    }
    if (!cells.empty()) rows += fill("<tr><td class=\"name\">{}</td><td>{}</td></tr>\n", check.name, cells);
  }
  return rows.empty()
             ? rows
             : fill("<h3>Other rates</h3>\n<figure class=\"scroll\"><table>\n{}</table></figure>\n", rows);
}

}  // namespace

Html rates_section(const DeviceReport& device) {
  Html tables = pair_table(benchmark_pairs(device),
                           "The benchmark's best verified call on each path, packing included.");
  tables += pair_table(check_pairs(device),
                       "The fastest verified case of each check. For a closer measure, run gpuvet bench.");
  return fill("{}{}", tables.empty() ? tables : fill("<h3>Buffer against image</h3>\n{}", tables),
              other_rates(device));
}

}  // namespace gpuvet::output::html
