#include "output/sinks/sinks.hpp"

#include <gmock/gmock.h>

#include "support/scratch.hpp"

namespace gpuvet::test {
namespace {

struct Memo {
  int failures = 0;
};

std::string render_memo(const Memo& memo, const output::Style& /*style*/) {
  return std::to_string(memo.failures);
}
std::string run_out_of_memory(const Memo& /*memo*/, const output::Style& /*style*/) {
  throw std::bad_alloc();
}

constexpr std::array memo_formats{output::FormatOf<Memo>{"text", ".txt", render_memo},
                                  output::FormatOf<Memo>{"huge", ".huge", run_out_of_memory}};

TEST(Sinks, OneThatFailsLosesNoOtherAndAllTheOthersKnowOfIt) {
  const Scratch folder;
  std::filesystem::create_directory(folder / "gone");
  output::Sinks<Memo> sinks(memo_formats);
  for (const char* name : {"first.txt", "gone/a.txt", "a.huge", "last.txt"})
    sinks.add_file(folder / name, {});
  std::filesystem::remove(folder / "gone");
  Memo memo;
  sinks.deliver(memo, [&](const std::string& /*sentence*/) { ++memo.failures; });
  EXPECT_EQ(folder.read("first.txt"), "2");
  EXPECT_EQ(folder.read("last.txt"), "2");
}

TEST(Sinks, ADocumentThatIsKeptCurrentTriesAFailedOneAgain) {
  output::Sinks<Memo> sinks(memo_formats);
  int tries = 0;
  sinks.add("a disk", [&](const Memo& /*memo*/) {
    if (++tries == 1) throw std::runtime_error("it is full");
  });
  EXPECT_FALSE(sinks.refresh({}));
  EXPECT_TRUE(sinks.refresh({}));
}

}  // namespace
}  // namespace gpuvet::test
