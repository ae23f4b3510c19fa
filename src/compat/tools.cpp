#include "compat/tools.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/console.hpp"
#include "compat/arguments.hpp"
#include "compat/session.hpp"
#include "model/text.hpp"
#include "model/verdict.hpp"

namespace gpuvet::compat {
namespace {

struct Tool {
  std::string_view name;
  int (*run)(Arguments&, Session&);
  int bad_argument_status;
  int untested_status;
};

constexpr std::array tools{
    Tool{"memtestCL", run_memtestcl, 2, 2},     Tool{"memtestcl", run_memtestcl, 2, 2},
    Tool{"ocl_memtest", run_ocl_memtest, 1, 1}, Tool{"cuda_memtest", run_cuda_memtest, 25, 25},
    Tool{"gpu_burn", run_gpu_burn, 22, 123},    Tool{"gpu-burn", run_gpu_burn, 22, 123},
};

constexpr const char* choice_of_tools = "memtestCL, ocl_memtest, cuda_memtest or gpu_burn";

const Tool* tool_named(std::string_view name) {
  const auto* found =
      std::find_if(tools.begin(), tools.end(), [&](const Tool& tool) { return tool.name == name; });
  return found != tools.end() ? found : nullptr;
}

int run_tool(const Tool& tool, const std::vector<std::string>& command_line, std::ptrdiff_t first_argument) {
  prepare_process();
  Session session(command_line);
  int status = tool.untested_status;
  try {
    Arguments arguments({command_line.begin() + first_argument, command_line.end()});
    status = tool.run(arguments, session);
  } catch (const Interrupted& interrupted) {
    status = 128 + interrupted.signal;
  } catch (const UsageError& error) {
    session.complain(fmt::format("ERROR: {}\n", printable(error.what())));
    status = tool.bad_argument_status;
  } catch (const std::exception& error) {
    session.complain(fmt::format("ERROR: {}\n", printable(error.what())));
  }
  // A result that nobody could read is no pass.
  return !session.flush() && status == 0 ? tool.untested_status : status;
}

int answer_without_tool(const std::string& word) {
  if (word == "-h" || word == "--help") {
    const std::string help =
        fmt::format("Usage: gpuvet compat NAME [its arguments]\nNAME is {}.\n", choice_of_tools);
    return cli::print(help) ? 0 : exit_inconclusive;
  }
  cli::print_error(fmt::format("compat{}{}: name {}", word.empty() ? "" : " ", word, choice_of_tools));
  return exit_usage;
}

}  // namespace

std::optional<int> main(const std::vector<std::string>& command_line) {
  const auto word = [&](std::size_t index) { return index < command_line.size() ? command_line[index] : ""; };
  if (word(1) == worker_argument) return std::nullopt;
  if (const Tool* tool = tool_named(std::filesystem::path(word(0)).filename().string())) {
    return run_tool(*tool, command_line, 1);
  }
  if (word(1) != "compat") return std::nullopt;
  const Tool* tool = tool_named(word(2));
  return tool != nullptr ? run_tool(*tool, command_line, 3) : answer_without_tool(word(2));
}

}  // namespace gpuvet::compat
