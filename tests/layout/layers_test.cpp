// Holds the folders of src/ to the table in docs/development/architecture.md, and to its rules.
#include <gmock/gmock.h>

#include <set>

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "os/files.hpp"

namespace gpuvet {
namespace {

const std::filesystem::path source_root = GPUVET_SOURCE_DIR;

using Folders = std::set<std::string>;

// From the top down.
std::vector<std::pair<std::string, Folders>> documented_layers() {
  std::vector<std::pair<std::string, Folders>> layers;
  for (const std::string& line :
       split(os::read_small_file(source_root / "docs/development/architecture.md").value(), '\n')) {
    if (!glob_matches("| `*/` |*|*|", line)) continue;
    const std::vector<std::string> cells = split(line, '|');
    Folders uses;
    for (const std::string& name : split(cells[2], ',')) uses.emplace(trim(name));
    uses.erase("");
    layers.emplace_back(cells[1].substr(2, cells[1].find('/') - 2), uses);
  }
  return layers;
}

// Of all the files in and below a folder of src/.
std::vector<std::string> lines_in(const std::string& folder) {
  std::vector<std::string> lines;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_root / "src" / folder)) {
    // A .txt file is data, even the text of a reproducer.
    if (!entry.is_regular_file() || entry.path().extension() == ".txt") continue;
    for (const std::string& line : split(os::read_small_file(entry.path()).value(), '\n'))
      lines.push_back(line);
  }
  return lines;
}

Folders included_by(const std::string& folder) {
  const std::string opening = "#include \"";
  Folders included;
  for (const std::string& line : lines_in(folder)) {
    if (line.starts_with(opening)) included.insert(split(line.substr(opening.size()), '/').front());
    if (line.starts_with("#include <CL/")) included.insert("device");
  }
  included.erase(folder);
  included.erase("gpuvet");  // the public headers
  return included;
}

TEST(Layers, EachFolderIncludesJustWhatItsRowNamesAndOnlyFromBelow) {
  Folders below;
  for (const std::filesystem::path& entry : os::list_folder(source_root / "src")) {
    if (is_directory(entry)) below.insert(entry.filename().string());
  }
  for (const auto& [folder, uses] : documented_layers()) {
    ASSERT_EQ(below.erase(folder), 1) << folder;
    EXPECT_EQ(included_by(folder), uses) << folder;
    EXPECT_THAT(uses, testing::IsSubsetOf(below)) << folder;
  }
  EXPECT_EQ(below, Folders{}) << "these have no row";
}

TEST(Layers, OnlyOsIncludesASystemHeaderOrCallsTheSystem) {
  const std::vector<std::string> libraries{"*<fmt/*", "*<rapidjson/*", "*<utf8.h>", "*<emmintrin.h>"};
  for (const auto& [folder, uses] : documented_layers()) {
    int found = 0;
    for (const std::string& line : lines_in(folder)) {
      const bool of_system = any_glob_matches(
          {"#include <*.h>", "#include <csignal>", "* ::*(*", "*(::*(*", "*\"/proc/*"}, line);
      if (!of_system || any_glob_matches(libraries, line)) continue;
      ++found;
      EXPECT_EQ(folder, "os") << line;
    }
    EXPECT_EQ(found > 0, folder == "os");
  }
}

// A string that goes on with a space is the end of a sentence.
TEST(Layers, NoDiagnosisFleetOrFormatKnowsACheckByItsName) {
  std::set<std::string> openings;
  for (const Check& check : all_checks()) openings.insert('"' + split(check.name, '.')[0] + '.');
  for (const char* folder : {"model", "analysis", "serialize", "output", "fleet", "supervisor", "engine"}) {
    for (const std::string& line : lines_in(folder)) {
      const std::string code = line.substr(0, line.find("//"));
      for (const std::string& opening : openings)
        EXPECT_FALSE(glob_matches("*" + opening + "*", code) && !glob_matches("*" + opening + " *", code))
            << folder << ": " << line;
    }
  }
}

}  // namespace
}  // namespace gpuvet
