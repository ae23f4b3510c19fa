#include "os/system.hpp"

#include <fmt/chrono.h>

#include <regex>

namespace gpuvet::os {

std::filesystem::path system_root() {
  const std::string given = variable("GPUVET_SYSTEM_ROOT");
  return given.empty() ? "/" : given;
}

std::string local_time(const char* format) {
  return fmt::format(fmt::runtime(fmt::format("{{:{}}}", format)), fmt::localtime(std::time(nullptr)));
}

std::optional<Seconds> parse_utc(const std::string& text) {
  using namespace std::chrono;
  static const std::regex shape(
      R"(^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)[.\d]{0,16}(?:Z|([+-])(\d\d):?(\d\d)?))");
  std::smatch parts;
  if (!std::regex_search(text, parts, shape)) return std::nullopt;
  const auto number = [&](std::size_t index) { return parts[index].matched ? std::stoi(parts[index]) : 0; };
  const year_month_day date = year(number(1)) / number(2) / number(3);
  if (!date.ok()) return std::nullopt;
  const minutes ahead = (hours(number(8)) + minutes(number(9))) * (parts[7] == "-" ? -1 : 1);
  return sys_days(date).time_since_epoch() + hours(number(4)) + minutes(number(5)) + seconds(number(6)) -
         ahead;
}

}  // namespace gpuvet::os
