#include "fleet/slurm/hosts.hpp"

#include <fmt/format.h>

#include <charconv>
#include <unordered_set>

#include "base/quantity.hpp"
#include "base/text.hpp"

namespace gpuvet::fleet {
namespace {

void limit_hosts(std::size_t count) {
  if (count > host_limit)
    throw UsageError(fmt::format("that is more than the limit of {} hosts", host_limit));
}

void limit_name(std::size_t size) {
  if (size > 255) throw UsageError("a name has over 255 characters");
}

std::uint64_t range_end(std::string_view digits, std::string_view range) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) {
    throw UsageError(fmt::format("\"{}\" is not a number or a range such as 01-16", range));
  }
  return number;
}

// What stands between two brackets. The first number of a range gives its width.
std::vector<std::string> expand_ranges(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string& piece : split(ranges, ',')) {
    const std::string_view range = trim(piece);
    const std::size_t dash = range.find('-');
    const std::string_view low = range.substr(0, dash);
    const std::uint64_t first = range_end(low, range);
    const std::uint64_t last =
        dash == std::string_view::npos ? first : range_end(range.substr(dash + 1), range);
    if (last < first) throw UsageError(fmt::format("the range {} runs backwards", range));
    limit_name(low.size());
    limit_hosts(numbers.size() + (last - first) + 1);
    for (std::uint64_t number = first; number <= last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, low.size()));
  }
  return numbers;
}

std::vector<std::string> expand_name(std::string_view pattern) {
  if (pattern.size() > 100'000) throw UsageError("a name is far too long");
  std::vector<std::string> names{""};
  while (!pattern.empty()) {
    std::vector<std::string> endings;
    const std::size_t end = pattern.find_first_of("[]", pattern.front() == '[' ? 1 : 0);
    if ((pattern.front() == '[') != (end != std::string_view::npos && pattern[end] == ']')) {
      throw UsageError("its brackets do not pair up");
    }
    if (pattern.front() == '[') {
      endings = expand_ranges(pattern.substr(1, end - 1));
      pattern.remove_prefix(end + 1);
    } else {
      endings = {std::string(pattern.substr(0, end))};
      pattern.remove_prefix(endings[0].size());
    }
    limit_hosts(names.size() * endings.size());
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& ending : endings) limit_name(longer.emplace_back(name + ending).size());
    }
    names = std::move(longer);
  }
  return names;
}

}  // namespace

std::vector<std::string> expand_hosts(std::string_view list) {
  std::vector<std::string> hosts;
  std::string pattern;
  bool in_brackets = false;
  bool in_comment = false;
  for (const char letter : std::string(list) + "\n") {
    const bool ends_line = letter == '\n' || letter == '\r';
    in_comment = (in_comment || letter == '#') && !ends_line;
    in_brackets = (in_brackets || letter == '[') && letter != ']' && !ends_line && !in_comment;
    if (in_brackets || !(ends_line || in_comment || letter == ',' || letter == ' ' || letter == '\t')) {
      pattern += letter;
    } else if (!pattern.empty()) {
      // An MPI host file has settings such as slots=8 after each name.
      if (pattern.find('=') == std::string::npos) {
        for (std::string& name : expand_name(pattern)) hosts.push_back(std::move(name));
      }
      limit_hosts(hosts.size());
      pattern.clear();
    }
  }
  if (hosts.empty()) throw UsageError("it names no host");
  return hosts;
}

std::vector<std::string> absent_hosts(const std::vector<std::string>& expected,
                                      const std::vector<std::string>& present) {
  const auto short_name = [](const std::string& name) { return name.substr(0, name.find('.')); };
  std::unordered_set<std::string> whole;
  std::unordered_set<std::string> shortened;
  for (const std::string& host : present) {
    if (whole.insert(to_lower(host)).second) shortened.insert(short_name(to_lower(host)));
  }
  std::unordered_set<std::string> named;
  std::vector<std::string> absent;
  for (const std::string& host : expected) {
    const std::string name = to_lower(host);
    if (whole.contains(name) || shortened.contains(name) || whole.contains(short_name(name))) continue;
    if (named.insert(name).second) absent.push_back(host);
  }
  return absent;
}

}  // namespace gpuvet::fleet
