#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/manual/manual.hpp"

namespace gpuvet::manual {
namespace {

constexpr const char* zsh_name_only = " ";

constexpr const char* zsh_after_dashes = R"(  local dashes=${words[(i)--]}
  if ((dashes < CURRENT)); then
    shift $((dashes - 1)) words
    ((CURRENT -= dashes - 1))
    _gpuvet_complete_gpuvet
    return
  fi
)";

std::string zsh_function_name(const cli::Syntax& command) {
  std::string name = "_gpuvet_complete_" + command.path;
  std::ranges::replace(name, ' ', '_');
  return name;
}

// For the brackets of an _arguments specification.
std::string zsh_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\[]:").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string zsh_action(const cli::Argument& argument) {
  using enum cli::Argument::Takes;
  const std::string choices = join(argument.choices, " ");
  switch (argument.takes) {
    case file:
      return "_files";
    case folder:
      return "_files -/";
    case list:
      return "_sequence compadd - " + choices;
    case setting:
      return fmt::format("{{compadd -S \"\" - {}}}", choices);
    default:
      return choices.empty() ? zsh_name_only : fmt::format("({})", choices);
  }
}

// Every option is marked as repeatable, since nearly all are.
std::string zsh_arguments(const cli::Syntax& command) {
  std::string text = "  _arguments";
  const auto add = [&text](const std::string& word) { text += " \\\n    " + shell_line({word}); };
  for (const cli::Argument& option : command.options) {
    const bool flag = option.takes == cli::Argument::Takes::nothing;
    const std::string value = flag ? "" : fmt::format(":{}:{}", option.value_name, zsh_action(option));
    for (const std::string& name : option.names) {
      add(fmt::format("*{}{}[{}]{}", name, flag ? "" : "=", zsh_escaped(option.summary), value));
    }
  }
  if (!command.operands.empty()) {
    const cli::Argument& operand = command.operands.front();
    // Zsh would show the operand's name rather than complete an option.
    const std::string action = zsh_action(operand) == zsh_name_only ? "()" : zsh_action(operand);
    add(fmt::format("*:{}:{}", operand.value_name, action));
  }
  return text + "\n";
}

// A command is always the first word after its parent.
std::string zsh_dispatch(const cli::Syntax& command) {
  std::string described;
  std::string cases;
  for (const cli::Syntax& under : command.commands) {
    described += fmt::format("      {}\n", shell_line({fmt::format("{}:{}", under.name, under.summary)}));
    cases += fmt::format("    {}) shift words; ((CURRENT--)); {}; return ;;\n", under.name,
                         zsh_function_name(under));
  }
  return fmt::format(R"(  if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
    local -a subcommands=(
{}    )
    _describe command subcommands
    return
  fi
  case $words[2] in
{}  esac
)",
                     described, cases);
}

}  // namespace

std::string zsh_completion(const cli::Syntax& program) {
  std::string script = "#compdef gpuvet\n# Completion for gpuvet " GPUVET_VERSION ", written by its build.\n";
  for (const cli::Syntax* command : cli::every_command(program)) {
    std::string body = command->commands.empty() ? "" : zsh_dispatch(*command);
    for (const cli::Argument& operand : command->operands) {
      if (operand.takes == cli::Argument::Takes::command_line) body += zsh_after_dashes;
    }
    script += fmt::format("\n{}() {{\n{}{}}}\n", zsh_function_name(*command), body, zsh_arguments(*command));
  }
  return fmt::format("{}\n{} \"$@\"\n", script, zsh_function_name(program));
}

}  // namespace gpuvet::manual
