#include "cli/options.hpp"

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/syntax.hpp"
#include "model/text.hpp"
#include "output/formats.hpp"

namespace gpuvet::cli {
namespace {

constexpr const char* purpose =
    "Proves that a GPU stores and computes correctly, or says exactly how it does not.";

// The last one given counts, so that a wrapper's default can be overridden.
void add_text(CLI::App& app, const std::string& name, const std::string& type, Text& target,
              const std::string& help) {
  app.add_option_function<std::string>(
         name, [&target](const std::string& text) { target = text; }, help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void add_list(CLI::App& app, const std::string& name, const std::string& type,
              std::vector<std::string>& target, const std::string& help, bool commas = true) {
  const auto take = [&target, commas](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      for (const std::string& item : commas ? split(text, ',') : std::vector{text}) target.push_back(item);
    }
    return true;
  };
  app.add_option(name, take, help)->type_name(type)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_hang_timeout(CLI::App& app, Options& options) {
  add_text(app, "--hang-timeout", "TIME", options.hang_timeout,
           "A device with no progress for this long is hung (15s)");
}

// Those that say which checks run, and how often.
void add_selection_options(CLI::App& app, Options& options) {
  add_text(app, "--level", "LEVEL", options.level,
           "quick (seconds; the default), standard (minutes) or thorough (an hour)");
  add_list(app, "--only", "GLOB", options.choices.only,
           "Run these checks, such as 'memory.*', even outside the level");
  add_list(app, "--skip", "GLOB", options.choices.skip, "Leave these checks out");
  add_list(app, "--case", "GLOB", options.choices.cases,
           "Run only these cases, and only the checks that have them");
  add_text(app, "--duration", "TIME", options.duration,
           "Repeat the checks for this long: 90, 90s, 5m, 1h30m");
  add_text(app, "--passes", "N", options.passes, "Repeat the checks this many times");
  add_text(app, "--min-bandwidth", "RATE", options.min_bandwidth,
           "Fail a card whose memory is slower: 2500 (GB/s), 2.5TB/s");
}

void add_output_options(CLI::App& app, Options& options) {
  std::vector<std::string> formats;
  for (const output::Format& format : output::all_formats()) formats.emplace_back(format.name);
  add_text(app, "--format", "NAME", options.format, "What goes to standard output: " + join(formats, ", "));
  add_list(app, "--report", "FILE", options.reports,
           "Also write this file, in the format that its extension names", false);
  app.add_flag("-v,--verbose", options.verbose, "Give every check a row of its own");
  // find_exit_style reads its value.
  app.add_option("--exit-style")
      ->description("One status line, and the exit codes of nagios or npd")
      ->type_name("STYLE")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void add_shared_options(CLI::App& app, Options& options) {
  add_text(app, "--min-flops", "RATE", options.min_flops,
           "Fail a card whose best arithmetic is slower: 600T, 900GFLOP/s");
  add_list(app, "--device", "SEL", options.devices,
           "gpu (the default), cpu, all, an index, a UUID or a PCI address");
  add_list(app, "--set", "CHECK.KEY=VALUE", options.choices.settings,
           "Set a parameter, such as memory.fade.wait=90m", false);
  add_text(app, "--memory", "SIZE", options.memory,
           "How much to test: 90% (of what is free), 512M, 4GiB; a bare number is MiB");
  add_text(app, "--deadline", "TIME", options.deadline, "Exit by then, finished or not");
  add_hang_timeout(app, options);
  add_text(app, "--max-temp", "CELSIUS", options.max_temp,
           "Stop testing a card that reaches this temperature");
  app.add_flag("--strict", options.strict, "Fail a card for corrected ECC errors, slowdown or a poor link");
  add_text(app, "--inject", "FAULT", options.inject, "Rehearse a failure on a good card: bit-flip or hang");
  add_text(app, "--seed", "N", options.seed, "Replay the run that had this seed");
  app.add_flag("--stop-on-error", options.stop_on_error, "Stop all devices at the first fault");
  add_text(app, "--expect-devices", "N", options.expect_devices, "Fail if fewer devices are found");
  add_output_options(app, options);
  add_text(app, "--log", "FILE", options.log,
           "Append each event to this file, so that a freeze leaves a record");
  app.add_flag("-q,--quiet", options.quiet, "Show no progress");
}

void add_run_options(CLI::App& app, Options& options) {
  add_selection_options(app, options);
  add_shared_options(app, options);
}

void define_commands(CLI::App& app, Options& options) {
  app.set_version_flag("--version", "gpuvet " GPUVET_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 pass, 1 fail, 2 bad usage, 3 inconclusive, 128+n stopped by signal n.");
  app.get_formatter()->column_width(28);
  add_run_options(app, options);
  add_run_options(*app.add_subcommand("run", "Check every GPU at once (the default)"), options);

  CLI::App& burn = *app.add_subcommand("burn", "Run at full power, with every result verified");
  add_text(burn, "TIME", "", options.burn_time, "How long: 90, 90s, 5m, 1h30m (60s)");
  add_text(burn, "--load", "NAME", options.load,
           "One of " + join(burn_loads(), ", ") + "; the first is the default");
  add_shared_options(burn, options);

  CLI::App& bench =
      *app.add_subcommand("bench", "Measure memory and BLAS rates, each from a verified result");
  add_run_options(bench, options);
  add_text(bench, "--require-image-speedup", "RATIO", options.image_speedup,
           "Fail a routine that is not this many times as fast on images as on buffers");

  CLI::App& report = *app.add_subcommand("report", "Give a saved JSON report, or a log, in another format");
  add_text(report, "FILE", "", options.saved, "What --report FILE.json or --log wrote");
  report.get_option("FILE")->required();
  add_text(report, "--run", "N", options.run, "Which run of a log, from 1 (the last)");
  add_output_options(report, options);

  CLI::App& devices = *app.add_subcommand("devices", "List the OpenCL devices here");
  add_text(devices, "--format", "NAME", options.format, "text or json");
  add_hang_timeout(devices, options);

  CLI::App& checks =
      *app.add_subcommand("checks", "List the checks; with names, their parameters and cases too");
  checks.add_option("GLOB", options.choices.only, "Checks to describe in full")->type_name("");
  add_text(checks, "--format", "NAME", options.format, "text or json");

  add_hang_timeout(*app.add_subcommand("doctor", "Say why a GPU is missing or unusable, and the fix"),
                   options);

  CLI::App& fleet = *app.add_subcommand("fleet", "Test many nodes")->require_subcommand(1);
  define_fleet_run(fleet, options.fleet_run);
  define_fleet_merge(fleet, options.fleet_merge);

  // Here for the help. compat::main takes such a command line first, since its flags are not ours.
  CLI::App& compat = *app.add_subcommand("compat", "Take an older tool's command line")->prefix_command();
  compat.add_option("NAME")->description(
      "memtestCL, ocl_memtest, cuda_memtest or gpu_burn; its arguments follow");
  compat.callback([] { throw UsageError("compat must come before any option"); });
}

}  // namespace

std::optional<output::ExitStyle> find_exit_style(const std::vector<std::string>& command_line) {
  const std::string option = "--exit-style";
  Text text;
  for (std::size_t at = 1; at < command_line.size() && command_line[at] != "--"; ++at) {
    if (command_line[at] == option && at + 1 < command_line.size()) text = command_line[at + 1];
    if (command_line[at].starts_with(option + "=")) text = command_line[at].substr(option.size() + 1);
  }
  return text ? std::optional(parse_option(option, *text, output::parse_exit_style)) : std::nullopt;
}

Options parse_options(const std::vector<std::string>& command_line) {
  Options options{.command_line = command_line, .began = monotonic_now()};
  CLI::App app(purpose, "gpuvet");
  define_commands(app, options);
  try {
    app.parse(std::vector<std::string>(command_line.rbegin(), command_line.rend() - 1));
  } catch (const CLI::CallForHelp&) {
    options.reply = app.help();
  } catch (const CLI::CallForVersion& version) {
    options.reply = std::string(version.what()) + "\n";
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + "; see gpuvet --help");
  }
  for (const CLI::App* command : app.get_subcommands()) options.command = command->get_name();
  options.choices.benchmarks = options.command == "bench";
  options.exit_style = find_exit_style(command_line);
  if (options.exit_style && !options.reply) {
    if (!any_glob_matches({"run", "burn", "bench", "report"}, options.command)) {
      throw UsageError("--exit-style is for run, burn, bench and report");
    }
    if (options.format) throw UsageError("--exit-style prints one line; use --report, not --format");
  }
  return options;
}

Syntax program_syntax() {
  Options unused;
  CLI::App app(purpose, "gpuvet");
  define_commands(app, unused);
  return syntax_of(app);
}

}  // namespace gpuvet::cli
