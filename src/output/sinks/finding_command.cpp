#include "output/sinks/finding_command.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "model/names.hpp"
#include "os/console.hpp"

namespace gpuvet::output {
namespace {

constexpr Seconds command_time_limit{60};
constexpr std::size_t most_waiting_commands = 256;

}  // namespace

void FindingCommand::add(const Notice& notice, const std::string& json) {
  const Finding& finding = notice.finding.value();
  if (runs_.size() >= most_waiting_commands)
    return complain(finding.code, "was not run, since too many wait");
  const DeviceInfo info = notice.card != nullptr ? notice.card->info() : DeviceInfo{};
  Run& run = runs_.emplace_back(Run{finding.code, {fmt::format("GPUVET_JSON={}", trim(json))}});
  const auto give = [&](const char* name, std::string_view value) {
    run.variables.push_back(fmt::format("GPUVET_{}={}", name, printable(value)));
  };
  give("CODE", finding.code);
  give("SEVERITY", name_of(finding.severity));
  give("ACTION", name_of(finding.action.value_or(Action::none)));
  give("MESSAGE", finding.message);
  give("UUID", info.uuid.value_or(""));
  give("PCI", info.pci.value_or(""));
}

bool FindingCommand::poll() {
  if (process_) {
    const std::optional<os::Process::Exit>& exit = process_->exit();
    if (!exit && monotonic_now() - began_ < command_time_limit) return true;
    if (!exit) {
      process_->kill_all();
      // It is given a moment to go, so that it leaves no entry in the table of processes.
      if (monotonic_now() - began_ < command_time_limit + Seconds(2)) return true;
    }
    if (monotonic_now() - began_ >= command_time_limit) {
      complain(runs_.front().code, "was killed after " + format_time(command_time_limit));
    } else if (exit && exit->status != 0) {
      complain(runs_.front().code, "ended with " + exit->text);
    }
    process_.reset();
    runs_.pop_front();
  }
  if (runs_.empty()) return false;
  try {
    began_ = monotonic_now();
    process_.emplace(line_, runs_.front().variables);
  } catch (const std::system_error& error) {
    complain(runs_.front().code, fmt::format("could not be started: {}", error.what()));
    runs_.pop_front();
  }
  return true;
}

void FindingCommand::complain(const std::string& code, const std::string& what) const {
  os::write_error_without_waiting(
      fmt::format("gpuvet: --on-finding {}: for {}, it {}.\n", printable(line_), code, what));
}

}  // namespace gpuvet::output
