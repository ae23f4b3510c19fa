#include "output/sinks/output_file.hpp"

#include <fmt/format.h>

#include "base/quantity.hpp"
#include "os/folders.hpp"
#include "output/sinks/earlier_failure.hpp"
#include "serialize/saved.hpp"

namespace gpuvet::output {
namespace {

using Path = std::filesystem::path;

Path resolved(const Path& path) {
  std::error_code error;
  const Path whole = weakly_canonical(absolute(path, error), error);
  return whole.has_filename() ? whole : whole.parent_path();
}

// Neither need exist yet.
bool is_same_place(const Path& one, const Path& other) {
  std::error_code error;
  if (equivalent(one, other, error)) return true;
  return one.has_filename() && one.filename() == other.filename() &&
         is_same_place(one.parent_path(), other.parent_path());
}

}  // namespace

void FileUses::add_output(const std::string& option, const std::string& path) {
  // A fleet has thousands of inputs, and none can be a file that is not there.
  if (std::error_code error; std::filesystem::exists(path, error)) {
    for (const std::string& input : inputs_) {
      if (!std::filesystem::equivalent(path, input, error)) continue;
      throw UsageError(fmt::format("it is the same file as {}, which is read; name another file", input));
    }
  }
  for (const Output& output : outputs_) {
    if (!is_same_place(resolved(path), resolved(output.path))) continue;
    throw UsageError(
        fmt::format("it is the same file as {} {}; name another file", output.option, output.path));
  }
  outputs_.push_back({option, path});
}

void FileUses::check_folder(const std::string& path, std::string_view extension) const {
  const Path folder = resolved(path);
  std::vector<std::string> files = inputs_;
  for (const Output& output : outputs_) files.push_back(output.path);
  for (const std::string& file : files) {
    const Path place = resolved(file);
    bool collides = place.extension() == extension && is_same_place(place.parent_path(), folder);
    for (Path above = folder; above.has_filename(); above = above.parent_path())
      collides = collides || is_same_place(above, place);
    if (collides) throw UsageError(fmt::format("it could take the place of {}; name another folder", file));
  }
}

os::Descriptor open_for_output(const Path& path, std::optional<unsigned> create) {
  try {
    os::Descriptor folder = os::open_folder(path, create);
    os::require_writable(folder);
    return folder;
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("cannot write in {}: {}", path.string(), error.what()));
  }
}

OutputFile::OutputFile(const std::string& path, bool is_run_report)
    : folder_(open_for_output(Path(path).has_parent_path() ? Path(path).parent_path() : ".")), path_(path) {
  os::require_plain_or_absent(folder_, path_.filename().string());
  const SavedKind kind = saved_kind(path);
  if (kind == SavedKind::log)
    throw UsageError("it holds an event log, which would be lost; name another file");
  if (kind == SavedKind::report && !is_run_report)
    throw UsageError("it holds the report of a run, which would be lost; name another file");
}

void OutputFile::write_keeping_failure(std::string_view text, bool sync) {
  if (!is_written_) keep_earlier_failure(folder_, path_);
  write_text(text, sync);
  is_written_ = true;
}

}  // namespace gpuvet::output
