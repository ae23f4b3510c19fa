#include "cli/options.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/add_option.hpp"
#include "cli/commands.hpp"

namespace gpuvet::cli {
namespace {

constexpr const char* purpose =
    "Tests whether a GPU stores and computes correctly, and says what is wrong and what to do.";

constexpr const char* first_steps = R"(

  gpuvet                                       Test every GPU, in seconds
  gpuvet --level standard --report card.html   Test them hot, in minutes
  gpuvet burn 1h --max-temp 85                 Hold them at full power
  gpuvet status                                Judge their records, with no load
  gpuvet doctor                                Say why a GPU is missing
)";

void add_run_option(CLI::App& app, const OptionSpec& spec, Options& options) {
  const auto give = [&options, name = std::string(spec.name)](const CLI::results_t& texts) {
    for (const std::string& text : texts) options.run_options.push_back({name, text});
    return true;
  };
  const std::string name = fmt::format("--{}", spec.name);
  const std::string help(spec.help);
  if (spec.takes == OptionSpec::Takes::flag) {
    app.add_flag_function(
        name, [give](std::int64_t count) { give({count > 0 ? "true" : "false"}); }, help);
    return;
  }
  app.add_option(name, give, help)
      ->type_name(std::string(spec.value_name))
      ->multi_option_policy(spec.takes == OptionSpec::Takes::one ? CLI::MultiOptionPolicy::TakeLast
                                                                 : CLI::MultiOptionPolicy::TakeAll);
}

void add_group(CLI::App& app, OptionSpec::Group group, Options& options) {
  for (const OptionSpec& spec : all_options()) {
    if (spec.group == group) add_run_option(app, spec, options);
  }
}

void add_named(CLI::App& app, const std::vector<std::string>& names, Options& options) {
  for (const OptionSpec& spec : all_options()) {
    if (any_glob_matches(names, spec.name)) add_run_option(app, spec, options);
  }
}

void add_policy_options(CLI::App& app, Options& options) {
  add_named(app, {"strict", "fail-on", "ignore"}, options);
}

void add_output_options(CLI::App& app, Options& options) {
  add_sink_options(app, options.sinks, output::all_formats(), "Give every check a row of its own");
  // find_exit_style reads its value.
  app.add_option("--exit-style")
      ->description("One status line, and the exit codes of nagios, npd or slurm")
      ->type_name("STYLE")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void add_evidence_options(CLI::App& app, Options& options) {
  add_text(app, "--log", "FILE", options.sinks.log,
           "Append each event to this file, so that a freeze leaves a record");
  add_text(app, "--reproducer", "DIR", options.sinks.reproducers,
           "Write a stand-alone OpenCL program there for each failure of logic.* or blas.*");
}

void add_shared_options(CLI::App& app, Options& options) {
  add_group(app, OptionSpec::Group::shared, options);
  add_output_options(app, options);
  add_evidence_options(app, options);
  add_text(app, "--baseline", "FILE", options.baseline,
           "Hold each card against a good card's report, or its own earlier one");
  app.add_flag("-q,--quiet", options.quiet, "Show no progress");
}

void add_run_options(CLI::App& app, Options& options) {
  add_group(app, OptionSpec::Group::selection, options);
  add_shared_options(app, options);
  for (CLI::Option* option : app.get_options()) {
    if (!any_glob_matches(
            {"--help", "--version", "--level", "--only", "--duration", "--device", "--max-temp", "--report"},
            option->get_name()))
      option->group("More options");
  }
}

void define_watch(CLI::App& app, Options& options) {
  CLI::App& watch =
      *app.add_subcommand("watch", "Follow busy cards until stopped, and print each new finding");
  watch.footer("Exit status, also after a signal: 0 pass, 1 fail, 2 bad usage, 3 inconclusive.");
  add_named(watch, {"device", "hang-timeout", "since", "expect-devices", "seed"}, options);
  add_policy_options(watch, options);
  add_named(watch, {"duration", "memory"}, options);
  watch.get_option("--duration")->description("Stop after this long: 90, 90s, 5m, 1h30m");
  watch.get_option("--memory")->description("With --test: how much memory each round tests (512M)");
  add_text(watch, "--interval", "TIME", options.watch.interval, "How often the records are read (5s)");
  watch.add_flag("--test", options.watch.test, "Also test the cards, in bursts of a few milliseconds");
  add_text(watch, "--share", "PERCENT", options.watch.share, "With --test: the most of a card's time (1%)");
  add_text(watch, "--on-finding", "COMMAND", options.watch.on_finding,
           "Run this in a shell for each new finding, which is in $GPUVET_CODE and the like");
  add_text(watch, "--format", "NAME", options.sinks.format, "text or json");
  add_list(watch, "--report", "FILE", options.sinks.reports,
           "Keep a .prom file current, or write any other report at each failure and at the end");
  add_evidence_options(watch, options);
}

CLI::App& define_history(CLI::App& app, fleet::HistoryOptions& options) {
  CLI::App& history =
      *app.add_subcommand("history", "Follow each card through saved reports, and show what changed");
  history.add_option("FILES", options.paths, "Reports in JSON, logs, or folders of them")
      ->type_name("")
      ->required();
  add_list(history, "--card", "GLOB", options.cards, "Show only the cards with this serial, UUID or host");
  add_sink_options(history, options, fleet::history_formats, "Show every card, however many passed");
  return history;
}

void define_commands(CLI::App& app, Options& options) {
  app.set_version_flag("--version", "gpuvet " GPUVET_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 pass, 1 fail, 2 bad usage, 3 inconclusive, 128+n stopped by signal n.");
  app.get_formatter()->column_width(28);
  add_run_options(app, options);
  add_run_options(*app.add_subcommand("run", "Check every GPU at once (the default)"), options);

  CLI::App& burn = *app.add_subcommand("burn", "Run at full power, and verify the results");
  add_text(burn, "TIME", "", options.burn_time, "How long: 90, 90s, 5m, 1h30m (60s)");
  add_text(burn, "--load", "NAME", options.load,
           "One of " + join(burn_values("load"), ", ") + "; the first is the default");
  add_text(burn, "--range", "NAME", options.range,
           "Of the operands: narrow, from 0.5 to 2, or wide, moving through all exponents (narrow)");
  add_shared_options(burn, options);

  CLI::App& bench =
      *app.add_subcommand("bench", "Measure memory and BLAS rates, each from a verified result");
  add_run_options(bench, options);
  add_group(bench, OptionSpec::Group::bench, options);
  // They are parsed only so that the planner can say why it refuses them.
  for (const char* name : {"--case", "--skip-case"}) bench.get_option(name)->group("");

  CLI::App& status = *app.add_subcommand("status", "Judge the cards' records and sensors, with no load");
  add_named(status, {"device", "deadline", "hang-timeout", "since", "expect-devices"}, options);
  add_policy_options(status, options);
  add_output_options(status, options);
  define_watch(app, options);
  CLI::App& history = define_history(app, options.history);
  add_policy_options(history, options);
  history.get_option("--strict")->description("Damage, decline and faults that came and went are failures");

  CLI::App& report = *app.add_subcommand("report", "Give a saved JSON report, or a log, in another format");
  add_text(report, "FILE", "", options.saved_run, "What --report FILE.json or --log wrote");
  report.get_option("FILE")->required();
  add_text(report, "--run", "N", options.log_run, "Which run of a log, from 1 (the last)");
  add_output_options(report, options);

  CLI::App& devices = *app.add_subcommand("devices", "List the OpenCL devices here");
  add_text(devices, "--format", "NAME", options.sinks.format, "text or json");
  add_named(devices, {"hang-timeout"}, options);

  CLI::App& checks =
      *app.add_subcommand("checks", "List the checks; with names, their parameters and cases too");
  checks.add_option("GLOB", options.check_globs, "Checks to describe in full")->type_name("");
  add_text(checks, "--format", "NAME", options.sinks.format, "text or json");

  add_named(*app.add_subcommand("doctor", "Say why a GPU is missing or unusable, and the fix"),
            {"hang-timeout"}, options);

  CLI::App& fleet = *app.add_subcommand("fleet", "Test many nodes")->require_subcommand(1);
  define_fleet_run(fleet, options.fleet_run);
  define_fleet_merge(fleet, options.fleet_merge);
  CLI::App& merge = *fleet.get_subcommand("merge");
  add_policy_options(merge, options);
  merge.get_option("--strict")->description("Slow, hot and stray cards are failures");

  // Here for the help and the refusal. compat::main takes a command line that names a tool.
  CLI::App& compat = *app.add_subcommand("compat", "Take an older tool's command line")->prefix_command();
  const std::string tools = "memtestCL, ocl_memtest, cuda_memtest or gpu_burn";
  compat.add_option("NAME")->description(tools + "; its arguments follow");
  compat.callback([tools] { throw UsageError("compat must come before any option, and name " + tools); });
}

// CLI11's own message lists the words backwards.
std::string describe_extras(const CLI::App& app) {
  const std::vector<std::string> words = app.remaining(true);
  const bool is_command = app.get_subcommands().empty() && !words.empty() && !words[0].starts_with('-');
  if (is_command) return fmt::format("there is no command called {}", words[0]);
  return fmt::format("{} not expected: {}", words.size() == 1 ? "this argument was" : "these arguments were",
                     join(words, " "));
}

output::ExitStyle parse_exit_style(const std::string& text) {
  if (const auto style = from_name<output::ExitStyle>(to_lower(text))) return *style;
  throw UsageError("unknown style; use nagios, npd or slurm");
}

}  // namespace

std::optional<output::ExitStyle> find_exit_style(const std::vector<std::string>& command_line) {
  const std::string option = "--exit-style";
  Text text;
  for (std::size_t at = 1; at < command_line.size() && command_line[at] != "--"; ++at) {
    if (command_line[at] == option && at + 1 < command_line.size()) text = command_line[at + 1];
    if (command_line[at].starts_with(option + "=")) text = command_line[at].substr(option.size() + 1);
  }
  return text ? std::optional(parse_option(option, *text, parse_exit_style)) : std::nullopt;
}

Options parse_options(const std::vector<std::string>& command_line) {
  Options options{.command_line = command_line, .began = monotonic_now()};
  CLI::App app(std::string(purpose) + first_steps, "gpuvet");
  define_commands(app, options);
  try {
    app.parse(std::vector<std::string>(command_line.rbegin(), command_line.rend() - 1));
  } catch (const CLI::CallForHelp&) {
    options.reply = app.help();
  } catch (const CLI::CallForVersion& version) {
    options.reply = std::string(version.what()) + "\n";
  } catch (const CLI::ExtrasError&) {
    throw UsageError(describe_extras(app) + "; see gpuvet --help");
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + "; see gpuvet --help");
  }
  for (const CLI::App* command : app.get_subcommands()) options.command = command->get_name();
  if (any_glob_matches({"watch", "history"}, options.command)) {
    if (command_line.at(1) != options.command && !options.reply)
      throw UsageError(fmt::format("{} must come before any option", options.command));
  }
  options.sinks.exit_style = find_exit_style(command_line);
  if (options.sinks.exit_style && !options.reply) {
    if (!any_glob_matches({"run", "burn", "bench", "status", "report"}, options.command)) {
      throw UsageError("--exit-style is for run, burn, bench, status and report");
    }
    if (options.sinks.format) throw UsageError("--exit-style prints one line; use --report, not --format");
  }
  return options;
}

std::unique_ptr<CLI::App> define_program(Options& options) {
  auto app = std::make_unique<CLI::App>(purpose, "gpuvet");
  define_commands(*app, options);
  return app;
}

std::vector<const CLI::Option*> shown_options(const CLI::App& command, bool operands) {
  return command.get_options([&](const CLI::Option* option) {
    return !option->get_group().empty() && option->get_positional() == operands;
  });
}

std::vector<std::string> names_of_option(const CLI::Option& option) {
  std::vector<std::string> names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return names;
}

}  // namespace gpuvet::cli
