// Each command returns the exit status, and throws a UsageError before it has run anything.
#pragma once

#include "cli/options.hpp"
#include "model/exit_status.hpp"
#include "supervisor/supervisor.hpp"

namespace gpuvet::cli {

int run_command(const Options& options);
int watch_command(const Options& options);
int report_command(const Options& options);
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

// The whole program.
int main(const std::vector<std::string>& command_line);

}  // namespace gpuvet::cli
