// A check is a value that says everything about it. checks/catalog.cpp lists them all.
#pragma once

#include <limits>
#include <memory>

#include "analysis/cause.hpp"
#include "base/lists.hpp"
#include "model/finding.hpp"
#include "model/plan.hpp"

namespace gpuvet {

class CheckContext;
class SideWork;
class StepContext;
namespace opencl {
class Device;
struct Source;
}  // namespace opencl
namespace peer {
class Network;
}  // namespace peer

// One value for each of quick, standard and thorough.
template <class Type>
using ByLevel = std::array<Type, 3>;

template <class Type>
const Type& at_level(const ByLevel<Type>& values, Level level) {
  return values.at(static_cast<std::size_t>(level));
}

struct Parameter {
  enum class Type { count, time, choice };

  std::string name;
  std::string summary;
  Type type = Type::count;
  std::optional<ByLevel<Value>> defaults;  // nothing: the check draws it from its seed
  std::uint64_t minimum = 0;
  std::uint64_t maximum = std::numeric_limits<std::uint64_t>::max();
  std::vector<std::string> choices;

  static Parameter count(std::string name, std::string summary, ByLevel<std::uint64_t> defaults,
                         std::uint64_t minimum = 1, std::uint64_t maximum = 1'000'000'000);
  static Parameter seeded(std::string name, std::string summary, std::uint64_t maximum);
  static Parameter time(std::string name, std::string summary, ByLevel<double> default_seconds);
  // The first choice is the default.
  static Parameter choice(std::string name, std::string summary, std::vector<std::string> choices);

  // Throws a UsageError that gives the cause.
  [[nodiscard]] Value parse(const std::string& text) const;
};

struct Needs {
  bool region = false;  // the device's memory, as CheckContext::memory(); for other checks it is given back
  bool whole_region = false;  // runs before memory.retention sets its slice aside
  bool little = false;        // so little memory that it can run while the region is held
  bool whole_device = false;  // no later check's work runs beside its sweeps
  bool fp64 = false;
  bool images = false;
};

inline constexpr ByLevel<bool> every_level{true, true, true};
inline constexpr ByLevel<bool> from_standard{false, true, true};
inline constexpr ByLevel<bool> thorough_only{false, false, true};
inline constexpr ByLevel<bool> no_level{false, false, false};

struct Check {
  std::string name;
  std::string summary;
  Needs needs;
  CheckTraits traits;
  ByLevel<bool> levels = every_level;
  // About what it takes on a large, fast card. CheckContext::rounds stops a slower one there.
  ByLevel<double> seconds{};
  std::vector<Parameter> parameters;
  // Optional. Time that the parameters add to `seconds`.
  std::function<Seconds(const Settings&)> expected;
  std::function<void(CheckContext&)> run;
  // In place of that, for a check that runs on all of a driver's cards together. It has the parameter `mib`.
  std::function<void(StepContext&, peer::Network&)> run_on_peers;
  // Optional. Called with this check's context before each earlier check that uses the region.
  std::function<void(CheckContext&)> watch;
  // Optional. The names that --case selects from.
  std::function<std::vector<std::string>()> cases;
  // Optional. What it will build on this device; a first run builds those in parallel.
  std::function<std::vector<opencl::Source>(const opencl::Device&, Level)> programs;
  // Optional. Called before the memory checks, for a part of its work that can run beside them. May give
  // null.
  std::function<std::unique_ptr<SideWork>(CheckContext&)> side_work;
  // Optional. The finding for a case that fails, crashes or hangs, where that says nothing of the card.
  std::optional<Cause> case_cause;

  [[nodiscard]] std::vector<std::string> level_names() const;
  // Null where it has none of that name.
  [[nodiscard]] const Parameter* parameter(std::string_view wanted) const;
  // The user's settings, with the level's defaults for the rest.
  [[nodiscard]] Settings resolve(Settings settings, Level level) const;
};

// Ends a check because the run is ending.
struct Stopped {};

}  // namespace gpuvet
