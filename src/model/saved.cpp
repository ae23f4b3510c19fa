#include "model/saved.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "model/files.hpp"
#include "model/text.hpp"

namespace gpuvet {
namespace {

constexpr char32_t replacement_character = 0xfffd;

void append_as_utf8(std::string& text, char32_t code) {
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> leads{0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(leads.at(continuations) | code >> 6 * continuations);
  for (int left = continuations - 1; left >= 0; --left) {
    text += static_cast<char>(0x80 | (code >> 6 * left & 0x3f));
  }
}

// Half a unit at the end is dropped: whoever reads the text sees that it was cut.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  const std::size_t units = bytes.size() / 2;
  const auto unit = [&](std::size_t index) -> char32_t {
    if (index >= units) return 0;
    const auto first = static_cast<unsigned char>(bytes[2 * index]);
    const auto second = static_cast<unsigned char>(bytes[2 * index + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  text.reserve(units);
  for (std::size_t index = 0; index < units; ++index) {
    char32_t code = unit(index);
    if ((code & 0xfc00) == 0xd800 && (unit(index + 1) & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(++index) & 0x3ff));
    } else if ((code & 0xf800) == 0xd800) {
      code = replacement_character;
    }
    append_as_utf8(text, code);
  }
  return text;
}

// Our files begin in ASCII, so one zero in the first two bytes shows UTF-16 that has no mark.
std::string as_plain_utf8(std::string text) {
  if (text.starts_with("\x1f\x8b")) throw FormatError("it is compressed; unpack it with gunzip first");
  if (text.size() >= 2) {
    if (text.starts_with("\xff\xfe") || (text[0] != '\0' && text[1] == '\0')) {
      text = from_utf16(text, false);
    } else if (text.starts_with("\xfe\xff") || (text[0] == '\0' && text[1] != '\0')) {
      text = from_utf16(text, true);
    }
  }
  constexpr std::string_view mark = "\xef\xbb\xbf";
  std::size_t start = 0;
  while (text.compare(start, mark.size(), mark) == 0) start += mark.size();
  text.erase(0, start);
  return text;
}

bool only_warnings(const std::vector<Finding>& findings) {
  return std::all_of(findings.begin(), findings.end(),
                     [](const Finding& finding) { return finding.severity == Severity::warning; });
}

bool shows_a_pass(const DeviceReport& device) {
  Status heaviest = Status::skip;
  for (const CheckResult& check : device.checks) {
    heaviest = std::max(heaviest, check.tally.words > 0 ? Status::fail : check.status);
  }
  return device.verdict == Verdict::pass && heaviest == Status::pass && only_warnings(device.findings);
}

// A script that joins or trims reports can leave a pass above devices that did not earn it.
void require_earned_pass(const Report& report) {
  if (report.verdict != Verdict::pass) return;
  if (report.devices.empty() || !only_warnings(report.findings) ||
      !std::all_of(report.devices.begin(), report.devices.end(), shows_a_pass)) {
    throw FormatError("it says pass, but its devices, checks or findings do not; use it as gpuvet wrote it");
  }
}

}  // namespace

std::string read_saved_text(const std::string& path) {
  const auto too_large = [] {
    return FormatError(fmt::format("its size passes the limit of {} MiB", saved_size_limit / mib));
  };
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat facts {};
  if (!file || ::fstat(file.get(), &facts) != 0) throw FormatError(std::strerror(errno));
  if (static_cast<std::uint64_t>(facts.st_size) > saved_size_limit) throw too_large();
  std::optional<std::string> text = read_all(file.get(), saved_size_limit);
  if (!text) throw errno == EFBIG ? too_large() : FormatError(std::strerror(errno));
  return as_plain_utf8(std::move(*text));
}

Report parse_saved_report(std::string_view text) {
  if (trim(text).empty()) throw FormatError("it is empty");
  Report report;
  const Reading reading = read_report(text, report);
  if (report.schema > report_schema) {
    throw FormatError(fmt::format("it has schema {}, and this release reads up to {}; use a newer gpuvet",
                                  report.schema, report_schema));
  }
  if (reading.has("event")) {
    throw FormatError("it is an event log; `gpuvet report LOG --format json` makes a report of it");
  }
  if (reading.has("fleet_schema"))
    throw FormatError("it is the overview of a fleet, not the report of a run");
  if (reading.damage) throw FormatError(*reading.damage);
  for (const char* key : {"schema", "verdict", "host", "devices"}) {
    if (!reading.has(key)) throw FormatError(fmt::format("it is not a gpuvet report: it has no \"{}\"", key));
  }
  reading.require_sound();
  if (report.schema == 0) throw FormatError("it is not a gpuvet report: there is no schema 0");
  // The exit status is 128 more, and must not wrap round to zero.
  if (report.signal > 127) throw FormatError(fmt::format("signal: there is no signal {}", *report.signal));
  require_earned_pass(report);
  return report;
}

}  // namespace gpuvet
