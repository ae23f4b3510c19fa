#include "output/sinks/earlier_failure.hpp"

#include "base/text.hpp"
#include "output/sinks/console.hpp"
#include "serialize/saved.hpp"

namespace gpuvet::output {
namespace {

using Path = std::filesystem::path;

constexpr std::size_t kept_at_each_end = 10;

std::vector<Path> files_beside(const Path& file) {
  return os::list_folder(file.has_parent_path() ? file.parent_path() : ".");
}

// A page and a text are known by the words with which every release has given that verdict.
bool tells_of_failure(const Path& file, const std::string& extension) {
  if (std::error_code error; !is_regular_file(file, error)) return false;
  try {
    const auto text = [&] { return read_saved_text(file.string()); };
    if (extension == ".html") return text().find("\n<title>FAIL") != std::string::npos;
    if (extension == ".txt") return glob_matches("gpuvet *\nFAIL: *", text());
    return extension == ".json" && report_from_json(text()).verdict == Verdict::fail;
  } catch (const FormatError&) {
    return false;
  }
}

// A watch makes copies of its own.
bool has_copy(const Path& name, const std::string& bytes) {
  return std::ranges::any_of(files_beside(name), [&](const Path& other) {
    std::error_code error;
    return other.filename().string().starts_with(name.stem().string() + "-failed-") &&
           file_size(other, error) == bytes.size() &&
           os::read_all(os::open_to_read(other, false), bytes.size()) == bytes;
  });
}

// By the time at which the file was written, or the next second that is free.
FailureFileName name_to_keep(const Path& file, const Path& name) {
  const auto written = std::chrono::file_clock::to_sys(last_write_time(file));
  for (Seconds time = written.time_since_epoch();; time += Seconds(1)) {
    FailureFileName kept(name, time, name.extension().string() + ".old");
    if (!exists(symlink_status(kept.path()))) return kept;
  }
}

}  // namespace

FailureFileName::FailureFileName(const Path& file, Seconds since_1970, std::string tail)
    : folder_(file.parent_path()),
      head_(file.stem().string() + "-failed-"),
      time_(utc_text(since_1970)),
      tail_(std::move(tail)) {
  std::erase_if(time_, [](char letter) { return letter == '-' || letter == ':'; });
}

void FailureFileName::remove_spares(std::size_t kept_first, std::size_t kept_latest) const {
  const auto others = filtered(files_beside(path()), [&](const Path& file) {
    const std::string name = file.filename().string();
    return name.size() == head_.size() + time_.size() + tail_.size() && name.starts_with(head_) &&
           name.ends_with(tail_) && name != head_ + time_ + tail_;
  });
  std::error_code ignored;
  for (std::size_t index = kept_first; index + kept_latest <= others.size(); ++index)
    std::filesystem::remove(others[index], ignored);
}

void keep_earlier_failure(const os::Descriptor& folder, const Path& file) {
  const Path name = file.extension() == ".old" ? Path(file).replace_extension() : file;
  if (!tells_of_failure(file, to_lower(name.extension().string()))) return;
  const std::string bytes = os::read_file(file.string(), saved_size_limit);
  if (has_copy(name, bytes)) return;
  const FailureFileName kept = name_to_keep(file, name);
  const unsigned mode = static_cast<unsigned>(status(file).permissions()) & 0644U;
  os::replace_file(folder, kept.path().filename().string(), bytes, mode, /*sync=*/true);
  kept.remove_spares(kept_at_each_end, kept_at_each_end);
  print_error("an earlier failure's report is kept as " + kept.path().string());
}

}  // namespace gpuvet::output
