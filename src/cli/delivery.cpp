#include "cli/delivery.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/console.hpp"
#include "model/verdict.hpp"
#include "supervisor/process.hpp"

namespace gpuvet::cli {
namespace {

// How long the end of a run waits for the log's disk.
constexpr Seconds log_patience{30};

bool is_same_place(const std::string& one, const Text& other) {
  std::error_code error;
  const auto resolve = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  return other && resolve(one) == resolve(*other) && !error;
}

}  // namespace

Delivery::Delivery(const Options& options, std::optional<Seconds> deadline)
    : options_(options),
      deadline_(deadline),
      format_(parse_option("--format", options.format.value_or("text"), output::format_named)) {
  for (const std::string& path : options.reports) {
    parse_option("--report", path, [&](const std::string& text) {
      if (is_same_place(text, options.log)) throw UsageError("it would replace the log");
      if (is_same_place(text, options.saved)) throw UsageError("it would replace the file that is read");
      files_.emplace_back(text);
    });
  }
  if (options.log) parse_option("--log", *options.log, [&](const std::string& path) { log_.emplace(path); });
  if (format_.render == output::render_ocp) {
    stream_.emplace([](const std::string& lines) { return write_all(STDOUT_FILENO, lines); });
  }
}

void Delivery::follow(const Event& event, const Report& so_far) {
  if (log_) log_->add(event);
  if (stream_) stream_->send(ocp_.follow(event, so_far));
}

void Delivery::record(Report& report) {
  write_report_files(files_, report);
  if (!log_) return;
  const Seconds until = std::min(monotonic_now() + log_patience, deadline_.value_or(Seconds::max()));
  if (const std::optional<std::string> failure = log_->end(report, until)) {
    log_.reset();
    note_unwritten(report, *options_.log, *failure);
    write_report_files(files_, report);
  }
}

bool Delivery::show(const Report& report) {
  if (options_.exit_style) {
    hold_signals();
    return print(output::status_line(*options_.exit_style, report));
  }
  if (!stream_) return print(format_.render(report, {.colour = wants_colour(), .verbose = options_.verbose}));
  stream_->send(ocp_.end(report));
  // A moment even when the time is up, or a reader that keeps pace would lose the verdict.
  const std::optional<std::string> failure = stream_->flush(
      deadline_ ? std::optional(std::max(*deadline_, monotonic_now() + Seconds(0.1))) : std::nullopt);
  if (failure) print_error("standard output: " + *failure);
  return !failure;
}

int Delivery::deliver(Report report) {
  record(report);
  if (!show(report)) {
    amend(report, make_finding(cause::report_not_written, "Standard output could not be written."));
    record(report);
  }
  if (options_.exit_style) return output::styled_exit_code(*options_.exit_style, report);
  if (options_.saved) report.signal.reset();  // it stopped that run, and not this process
  return exit_code(report);
}

}  // namespace gpuvet::cli
