// The file that --log keeps. A run is its events, one a line, and ends with its whole report on one line. So
// the events need only be enough to tell of a run that never ended.
#pragma once

#include "model/report.hpp"
#include "serialize/watch_log.hpp"

namespace gpuvet {

// Leaves out most heartbeats, and what later passes and readings only repeat.
class LogFilter {
 public:
  // Empty for an event that is left out. In a watch, it may have the lines of earlier events too.
  std::string line_for(const Event& event);

 private:
  std::string line_unless_repeated(const Event& event);

  struct DeviceState {
    DeviceProgress progress;
    std::optional<Seconds> sampled;
    std::string counts;
    std::string ports;
    std::size_t output_bytes = 0;
    std::map<std::string, std::size_t> faults;  // listed so far, by check
  };

  std::map<std::optional<std::uint32_t>, DeviceState> states_;
  Seconds last_kept_{0};
  std::optional<WatchLogThinner> thinner_;
};

std::string closing_log_line(const Report& report);

// Whether a file that begins so is a log. Its first line may be torn.
bool begins_like_log(std::string_view text);

// Is shown every run of a log, with its number.
using EachRun = std::function<void(Report&, std::uint64_t)>;

// Holds one run at a time, so a log may be of any size.
class LogReader {
 public:
  // Runs are numbered from 1. Nothing means the last.
  explicit LogReader(TraitsOf traits_of, std::optional<std::uint64_t> wanted = std::nullopt,
                     EachRun each_run = {})
      : traits_of_(traits_of), wanted_(wanted), each_run_(std::move(each_run)) {}

  // Takes the log in pieces of any size. Throws a FormatError where it passes a limit.
  void read(std::string_view piece);

  // Throws a FormatError where there is no such run.
  Report finish();

 private:
  struct Run {
    Report report;
    bool ended = false;
    std::optional<std::string> damage;  // the first line that could not be read
  };

  void read_line(std::string_view line);
  void read_event(const Event& event);
  Run& open_run();
  void close_run();
  void conclude_without_end(Run& run) const;

  TraitsOf traits_of_;
  std::optional<std::uint64_t> wanted_;
  EachRun each_run_;
  std::string line_;
  std::uint64_t lines_ = 0;
  std::uint64_t runs_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t planned_results_ = 0;  // of all the runs so far
  std::optional<Run> run_;
  std::optional<Report> chosen_;
  std::map<std::uint64_t, std::string_view> not_passed_;  // how each of the latest such runs ended
};

}  // namespace gpuvet
