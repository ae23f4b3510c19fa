// gpuvet burn, which is a short way to select one check.

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "checks/selections.hpp"
#include "cli/commands.hpp"

namespace gpuvet::cli {
namespace {

const Parameter& burn_parameter(const std::string& name) { return *check_named(burn_check).parameter(name); }

}  // namespace

const std::vector<std::string>& burn_values(const std::string& parameter) {
  return burn_parameter(parameter).choices;
}

Choices burn_choices(const Options& options) {
  // Written before the command, these get past the parser.
  for (const GivenOption& given : options.run_options) {
    if (!any_glob_matches({"level", "duration", "passes", "only", "skip", "case", "skip-case"}, given.name))
      continue;
    throw UsageError("burn runs one check, for its TIME; see gpuvet burn --help");
  }
  const std::string prefix = std::string(burn_check) + ".";
  const std::string time = options.burn_time.value_or("60s");
  if (parse_option("burn", time, parse_time) <= Seconds(0))
    throw UsageError("burn " + time + ": it must be more than zero");
  Choices choices{.only = {burn_check}, .settings = {prefix + "time=" + time}};
  const auto pass_on = [&](const std::string& name, const Text& given) {
    if (!given) return;
    parse_option("--" + name, *given,
                 [&](const std::string& text) { return burn_parameter(name).parse(text); });
    choices.settings.push_back(prefix + name + "=" + *given);
  };
  pass_on("load", options.load);
  pass_on("range", options.range);
  return choices;
}

}  // namespace gpuvet::cli
