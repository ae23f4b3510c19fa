// Each command returns the exit status, and throws a UsageError before it has run anything.
#pragma once

#include "cli/options.hpp"
#include "model/exit_status.hpp"
#include "supervisor/supervisor.hpp"

namespace gpuvet::cli {

int run_command(const Options& options);
int watch_command(const Options& options);
int report_command(const Options& options);
// For gpuvet.torch, with the options of `report`, whose FILE holds the evidence of the ranks.
int judge_torch_command(const Options& options);
int devices_command(const Options& options);
int checks_command(const Options& options);
int doctor_command(const Options& options);

// Throws a UsageError for any bad option of a run, whichever command it stands before.
RunRequest make_request(const Options& options);

// The choices that `gpuvet burn` stands for, and the names that its --load or --range takes.
Choices burn_choices(const Options& options);
const std::vector<std::string>& burn_values(const std::string& parameter);

// The files that no output may replace.
std::vector<std::string> files_read(const Options& options);

int exit_status_for(const Report& report, const Options& options);

// For commands that print only text or JSON.
bool wants_json(const Options& options);

// A signal came while workers were being asked, before any run.
struct Interrupted {
  int signal = 0;
};

// Has workers answer a question such as take_inventory. Throws Interrupted.
template <class Question>
auto ask_workers(const RunRequest& request, Question question) {
  StopController stop_controller(request.began, std::nullopt);
  auto answer = question(stop_controller, request.plan.hang_timeout);
  if (stop_controller.signal()) throw Interrupted{*stop_controller.signal()};
  return answer;
}

// `words` follow the program's name, and the last is the one that is being typed. The first line of the
// answer is the kind of word that fits there, and each other is a choice.
std::string completions(std::span<const std::string> words);

// The whole program.
int main(const std::vector<std::string>& command_line);

}  // namespace gpuvet::cli
