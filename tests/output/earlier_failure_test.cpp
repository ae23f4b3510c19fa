#include "output/sinks/earlier_failure.hpp"

#include <gmock/gmock.h>

#include "output/sinks/sinks.hpp"
#include "support/program.hpp"
#include "support/scratch.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using Texts = std::vector<std::string>;

struct EarlierFailure : testing::Test {
  Scratch folder;

  // As one command would, which may write its report several times.
  void write(const std::string& name, const std::vector<Report>& reports) const {
    output::Sinks<Report> sinks(output::all_formats());
    sinks.add_file(folder / name, {});
    for (const Report& report : reports) ASSERT_TRUE(sinks.refresh(report));
  }

  // The texts of the files that were set aside, from the oldest.
  [[nodiscard]] Texts kept() const {
    Texts texts;
    for (const std::filesystem::path& file : os::list_folder(folder.path())) {
      if (file.extension() == ".old") texts.push_back(folder.read(file.filename().string()));
    }
    return texts;
  }

  static Report run_with(Verdict verdict, int number = 0) {
    return {.verdict = verdict, .host = {.name = fmt::format("FAIL: host {}", number)}};
  }
};

TEST_F(EarlierFailure, IsKeptInEachFormatThatPeopleReadAndNoOtherReportIs) {
  Texts failures;
  for (const char* name : {"r.HTML", "r.json", "r.txt"}) {
    write(name, {run_with(Verdict::inconclusive)});
    write(name, {run_with(Verdict::pass)});
    write(name, {run_with(Verdict::fail, 1), run_with(Verdict::fail, 2)});
    failures.push_back(folder.read(name));
    write(name, {run_with(Verdict::pass)});
    EXPECT_NE(folder.read(name), failures.back());
  }
  EXPECT_THAT(kept(), testing::UnorderedElementsAreArray(failures));
}

TEST_F(EarlierFailure, OfManyTheFirstTenAndTheLatestTenAreKept) {
  Texts failures;
  for (int number = 0; number < 25; ++number) {
    write("r.json", {run_with(Verdict::fail, number)});
    last_write_time(folder.path() / "r.json", last_write_time(folder.path()) + std::chrono::hours(number));
    if (number < 10 || number >= 15) failures.push_back(folder.read("r.json"));
  }
  write("r.json", {run_with(Verdict::pass)});
  EXPECT_EQ(kept(), failures);
}

TEST_F(EarlierFailure, TwoOfTheSameSecondAreBothKept) {
  const auto time = last_write_time(folder.path());
  for (const int number : {1, 2, 3}) {
    write("r.json", {run_with(Verdict::fail, number)});
    last_write_time(folder.path() / "r.json", time);
  }
  EXPECT_THAT(kept(), ElementsAre(testing::HasSubstr("host 1"), testing::HasSubstr("host 2")));
}

TEST_F(EarlierFailure, OneOfWhichAWatchMadeACopyIsNotKeptTwice) {
  write("w.json", {run_with(Verdict::fail)});
  folder.write("w-failed-20250131T140000Z-00000000.json", folder.read("w.json"));
  write("w.json", {run_with(Verdict::pass)});
  EXPECT_THAT(kept(), ElementsAre());
}

TEST_F(EarlierFailure, OneThatOnlyItsOwnerMayReadStaysSo) {
  using std::filesystem::perms;
  write("r.json", {run_with(Verdict::fail)});
  permissions(folder.path() / "r.json", perms::owner_read | perms::owner_write);
  write("r.json", {run_with(Verdict::pass)});
  EXPECT_EQ(status(os::list_folder(folder.path()).front()).permissions(),
            perms::owner_read | perms::owner_write);
}

TEST_F(EarlierFailure, IsKeptFromAnOverviewWhichItselfIsNot) {
  write("run.json", {run_with(Verdict::fail)});
  write("r.txt", {run_with(Verdict::fail)});
  const std::string failure = folder.read("r.txt");
  for (int time = 0; time < 2; ++time)
    run_gpuvet(fmt::format("fleet merge {0}/run.json --report {0}/r.txt --report {0}/r.html",
                           folder.path().string()));
  EXPECT_THAT(folder.read("r.txt"), testing::StartsWith("STATE"));
  EXPECT_THAT(kept(), ElementsAre(failure));
}

}  // namespace
}  // namespace gpuvet::test
