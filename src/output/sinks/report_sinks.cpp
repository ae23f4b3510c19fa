#include "output/sinks/report_sinks.hpp"

#include "os/signals.hpp"
#include "output/sinks/console.hpp"
#include "output/text/table.hpp"

namespace gpuvet::output {
namespace {

// How long the end of a run waits for the log's disk.
constexpr Seconds log_patience{30};

bool is_same_place(const std::string& one, const std::optional<std::string>& other) {
  std::error_code error;
  const auto resolve = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  return other && resolve(one) == resolve(*other) && !error;
}

}  // namespace

ReportSinks::ReportSinks(SinkOptions options, std::optional<Seconds> deadline)
    : options_(std::move(options)),
      deadline_(deadline),
      format_(&parse_option("--format", options_.format.value_or("text"), format_named)) {
  for (const std::string& path : options_.reports)
    parse_option("--report", path, [&](const std::string& text) { add_file(text); });
  if (options_.log)
    parse_option("--log", *options_.log, [&](const std::string& path) { log_.emplace(path); });
  if (options_.reproducers) {
    parse_option("--reproducer", *options_.reproducers,
                 [&](const std::string& path) { reproducers_.emplace(path); });
  }
  streams_ocp_ = format_->render == render_ocp;
  if (streams_ocp_ || deadline_) stream_.emplace(os::write_output);
}

void ReportSinks::add_file(const std::string& path) {
  if (is_same_place(path, options_.log)) throw UsageError("it would replace the log");
  if (is_same_place(path, options_.input)) throw UsageError("it would replace the file that is read");
  files_.emplace_back(path);
}

void ReportSinks::follow(const Event& event, const Report& so_far) {
  if (log_) log_->add(event);
  if (reproducers_) reproducers_->follow(event, so_far);
  if (stream_ && streams_ocp_) stream_->send(ocp_.follow(event, so_far));
}

std::optional<std::string> ReportSinks::write(const Report& report) {
  try {
    if (reproducers_) reproducers_->write();
  } catch (const std::system_error& error) {
    return announce_unwritten(options_.reproducers.value_or(""), error.what());
  }
  for (auto file = files_.begin(); file != files_.end(); ++file) {
    try {
      file->write(report);
    } catch (const std::system_error& error) {
      const std::string message = announce_unwritten(file->path(), error.what());
      files_.erase(file);
      return message;
    }
  }
  const Seconds until = std::min(monotonic_now() + log_patience, deadline_.value_or(Seconds::max()));
  if (const std::optional<std::string> failure = log_ ? log_->end(report, until) : std::nullopt) {
    log_.reset();
    return announce_unwritten(*options_.log, *failure);
  }
  if (format_ == nullptr || show(report)) return std::nullopt;
  format_ = nullptr;
  return "Standard output could not be written.";
}

std::string ReportSinks::last_text(const Report& report) {
  if (options_.exit_style) return status_line(*options_.exit_style, report);
  if (streams_ocp_) return ocp_.end(report);
  const std::string text =
      format_->render(report, {.colour = os::output_takes_colour(), .verbose = options_.verbose});
  return format_->render == render_text ? fit_to_terminal(text) : text;
}

bool ReportSinks::show(const Report& report) {
  if (options_.exit_style) os::hold_signals();
  if (!stream_) return print(last_text(report));
  stream_->send(last_text(report));
  // A moment even when the time is up, or a reader that keeps pace would lose the verdict.
  const std::optional<std::string> failure = stream_->flush(
      deadline_ ? std::optional(std::max(*deadline_, monotonic_now() + Seconds(0.1))) : std::nullopt);
  // Standard error may be the same full pipe.
  if (failure) os::write_error_without_waiting("gpuvet: standard output: " + *failure + "\n");
  return !failure;
}

}  // namespace gpuvet::output
