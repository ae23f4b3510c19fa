// The older tools whose command lines gpuvet answers to. docs/migrating.md is the manual.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuvet::compat {

// Runs the tool that the program's name, or `gpuvet compat NAME`, asks for, and returns its exit status.
// Nothing where the command line is gpuvet's own.
std::optional<int> main(const std::vector<std::string>& command_line);

class Arguments;
class Session;

// Each throws a UsageError for a bad argument.
int run_memtestcl(Arguments& arguments, Session& session);
int run_ocl_memtest(Arguments& arguments, Session& session);
int run_cuda_memtest(Arguments& arguments, Session& session);
int run_gpu_burn(Arguments& arguments, Session& session);

}  // namespace gpuvet::compat
