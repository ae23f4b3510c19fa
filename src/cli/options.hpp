// The command line as it was typed. commands.hpp gives it meaning.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/fleet_merge.hpp"
#include "cli/fleet_run.hpp"
#include "engine/planner.hpp"
#include "output/status_line.hpp"

namespace gpuvet::cli {

using Text = std::optional<std::string>;

struct Options {
  std::vector<std::string> command_line;
  std::string command = "run";
  Seconds began{0};

  Text level, memory, duration, passes, deadline, hang_timeout, seed, expect_devices, format, image_speedup;
  Text max_temp, min_bandwidth, min_flops, inject, burn_time, load;
  Text log, saved, run;
  std::optional<output::ExitStyle> exit_style;
  std::vector<std::string> devices;
  std::vector<std::string> reports;
  Choices choices;
  bool stop_on_error = false;
  bool strict = false;
  bool verbose = false;
  bool quiet = false;
  FleetRunOptions fleet_run;
  FleetMergeOptions fleet_merge;

  Text reply;  // the help or the version, where that is all that was asked for
};

// Throws a UsageError.
Options parse_options(const std::vector<std::string>& command_line);

// Looks for --exit-style alone, since it also says how to refuse a command line that cannot be parsed.
std::optional<output::ExitStyle> find_exit_style(const std::vector<std::string>& command_line);

// Runs `parse`, and puts the option and its value before the cause of any UsageError.
template <class Parse>
decltype(auto) parse_option(const std::string& option, const std::string& text, Parse parse) {
  try {
    return parse(text);
  } catch (const UsageError& error) {
    throw UsageError(option + " " + text + ": " + error.what());
  }
}

}  // namespace gpuvet::cli
