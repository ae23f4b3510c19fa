#include "fleet/reports/gather.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "fleet/reports/overview_formats.hpp"
#include "fleet/reports/summary.hpp"
#include "os/files.hpp"
#include "os/parallel.hpp"
#include "os/system.hpp"
#include "serialize/saved.hpp"

namespace gpuvet::fleet {
namespace {

struct FolderSearch {
  FoundFiles found;
  std::unordered_set<std::string> visited;  // so that links make no loop

  // Hidden files are editors' and copiers' leavings, and `fleet run` sets reports aside as *.old.
  void add_folder(const std::filesystem::path& folder) {
    std::error_code error;
    if (!visited.insert(std::filesystem::weakly_canonical(folder, error).string()).second) return;
    if (std::filesystem::directory_iterator(folder, error); error) found.reports.push_back(folder.string());
    for (const std::filesystem::path& path : os::list_folder(folder)) {
      const std::string name = to_lower(path.filename().string());
      if (name.starts_with('.') || name.ends_with(".old") || std::filesystem::is_other(path, error)) continue;
      if (std::filesystem::is_directory(path, error)) {
        add_folder(path);
      } else {
        const bool may_be_run =
            any_glob_matches({"*.json", "*.gz", "*.tgz", "*.xz", "*.zst", "*.bz2", "*.zip", "*.tar"}, name) ||
            looks_like_saved_run(path.string());
        (may_be_run ? found.reports : found.others).push_back(path.string());
      }
    }
  }
};

std::vector<Entry> read_one_file(const std::string& file) {
  try {
    std::vector<Entry> entries;
    read_runs(file, [&](const Report& run, const std::string& source) {
      for (Entry& entry : summarise(run, source)) entries.push_back(std::move(entry));
    });
    return entries;
  } catch (const std::runtime_error& error) {
    return {{.state = State::unreadable,
             .file = file,
             .remarks = {{"unreadable", file + ": " + error.what(), Action::none}}}};
  }
}

}  // namespace

FoundFiles find_reports(const std::vector<std::string>& paths, const std::vector<std::string>& outputs) {
  FoundFiles all;
  std::error_code error;
  for (const std::string& path : paths) {
    FolderSearch search;
    if (std::filesystem::is_directory(path, error)) search.add_folder(path);
    if (search.found.reports.empty()) search.found.reports.push_back(path);
    all.reports.insert(all.reports.end(), search.found.reports.begin(), search.found.reports.end());
    all.others.insert(all.others.end(), search.found.others.begin(), search.found.others.end());
  }
  std::unordered_set<std::string> seen;
  std::erase_if(all.reports, [&](const std::string& file) {
    return !seen.insert(std::filesystem::absolute(file, error).lexically_normal().string()).second;
  });
  for (const std::string& output : outputs) {
    for (std::vector<std::string>* list : {&all.reports, &all.others}) {
      std::erase_if(
          *list, [&](const std::string& file) { return std::filesystem::equivalent(file, output, error); });
    }
  }
  return all;
}

void read_runs(const std::string& file, const std::function<void(const Report&, const std::string&)>& take) {
  if (std::error_code error; std::filesystem::is_directory(file, error)) {
    const std::filesystem::directory_iterator trial(file, error);
    throw FormatError(error ? error.message() : "the folder holds no .json file");
  }
  bool is_log = false;
  const Report report =
      read_saved_run(file, std::nullopt, traits_of, [&](const Report& run, std::uint64_t number) {
        is_log = true;
        take(run, fmt::format("{} (run {})", file, number));
      });
  if (!is_log) take(report, file);
}

void read_in_parallel(std::size_t count, const std::function<void(std::size_t)>& read_one) {
  os::keep_freed_memory();
  os::in_parallel(count, os::worth_a_thread, read_one);
}

std::vector<Entry> read_reports(const std::vector<std::string>& files) {
  std::vector<std::vector<Entry>> summaries(files.size());
  read_in_parallel(files.size(), [&](std::size_t index) { summaries[index] = read_one_file(files[index]); });
  std::vector<Entry> entries;
  for (std::vector<Entry>& summary : summaries) {
    for (Entry& entry : std::exchange(summary, {})) entries.push_back(std::move(entry));
  }
  return entries;
}

std::vector<Entry> read_baseline(const std::string& path) {
  try {
    if (std::error_code error; !std::filesystem::is_directory(path, error)) {
      const std::string text = read_saved_text(path);
      if (auto cards = trim(text).empty() ? std::nullopt : cards_from_json(text)) return std::move(*cards);
      return summarise(parse_saved_report(text, traits_of), path);
    }
  } catch (const FormatError& error) {
    throw UsageError(error.what());
  }
  std::vector<Entry> entries = read_reports(find_reports({path}).reports);
  for (const Entry& entry : entries) {
    if (entry.state == State::unreadable) throw UsageError(entry.remarks.front().message);
  }
  return entries;
}

}  // namespace gpuvet::fleet
