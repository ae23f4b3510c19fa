// Slurm's client programs, started without a shell.
#include <fmt/format.h>

#include <thread>

#include "base/text.hpp"
#include "fleet/slurm/slurm.hpp"
#include "os/process.hpp"

namespace gpuvet::fleet {

// Inside an allocation, Slurm's variables would turn each job into a step of that one. This machine's
// choice of GPUs would hide the nodes' own.
bool misleads_client(std::string_view variable) {
  static const std::vector<std::string> kept{"SLURM_CONF*", "SLURM_JWT=*", "SLURM_ACCOUNT=*", "SLURM_QOS=*",
                                             "SLURM_RESERVATION=*"};
  static const std::vector<std::string> dropped{"SLURM_*",
                                                "SLURMD_*",
                                                "SRUN_*",
                                                "SINFO_*",
                                                "SCANCEL_*",
                                                "CUDA_VISIBLE_DEVICES=*",
                                                "ROCR_VISIBLE_DEVICES=*",
                                                "GPU_DEVICE_ORDINAL=*",
                                                "ZE_AFFINITY_MASK=*"};
  return any_glob_matches(dropped, variable) && !any_glob_matches(kept, variable);
}

std::string ask_slurm(const std::vector<std::string>& command) {
  constexpr Seconds patience{30};
  os::CapturedProcess client(command, misleads_client);
  const Seconds limit = monotonic_now() + patience;
  while (!client.exit()) {
    if (monotonic_now() > limit) {
      throw std::runtime_error(fmt::format("{} gave no answer in {}", command[0], format_time(patience)));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (client.exit()->status == 0) return client.output();
  if (client.exit()->status == os::Process::not_found && client.errors().empty()) {
    throw std::runtime_error(command[0] + " is not in PATH; run this where Slurm's client programs are");
  }
  throw std::runtime_error(
      fmt::format("{} failed: {}", command[0], last_lines(client.errors() + client.output())));
}

std::string last_lines(std::string_view errors) {
  auto lines = filtered(split(errors, '\n'), [](const std::string& line) { return !trim(line).empty(); });
  if (lines.size() > 3) lines.erase(lines.begin(), lines.end() - 3);
  for (std::string& line : lines) line.resize(std::min<std::size_t>(line.size(), 200));
  return printable(join(lines, "; "));
}

}  // namespace gpuvet::fleet
