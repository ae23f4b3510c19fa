// What a run is to do on each device.
#pragma once

#include <map>
#include <variant>
#include <vector>

#include "base/quantity.hpp"
#include "model/traits.hpp"

namespace gpuvet {

enum class Level { quick, standard, thorough };

// A fault made on purpose, to rehearse what follows one.
enum class Injection { bit_flip, hang };

// A parameter's value: a count, a time or one of a list of words.
using Value = std::variant<std::uint64_t, Seconds, std::string>;
using Settings = std::map<std::string, Value>;

// The value as --set reads it.
std::string format_value(const Value& value);

struct Step {
  std::string check;
  Settings settings;               // only those that the user gave; the level supplies the rest
  std::vector<std::string> cases;  // globs; none means every case
  Seconds expected{0};             // its share of the level's time
  CheckTraits traits;
  std::vector<std::string> skipped_cases;  // globs, which win over `cases`
};

// The rates of a card that passed, for --baseline.
struct KnownCard {
  std::string model;
  std::optional<std::string> uuid;
  std::uint64_t tested_bytes = 0;
  std::map<std::string, double> rates;  // by check
};

// A site's own rules for findings, by their codes. analysis/policy.hpp applies them.
struct Policy {
  bool strict = false;  // warnings about the card are failures
  std::vector<std::string> fail_on;
  std::vector<std::string> ignore;
};

struct Plan {
  Level level = Level::quick;
  std::vector<Step> steps;
  std::uint64_t opening_steps = 0;  // this many of the first steps run in the first pass only
  std::uint64_t seed = 0;
  MemoryRequest memory;
  std::optional<std::uint64_t> passes;
  std::optional<Seconds> duration;
  Seconds hang_timeout{15};
  bool stop_on_error = false;
  Policy policy;
  bool reproducers = false;          // a failed check gives a program that repeats its failure
  std::optional<std::string> since;  // as utc_text() gives it; older events are only listed
  std::optional<double> max_celsius;
  std::optional<double> min_bytes_per_second;
  std::optional<double> min_flops_per_second;
  std::optional<Injection> injection;
  std::optional<std::vector<KnownCard>> baseline;
  std::optional<std::uint64_t> expected_devices;
  std::optional<bool> chosen_devices;  // an option or a variable may have left some of the machine's GPUs out
  bool records_only = false;           // gpuvet status: there are no steps, and no device is opened
  bool is_watch = false;               // gpuvet watch: any steps run in bursts, beside a job
  bool is_torch = false;               // gpuvet.torch: a job's own work, with no steps and no sensors
  std::vector<Step> peer_steps;        // for all of a driver's cards together, after each has had its own
  bool has_program_indices = true;     // the library numbers devices otherwise; not saved

  // Whether the pass numbered `pass`, from 0, should run (or go on) this long after the start. The first
  // always ends, since no verdict can be given without it.
  [[nodiscard]] bool wants_pass(std::uint64_t pass, Seconds elapsed) const;
};

// Where in a plan a worker begins.
struct Position {
  std::uint64_t pass = 0;
  std::uint64_t step = 0;
  std::optional<std::string> after_case;
};

}  // namespace gpuvet
