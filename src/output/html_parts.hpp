// The sections of the HTML report, and the one way in which text gets into them.
#pragma once

#include <fmt/format.h>

#include <type_traits>

#include "model/report.hpp"
#include "output/markup.hpp"

namespace gpuvet::output::html {

// Markup, as distinct from text.
struct Html {
  std::string source;

  [[nodiscard]] bool empty() const { return source.empty(); }
  Html& operator+=(const Html& more) {
    source += more.source;
    return *this;
  }
};

template <class Part>
auto escaped_part(const Part& part) {
  if constexpr (std::is_same_v<Part, Html>) {
    return std::string_view(part.source);
  } else if constexpr (std::is_arithmetic_v<Part>) {
    return part;
  } else {
    return escape_markup(part);
  }
}

// Formats markup. Every part that is not Html or a number is escaped, so none can be forgotten.
template <class... Parts>
Html fill(fmt::format_string<decltype(escaped_part(std::declval<const Parts&>()))...> form,
          const Parts&... parts) {
  return {fmt::format(form, escaped_part(parts)...)};
}

// Whether all of a check ran and was right.
inline bool passed_whole(const CheckResult& check) {
  return check.status == Status::pass && check.passes > 0;
}

// "61 checks passed, 2 skipped"
std::string count_checks(const DeviceReport& device);

// Each has its own heading, and is empty where there is nothing to say.
Html faults_section(const DeviceReport& device);
Html coverage_section(const DeviceReport& device);
Html timeline_section(const DeviceReport& device, Seconds length);
Html rates_section(const DeviceReport& device);
Html logs_section(const DeviceReport& device);

// The CSS that they need beyond the shared page's.
std::string_view report_style();

}  // namespace gpuvet::output::html
