// Holds the folders of src/ to the table in docs/architecture.md.
#include <gmock/gmock.h>

#include <set>

#include "model/files.hpp"
#include "model/text.hpp"

namespace gpuvet {
namespace {

const std::filesystem::path source_root = GPUVET_SOURCE_DIR;

using Folders = std::set<std::string>;

// From the top down.
std::vector<std::pair<std::string, Folders>> documented_layers() {
  std::vector<std::pair<std::string, Folders>> layers;
  for (const std::string& line : split(read_small_file(source_root / "docs/architecture.md").value(), '\n')) {
    if (!glob_matches("| `*/` |*|*|", line)) continue;
    const std::vector<std::string> cells = split(line, '|');
    Folders uses;
    for (const std::string& name : split(cells[2], ',')) uses.emplace(trim(name));
    uses.erase("");
    layers.emplace_back(cells[1].substr(2, cells[1].find('/') - 2), uses);
  }
  return layers;
}

Folders included_by(const std::string& folder) {
  const std::string opening = "#include \"";
  Folders included;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_root / "src" / folder)) {
    if (!entry.is_regular_file()) continue;
    for (const std::string& line : split(read_small_file(entry.path()).value(), '\n')) {
      if (line.starts_with(opening)) included.insert(split(line.substr(opening.size()), '/').front());
      if (line.starts_with("#include <CL/")) included.insert("opencl");
    }
  }
  included.erase(folder);
  included.erase("gpuvet");  // the public headers
  return included;
}

TEST(Layers, EachFolderIncludesJustWhatItsRowNamesAndOnlyFromBelow) {
  Folders below;
  for (const std::filesystem::path& entry : list_folder(source_root / "src")) {
    if (is_directory(entry)) below.insert(entry.filename().string());
  }
  for (const auto& [folder, uses] : documented_layers()) {
    ASSERT_EQ(below.erase(folder), 1) << folder;
    EXPECT_EQ(included_by(folder), uses) << folder;
    EXPECT_THAT(uses, testing::IsSubsetOf(below)) << folder;
  }
  EXPECT_EQ(below, Folders{}) << "these have no row";
}

}  // namespace
}  // namespace gpuvet
