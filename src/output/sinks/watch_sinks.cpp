#include "output/sinks/watch_sinks.hpp"

#include <thread>

#include "output/sinks/console.hpp"
#include "output/watch_formats.hpp"

namespace gpuvet::output {
namespace {

constexpr std::size_t most_waiting_lines = 1024;

constexpr std::array watch_formats{FormatOf<WatchState>{"prometheus", ".prom", watch_metrics}};

}  // namespace

WatchSinks::WatchSinks(const WatchState& state, bool as_json, const std::vector<std::string>& reports,
                       const std::optional<std::string>& command)
    : state_(state), as_json_(as_json), files_(watch_formats) {
  for (const std::string& path : reports)
    parse_option("--report", path, [&](const auto&) { files_.add_file(path, {}, /*sync=*/false); });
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
  if (is_due) files_.refresh(state_);
  if (command_) command_->poll();
  for (; !lines_.empty() && os::output_room() == os::Room::free; lines_.pop_front()) {
    // A full disk is no reason to leave the cards unwatched.
    if (!os::write_output(lines_.front())) lost_lines_ = true;
  }
  return os::output_room() != os::Room::closed;
}

bool WatchSinks::finish() {
  const bool files_are_current = files_.refresh(state_);
  std::string rest;
  for (const std::string& line : lines_) rest += line;
  const bool printed = print(rest);
  if (printed && lost_lines_) announce_unwritten(standard_output, "some lines were lost");
  while (command_ && command_->poll()) std::this_thread::sleep_for(Seconds(0.01));
  return printed && !lost_lines_ && files_are_current;
}

}  // namespace gpuvet::output
