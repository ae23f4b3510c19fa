// gpuvet run, burn and bench, which differ only in their plans.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/report_file.hpp"
#include "model/verdict.hpp"

namespace gpuvet::cli {
namespace {

// A file that cannot be written changes the verdict, so those written before it are written again.
void write_reports(const std::vector<ReportFile>& files, Report& report) {
  std::vector<const ReportFile*> left;
  left.reserve(files.size());
  for (const ReportFile& file : files) left.push_back(&file);
  for (auto file = left.begin(); file != left.end();) {
    try {
      (*file)->write(report);
      ++file;
    } catch (const std::system_error& error) {
      const std::string message = fmt::format("{} could not be written: {}.", (*file)->path(), error.what());
      print_error(message);
      amend(report, make_finding(cause::report_not_written, message));
      left.erase(file);
      file = left.begin();
    }
  }
}

}  // namespace

int run_command(const Options& options) {
  const RunRequest request = make_request(options);
  const output::Format& format =
      parse_option("--format", options.format.value_or("text"), output::format_named);
  std::vector<ReportFile> files;
  for (const std::string& path : options.reports) {
    files.push_back(parse_option("--report", path, [](const std::string& text) { return ReportFile(text); }));
  }

  output::Progress progress = console_progress();
  Report report = supervise(request, [&](const Event& event, const Report& so_far) {
    if (!options.quiet) progress.show(event, so_far);
  });
  write_reports(files, report);
  if (!print(format.render(report, {.colour = wants_colour(), .verbose = options.verbose}))) {
    amend(report, make_finding(cause::report_not_written, "Standard output could not be written."));
    write_reports(files, report);
  }
  return exit_code(report);
}

}  // namespace gpuvet::cli
