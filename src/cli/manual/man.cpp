#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cstdlib>

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "cli/manual/manual.hpp"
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

std::string option_entry(const cli::Argument& option) {
  const std::string value = option.value_name.empty() ? "" : " " + italic(option.value_name);
  return entry(bold(join(option.names, ", ")) + value, option.summary);
}

std::string synopsis(const cli::Syntax& command) {
  std::string line = bold(command.path) + " [\\fIOPTIONS\\fR]";
  for (const cli::Argument& operand : command.operands) {
    const char* dashes = operand.takes == cli::Argument::Takes::command_line ? "\\-\\- " : "";
    const std::string name = italic(operand.value_name);
    line += operand.required ? " " + name : fmt::format(" [{}{}]", dashes, name);
  }
  return line + "\n";
}

// Options that are the same as the program's own are only named.
std::string command_section(const cli::Syntax& command, const cli::Syntax& program) {
  std::string entries;
  std::vector<std::string> shared;
  for (const cli::Argument& operand : command.operands) {
    entries += entry(italic(operand.value_name), operand.summary);
  }
  for (const cli::Argument& option : command.options) {
    const auto same = [&option](const cli::Argument& other) {
      return other.names == option.names && other.summary == option.summary;
    };
    if (std::ranges::any_of(program.options, same)) {
      shared.push_back(option.names.back());
    } else {
      entries += option_entry(option);
    }
  }
  std::string text = fmt::format(".SS {}\n{}{}", command.path, paragraph(command.summary + "."), entries);
  if (!shared.empty()) text += ".PP\n" + paragraph(fmt::format("As under OPTIONS: {}.", join(shared, ", ")));
  if (command.footer != program.footer && !command.footer.empty())
    text += ".PP\n" + paragraph(command.footer);
  return text;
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

}  // namespace

std::string man_page(const cli::Syntax& program, const std::vector<std::string>& links) {
  std::vector<const cli::Syntax*> commands = cli::every_command(program);
  std::erase_if(commands, [](const cli::Syntax* command) { return !command->commands.empty(); });

  std::string page = fmt::format(".TH GPUVET 1 {} \"gpuvet {}\"\n.nh\n.ad l\n", page_date(), GPUVET_VERSION);
  page += ".SH NAME\ngpuvet \\- test whether a GPU stores and computes correctly\n";
  page += ".SH SYNOPSIS\n" + synopsis(program);
  for (const cli::Syntax* command : commands) page += ".br\n" + synopsis(*command);
  page += fmt::format(".SH DESCRIPTION\n{}{}.SH OPTIONS\n", paragraph(program.summary), description);
  for (const cli::Argument& option : program.options) page += option_entry(option);
  page += ".SH COMMANDS\n";
  for (const cli::Syntax* command : commands) page += command_section(*command, program);
  page += ".SH CHECKS\n";
  page +=
      paragraph("Each with the levels that run it. For its parameters and cases, run gpuvet checks NAME.");
  for (const Check& check : all_checks()) page += check_entry(check);
  page += ".SH FILES\n";
  page += entry(italic("lib/gpuvet/compat"),
                fmt::format("Under the prefix: links called {}. Started by one of these names, gpuvet takes "
                            "that tool's command line.",
                            join(links, ", ")));
  return page + ".SH EXIT STATUS\n" + paragraph(program.footer) + closing_sections;
}

}  // namespace gpuvet::manual
