#include <gmock/gmock.h>

#include <set>

#include "base/text.hpp"
#include "os/files.hpp"

namespace gpuvet {
namespace {

// "code severity action" for each Cause that the table defines. Some differ only in their next steps.
std::set<std::string> defined_causes() {
  const std::string header = os::read_small_file(GPUVET_SOURCE_DIR "/src/analysis/causes.hpp").value();
  const auto between = [&](std::size_t from, std::string_view opening, char closing) {
    const std::size_t start = header.find(opening, from) + opening.size();
    return header.substr(start, header.find(closing, start) - start);
  };
  std::set<std::string> causes;
  for (std::size_t at = 0; (at = header.find("constexpr Cause ", at)) != std::string::npos; ++at) {
    causes.insert(between(at, "\"", '"') + " " + between(at, "Severity::", ',') + " " +
                  join(split(between(at, "Action::", ','), '_'), "-"));
  }
  return causes;
}

TEST(Findings, TheManualListsEveryCodeWithItsSeverityAndAction) {
  std::vector<std::string> listed;
  for (const std::string& line :
       split(os::read_small_file(GPUVET_SOURCE_DIR "/docs/reference/findings.md").value(), '\n')) {
    if (!line.starts_with("| `")) continue;
    listed.push_back(split(line, '`').at(1) + " " + std::string(trim(split(line, '|').at(2))) + " " +
                     std::string(trim(split(line, '|').at(3))));
  }
  EXPECT_THAT(listed, testing::Contains("wrong-data fail replace"));
  EXPECT_THAT(listed, testing::UnorderedElementsAreArray(defined_causes()));
}

}  // namespace
}  // namespace gpuvet
