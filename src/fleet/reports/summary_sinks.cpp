#include "fleet/reports/summary_sinks.hpp"

#include "fleet/reports/gather.hpp"
#include "output/sinks/console.hpp"
#include "output/text/table.hpp"

namespace gpuvet::fleet {

SummarySinks::SummarySinks(const std::vector<std::string>& formats, const std::optional<std::string>& format,
                           const std::vector<std::string>& reports)
    : format_(to_lower(format.value_or("text"))) {
  if (!any_glob_matches(formats, format_))
    throw UsageError("--format " + format.value_or("") + ": unknown format; use one of " +
                     join(formats, ", "));
  const std::vector<std::string> extensions =
      transformed(formats, [](const std::string& name) { return name == "text" ? ".txt" : "." + name; });
  const auto open = [&](const std::string& path) {
    const auto found =
        std::ranges::find(extensions, to_lower(std::filesystem::path(path).extension().string()));
    if (found == extensions.end())
      throw UsageError("the extension names the format; use one of " + join(extensions, ", "));
    files_.emplace_back(formats.at(found - extensions.begin()), output::OutputFile(path));
    if (read_reports({path}).front().state != State::unreadable)
      throw UsageError("it holds the report of a run, which would be lost; name another file");
  };
  for (const std::string& path : reports) parse_option("--report", path, open);
}

bool SummarySinks::write(const std::function<std::string(const std::string&)>& render) const {
  bool written = true;
  for (const auto& [format, file] : files_) {
    try {
      file.write_text(render(format));
    } catch (const std::system_error& error) {
      output::announce_unwritten(file.path(), error.what());
      written = false;
    }
  }
  const std::string text = render(format_);
  return output::print(format_ == "text" ? output::fit_to_terminal(text) : text) && written;
}

}  // namespace gpuvet::fleet
