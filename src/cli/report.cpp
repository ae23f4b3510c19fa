// gpuvet report, which gives a saved report or a log in another form.
#include <fstream>

#include "cli/commands.hpp"
#include "cli/delivery.hpp"
#include "model/saved.hpp"

namespace gpuvet::cli {
namespace {

// A log as it was written is read in pieces, since months of runs may pass any limit on a whole file.
std::optional<Report> read_log_in_pieces(const std::string& path, LogReader& reader) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  std::string block(mib, '\0');
  const auto next = [&] {
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    if (file.bad()) throw FormatError("it could not be read to its end");
    return std::string_view(block.data(), file.gcount());
  };
  std::string_view piece = next();
  if (!begins_like_log(piece)) return std::nullopt;
  for (; !piece.empty(); piece = next()) reader.read(piece);
  return reader.finish();
}

Report read_saved_run(const std::string& path, std::optional<std::uint64_t> run) {
  LogReader reader(run);
  if (std::optional<Report> report = read_log_in_pieces(path, reader)) return std::move(*report);
  const std::string text = read_saved_text(path);
  if (begins_like_log(text)) {
    reader.read(text);
    return reader.finish();
  }
  if (run.value_or(1) != 1) throw FormatError("it is a report of one run, and no log");
  return parse_saved_report(text);
}

}  // namespace

int report_command(const Options& options) {
  if (options.log) throw UsageError("--log is for a run; name the log as in gpuvet report FILE");
  std::optional<std::uint64_t> run;
  if (options.run) run = parse_option("--run", *options.run, parse_count);
  if (run == 0U) throw UsageError("--run 0: runs are numbered from 1");
  Delivery delivery(options);
  try {
    return delivery.deliver(read_saved_run(*options.saved, run));
  } catch (const FormatError& error) {
    throw UsageError(*options.saved + ": " + error.what());
  }
}

}  // namespace gpuvet::cli
