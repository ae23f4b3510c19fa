// Usage: gpuvet_write_manual FILE. Writes the man page from the command line's own definition.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <fstream>

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "cli/options.hpp"
#include "output/text/table.hpp"

namespace gpuvet::manual {
namespace {

constexpr const char* description = R"(.PP
With no command, it runs the quick level on every GPU at once.
The report goes to standard output, and progress to standard error.
A CPU is tested only when asked for.
It needs the card's OpenCL driver, and no privileges.
)";

constexpr const char* closing_sections = R"(.SH EXAMPLES
.TP
.B gpuvet \-\-level standard \-\-report card.html
Test every card for about 8 minutes, partly under full load, and write an HTML
report.
.TP
.B gpuvet burn 1h \-\-max\-temp 85
Run at full power for an hour, unless a card gets too hot.
.TP
.B gpuvet doctor
Find out why a card is missing.
.SH SEE ALSO
The full manual is in
.I share/doc/gpuvet/docs
under the prefix where gpuvet is installed; start with
.IR README.md .
)";

// Options and globs must come out as ASCII, so that they can be searched for and pasted.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    escaped += letter == '\\'   ? "\\e"
               : letter == '-'  ? "\\-"
               : letter == '\'' ? "\\(aq"
                                : std::string(1, letter);
  }
  return escaped;
}

std::string paragraph(std::string_view text) {
  std::string lines;
  for (const std::string& line : split(output::wrap(text, "", 0, 60), '\n')) {
    if (!trim(line).empty()) lines += roff(trim(line)) + "\n";
  }
  return lines;
}

std::string bold(std::string_view text) { return fmt::format("\\fB{}\\fR", roff(text)); }
std::string italic(std::string_view text) { return fmt::format("\\fI{}\\fR", roff(text)); }

std::string entry(const std::string& heading, std::string_view text) {
  return fmt::format(".TP\n{}\n{}", heading, paragraph(text));
}

std::string option_entry(const CLI::Option& option) {
  const std::string value = option.get_items_expected_max() == 0 ? "" : " " + italic(option.get_type_name());
  return entry(bold(join(cli::names_of_option(option), ", ")) + value, option.get_description());
}

// "gpuvet fleet run"
std::string path_of(const CLI::App& command) {
  return (command.get_parent() != nullptr ? path_of(*command.get_parent()) + " " : "") + command.get_name();
}

// Those that have none under them, in the order of the help.
std::vector<const CLI::App*> commands_under(const CLI::App& parent) {
  std::vector<const CLI::App*> commands;
  for (const CLI::App* command : parent.get_subcommands({})) {
    const std::vector<const CLI::App*> under = commands_under(*command);
    commands.insert(commands.end(), under.begin(), under.end());
    if (under.empty()) commands.push_back(command);
  }
  return commands;
}

std::string synopsis(const CLI::App& command) {
  std::string line = bold(path_of(command)) + " [\\fIOPTIONS\\fR]";
  for (const CLI::Option* operand : cli::shown_options(command, true)) {
    const char* dashes = operand->get_name() == cli::node_arguments ? "\\-\\- " : "";
    const std::string name = italic(operand->get_name());
    line += operand->get_required() ? " " + name : fmt::format(" [{}{}]", dashes, name);
  }
  return line + "\n";
}

// Options that are the same as the program's own are only named.
std::string command_section(const CLI::App& command, const CLI::App& program) {
  std::string text = fmt::format(".SS {}\n{}", path_of(command), paragraph(command.get_description() + "."));
  for (const CLI::Option* operand : cli::shown_options(command, true))
    text += entry(italic(operand->get_name()), operand->get_description());
  std::vector<std::string> shared;
  for (const CLI::Option* option : cli::shown_options(command, false)) {
    const CLI::Option* general = program.get_option_no_throw(option->get_name());
    if (general != nullptr && general->get_description() == option->get_description()) {
      shared.push_back(option->get_name());
    } else {
      text += option_entry(*option);
    }
  }
  if (!shared.empty()) text += ".PP\n" + paragraph(fmt::format("As under OPTIONS: {}.", join(shared, ", ")));
  const std::string footer = command.get_footer();
  return footer.empty() || footer == program.get_footer() ? text : text + ".PP\n" + paragraph(footer);
}

std::string check_entry(const Check& check) {
  const std::vector<std::string> levels = check.level_names();
  const std::string where = levels.empty() ? "" : fmt::format(" ({})", join(levels, ", "));
  return entry(bold(check.name) + where, check.summary);
}

// SOURCE_DATE_EPOCH makes a build reproducible.
std::string page_date() {
  const char* fixed = std::getenv("SOURCE_DATE_EPOCH");
  return fmt::format("{:%Y-%m-%d}", fmt::gmtime(fixed != nullptr ? std::atoll(fixed) : std::time(nullptr)));
}

std::string man_page() {
  cli::Options unused;
  const std::unique_ptr<CLI::App> definition = cli::define_program(unused);
  const CLI::App& program = *definition;
  const std::vector<const CLI::App*> commands = commands_under(program);

  std::string page = fmt::format(".TH GPUVET 1 {} \"gpuvet {}\"\n.nh\n.ad l\n", page_date(), GPUVET_VERSION);
  page += ".SH NAME\ngpuvet \\- test whether a GPU stores and computes correctly\n";
  page += ".SH SYNOPSIS\n" + synopsis(program);
  for (const CLI::App* command : commands) page += ".br\n" + synopsis(*command);
  page +=
      fmt::format(".SH DESCRIPTION\n{}{}.SH OPTIONS\n", paragraph(program.get_description()), description);
  for (const CLI::Option* option : cli::shown_options(program, false)) page += option_entry(*option);
  page += ".SH COMMANDS\n";
  for (const CLI::App* command : commands) page += command_section(*command, program);
  page += ".SH CHECKS\n";
  page +=
      paragraph("Each with the levels that run it. For its parameters and cases, run gpuvet checks NAME.");
  for (const Check& check : all_checks()) page += check_entry(check);
  page += ".SH FILES\n";
  page += entry(italic("lib/gpuvet/compat"),
                fmt::format("Under the prefix: links called {}. Started by one of these names, gpuvet takes "
                            "that tool's command line.",
                            fmt::join(cli::older_tools, ", ")));
  return page + ".SH EXIT STATUS\n" + paragraph(program.get_footer()) + closing_sections;
}

}  // namespace
}  // namespace gpuvet::manual

int main(int argc, char** argv) {
  const bool written = argc == 2 && std::ofstream(argv[1]) << gpuvet::manual::man_page() << std::flush;
  return written ? 0 : 1;
}
