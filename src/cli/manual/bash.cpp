#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/manual/manual.hpp"

namespace gpuvet::manual {
namespace {

// It reads the line itself, since COMP_WORDS is also split at = and :, and needs no other package.
constexpr const char* bash_completer = R"script(
_gpuvet() {
  local line=${COMP_LINE:0:COMP_POINT} words word command=gpuvet commands options takes choices first=1
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=('')
  local current=${words[-1]} option='' lead=''
  for word in "${words[@]:1:${#words[@]}-2}"; do
    _gpuvet_command "$command"
    _gpuvet_value "$command" ''
    if [[ $first && " $commands " == *" $word "* ]]; then
      command+=" $word"
    elif [[ $word == -- && $takes == command_line ]]; then
      command=gpuvet first=1 option=''
    else
      first='' option=''
      _gpuvet_value "$command" "$word"
      [[ -z $takes ]] || option=$word
    fi
  done
  [[ $option || $current != --*=* ]] || option=${current%%=*} lead=${current%%=*}=

  _gpuvet_command "$command"
  _gpuvet_value "$command" "$option"
  if [[ -z $option && $current == -* ]]; then
    takes=text choices=$options
  elif [[ -z $option && $first && $commands ]]; then
    takes=text choices=$commands
  fi
  case $takes in
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
    setting) compopt -o nospace ;;
    list) [[ $current != *,* ]] || lead=${current%,*}, ;;
  esac
  # Bash replaces only $2, the end of the word.
  local kept=${current%"$2"}
  COMPREPLY=()
  read -ra words <<<"$choices"
  for word in "${words[@]/#/$lead}"; do
    [[ $word != "$current"* ]] || COMPREPLY+=("${word#"$kept"}")
  done
}

complete -F _gpuvet gpuvet
)script";

std::string bash_command_case(const cli::Syntax& command) {
  std::vector<std::string> commands;
  std::vector<std::string> options;
  commands.reserve(command.commands.size());
  for (const cli::Syntax& under : command.commands) commands.push_back(under.name);
  for (const cli::Argument& option : command.options) {
    options.insert(options.end(), option.names.begin(), option.names.end());
  }
  return fmt::format("    '{}') commands='{}' options='{}' ;;\n", command.path, join(commands, " "),
                     join(options, " "));
}

std::string bash_value_case(const cli::Syntax& command, const std::string& name,
                            const cli::Argument& argument) {
  if (argument.takes == cli::Argument::Takes::nothing) return "";
  return fmt::format("    '{}:{}') takes='{}' choices='{}' ;;\n", command.path, name, name_of(argument.takes),
                     join(argument.choices, " "));
}

}  // namespace

std::string bash_completion(const cli::Syntax& program) {
  std::string commands;
  std::string values;
  for (const cli::Syntax* command : cli::every_command(program)) {
    commands += bash_command_case(*command);
    if (!command->operands.empty()) values += bash_value_case(*command, "", command->operands.front());
    for (const cli::Argument& option : command->options) {
      for (const std::string& name : option.names) values += bash_value_case(*command, name, option);
    }
  }
  return fmt::format(R"(# shellcheck shell=bash
# Completion for gpuvet {}, written by its build.

_gpuvet_command() {{
  case $1 in
{}  esac
}}

# What the option $2 of the command $1 takes; with an empty $2, its operand.
_gpuvet_value() {{
  case $1:$2 in
{}    *) takes='' choices='' ;;
  esac
}}
{})",
                     GPUVET_VERSION, commands, values, bash_completer);
}

}  // namespace gpuvet::manual
