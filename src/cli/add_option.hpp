// The kinds of option that CLI11 does not offer as gpuvet needs them, and those that commands share.
#pragma once

#include <CLI/CLI.hpp>

#include "output/sinks/sinks.hpp"

namespace gpuvet::cli {

// The last one given counts, so that a wrapper's default can be overridden.
inline CLI::Option* add_text(CLI::App& app, const std::string& name, const std::string& type,
                             std::optional<std::string>& target, const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&target](const std::string& text) { target = text; }, help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

// It may be repeated. CLI11's own lists would take [a,b] apart.
inline void add_list(CLI::App& app, const std::string& name, const std::string& type,
                     std::vector<std::string>& target, const std::string& help) {
  const auto take = [&target](const CLI::results_t& texts) {
    target.insert(target.end(), texts.begin(), texts.end());
    return true;
  };
  app.add_option(name, take, help)->type_name(type)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_sink_options(CLI::App& app, output::SinkOptions& sinks, const auto& formats,
                      const char* verbose_help) {
  const auto names = transformed(formats, [](const auto& format) { return std::string(format.name); });
  add_text(app, "--format", "NAME", sinks.format, "What goes to standard output: " + join(names, ", "));
  add_list(app, "--report", "FILE", sinks.reports,
           "Also write this file, in the format that its extension names");
  app.add_flag("-v,--verbose", sinks.verbose, verbose_help);
}

}  // namespace gpuvet::cli
