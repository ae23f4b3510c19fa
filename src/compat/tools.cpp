#include "compat/tools.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "compat/tool_session.hpp"
#include "os/worker_process.hpp"

namespace gpuvet::compat {
namespace {

struct Tool {
  std::string_view name;
  int (*run)(Arguments&, ToolSession&);
  ToolStatuses statuses;
};

constexpr std::array tools{
    Tool{"memtestCL", run_memtestcl, memtestcl_statuses},
    Tool{"memtestcl", run_memtestcl, memtestcl_statuses},
    Tool{"ocl_memtest", run_ocl_memtest, ocl_memtest_statuses},
    Tool{"cuda_memtest", run_cuda_memtest, cuda_memtest_statuses},
    Tool{"gpu_burn", run_gpu_burn, gpu_burn_statuses},
    Tool{"gpu-burn", run_gpu_burn, gpu_burn_statuses},
};

const Tool* tool_named(std::string_view name) { return find_by(tools, &Tool::name, name); }

int run_tool(const Tool& tool, const std::vector<std::string>& command_line, std::ptrdiff_t first_argument) {
  os::prepare_process();
  ToolSession session(command_line);
  int status = tool.statuses.untested;
  try {
    Arguments arguments({command_line.begin() + first_argument, command_line.end()});
    status = tool.run(arguments, session);
  } catch (const Answered& answered) {
    status = answered.status;
  } catch (const cli::Interrupted& interrupted) {
    status = exit_for_signal(interrupted.signal);
  } catch (const UsageError& error) {
    session.print_error(fmt::format("ERROR: {}\n", printable(error.what())));
    status = tool.statuses.bad_argument;
  } catch (const std::exception& error) {
    session.print_error(fmt::format("ERROR: {}\n", printable(error.what())));
  }
  // A result that nobody could read is no pass.
  return !session.flush() && status == 0 ? tool.statuses.untested : status;
}

}  // namespace

std::optional<int> main(const std::vector<std::string>& command_line) {
  const auto word = [&](std::size_t index) { return index < command_line.size() ? command_line[index] : ""; };
  if (word(1) == os::worker_argument) return std::nullopt;
  if (const Tool* tool = tool_named(std::filesystem::path(word(0)).stem().string())) {
    return run_tool(*tool, command_line, 1);
  }
  const Tool* tool = word(1) == "compat" ? tool_named(word(2)) : nullptr;
  return tool != nullptr ? std::optional(run_tool(*tool, command_line, 3)) : std::nullopt;
}

}  // namespace gpuvet::compat
