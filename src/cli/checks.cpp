// gpuvet checks
#include <fmt/format.h>

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "cli/commands.hpp"
#include "model/names.hpp"
#include "output/sinks/console.hpp"
#include "serialize/json_tree.hpp"

namespace gpuvet::cli {
namespace {

constexpr std::array every_level_value{Level::quick, Level::standard, Level::thorough};

std::string accepted_values(const Parameter& parameter) {
  if (parameter.type == Parameter::Type::time) return "a time";
  if (parameter.type == Parameter::Type::choice) return join(parameter.choices, ", ");
  return fmt::format("{} to {}", parameter.minimum, parameter.maximum);
}

std::string default_value(const Parameter& parameter, Level level) {
  return parameter.defaults ? format_value(at_level(*parameter.defaults, level)) : "seeded";
}

std::string describe_in_full(const Check& check) {
  const std::vector<std::string> levels = check.level_names();
  std::string text = fmt::format("{}: {}\n  levels: {}\n", check.name, check.summary,
                                 levels.empty() ? "none; --only runs it" : join(levels, ", "));
  output::Table table{"", "llllll", {"parameter", "quick", "standard", "thorough", "takes", "meaning"}};
  for (const Parameter& parameter : check.parameters) {
    output::Row& row = table.rows.emplace_back(output::Row{parameter.name});
    for (const Level level : every_level_value) row.emplace_back(default_value(parameter, level));
    row.insert(row.end(), {accepted_values(parameter), parameter.summary});
  }
  text += table_text(table, "  ");
  if (check.cases) text += output::wrap("cases: " + join(check.cases(), " "), "  ", 2);
  return text;
}

json::Object describe_as_json(const Check& check) {
  json::List parameters;
  for (const Parameter& parameter : check.parameters) {
    json::Object defaults;
    for (const Level level : every_level_value) {
      defaults.push_back({std::string(name_of(level)),
                          parameter.defaults ? json::Tree(default_value(parameter, level)) : json::Tree()});
    }
    parameters.emplace_back(json::Object{{"name", parameter.name},
                                         {"summary", parameter.summary},
                                         {"takes", accepted_values(parameter)},
                                         {"defaults", defaults}});
  }
  return {{"name", check.name},
          {"summary", check.summary},
          {"levels", check.level_names()},
          {"parameters", parameters},
          {"cases", check.cases ? check.cases() : std::vector<std::string>{}}};
}

}  // namespace

int checks_command(const Options& options) {
  const bool as_json = wants_json(options);
  std::vector<std::string> globs = options.check_globs;
  for (const GivenOption& given : options.run_options) {
    if (given.name != "only") continue;
    for (const std::string& glob : split(given.value, ',')) globs.push_back(glob);
  }
  require_matching_checks("checks", globs);
  json::List objects;
  std::vector<output::Row> rows{{"check", "from level", "what it does"}};
  std::vector<std::string> descriptions;
  for (const Check& check : all_checks()) {
    if (!globs.empty() && !any_glob_matches(globs, check.name)) continue;
    const std::vector<std::string> levels = check.level_names();
    objects.emplace_back(describe_as_json(check));
    rows.push_back({check.name, levels.empty() ? "none" : levels.front(), check.summary});
    descriptions.push_back(describe_in_full(check));
  }
  const std::string text = globs.empty() ? output::format_table(rows, "lll") : join(descriptions, "\n");
  const bool printed =
      output::print(as_json ? json::indented(objects) + "\n" : output::fit_to_terminal(text));
  return printed ? exit_pass : exit_inconclusive;
}

}  // namespace gpuvet::cli
