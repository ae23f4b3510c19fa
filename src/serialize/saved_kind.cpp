#include "serialize/saved_kind.hpp"

#include "base/text.hpp"
#include "os/files.hpp"
#include "serialize/saved.hpp"

namespace gpuvet {

SavedKind saved_kind(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return SavedKind::other;
  // Logs and summaries can be very large. Only one that a tool has rewritten needs to be read to be known.
  const std::string head = os::read_at(os::open_to_read(path, false), 0, 64 * kib);
  if (begins_like_log(head)) return SavedKind::log;
  if (any_glob_matches({"{\n  \"fleet_schema\":*", "{\n  \"history_schema\":*"}, head))
    return SavedKind::summary;
  bool has_runs = false;
  try {
    const TraitsOf no_traits = [](std::string_view /*check*/) { return CheckTraits{}; };
    read_saved_run(path, std::nullopt, no_traits, [&](const Report&, std::uint64_t) { has_runs = true; });
    return has_runs ? SavedKind::log : SavedKind::report;
  } catch (const IsSummary&) {
    return SavedKind::summary;
  } catch (const FormatError&) {
    return has_runs ? SavedKind::log : SavedKind::other;
  }
}

}  // namespace gpuvet
