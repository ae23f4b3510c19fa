#include "model/files.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>

#include "support/scratch.hpp"

namespace gpuvet::test {
namespace {

void replace_in(const Scratch& scratch, const std::string& name, std::string_view text) {
  const Descriptor folder(::open(scratch.path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  replace_file(folder, name, text, 0600, true);
}

TEST(Files, AReaderOfAReplacedFileKeepsTheWholeOldText) {
  const Scratch scratch;
  scratch.write("report", "old text");
  const Descriptor reader(::open((scratch / "report").c_str(), O_RDONLY | O_CLOEXEC));
  replace_in(scratch, "report", "new");
  EXPECT_EQ(read_all(reader.get(), 100), "old text");
  EXPECT_EQ(scratch.read("report"), "new");
  EXPECT_EQ(list_folder(scratch.path()).size(), 1U);
}

TEST(Files, AFailedReplacementLeavesNoDraft) {
  const Scratch scratch;
  scratch.write("report/inside", "kept");
  EXPECT_THROW(replace_in(scratch, "report", "new"), std::system_error);
  EXPECT_EQ(list_folder(scratch.path()).size(), 1U);
}

TEST(Files, AMissingOrOversizedFileReadsAsNothing) {
  const Scratch scratch;
  scratch.write("large", std::string(2'000'000, 'x'));
  EXPECT_FALSE(read_small_file(scratch / "large"));
  EXPECT_FALSE(read_small_file(scratch / "missing"));
}

}  // namespace
}  // namespace gpuvet::test
