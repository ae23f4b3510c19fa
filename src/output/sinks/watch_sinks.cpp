#include "output/sinks/watch_sinks.hpp"

#include <thread>

#include "output/sinks/console.hpp"
#include "output/watch_formats.hpp"

namespace gpuvet::output {
namespace {

constexpr std::size_t most_waiting_lines = 1024;

OutputFile open_metrics_file(const std::string& path) {
  if (!to_lower(path).ends_with(".prom"))
    throw UsageError("a watch keeps Prometheus text; name a .prom file");
  return OutputFile(path);
}

}  // namespace

WatchSinks::WatchSinks(const WatchState& state, bool as_json, const std::vector<std::string>& reports,
                       const std::optional<std::string>& command)
    : state_(state), as_json_(as_json) {
  for (const std::string& path : reports) files_.push_back(parse_option("--report", path, open_metrics_file));
  if (command && trim(*command).empty()) throw UsageError("--on-finding: the command is empty");
  if (command) command_.emplace(*command);
}

void WatchSinks::notify(const Notice& notice) {
  const Seconds now = since_1970();
  const std::string json = notice_json(notice, state_, now);
  if (command_ && notice.kind == Notice::Kind::finding) command_->add(notice, json);
  lines_.push_back(as_json_ ? json : notice_text(notice, state_, now));
  if (lines_.size() <= most_waiting_lines) return;
  lines_.pop_front();
  lost_lines_ = true;
}

bool WatchSinks::tick(bool is_due) {
  if (is_due) write_files();
  if (command_) command_->poll();
  for (; !lines_.empty() && os::output_room() == os::Room::free; lines_.pop_front()) {
    // A full disk is no reason to leave the cards unwatched.
    if (!os::write_output(lines_.front())) lost_lines_ = true;
  }
  return os::output_room() != os::Room::closed;
}

bool WatchSinks::finish() {
  write_files();
  std::string rest;
  for (const std::string& line : lines_) rest += line;
  const bool printed = print(rest);
  if (printed && lost_lines_) print_error("standard output: some lines could not be written");
  while (command_ && command_->poll()) std::this_thread::sleep_for(Seconds(0.01));
  return printed && !lost_lines_ && files_are_current_;
}

// A failure is told once, and the next interval tries again.
void WatchSinks::write_files() {
  const bool were_current = std::exchange(files_are_current_, true);
  for (const OutputFile& file : files_) {
    try {
      file.write_text(watch_metrics(state_, since_1970()), /*sync=*/false);
    } catch (const std::system_error& error) {
      if (were_current) announce_unwritten(file.path(), error.what());
      files_are_current_ = false;
    }
  }
}

}  // namespace gpuvet::output
