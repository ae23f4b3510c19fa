// Keeps the targets working between runs of scripts/fuzz.
#include <gtest/gtest.h>

#include <set>

#include "fuzz/samples.hpp"
#include "fuzz/targets.hpp"

namespace gpuvet::fuzz {
namespace {

// Rounds are fewer where the inputs are long.
void replay(const Target& target) {
  constexpr std::size_t budget_bytes = 100'000;
  std::mt19937 random(1);
  std::size_t spent_bytes = 0;
  for (std::size_t round = 0; round < target.seeds.size() || spent_bytes < budget_bytes; ++round) {
    std::string input = target.seeds[round % target.seeds.size()];
    for (int change = 0; change < 2 && round >= target.seeds.size(); ++change) {
      input = input.starts_with('{') ? mutate_json(input, random) : mutate_bytes(input, random);
    }
    ASSERT_NO_THROW(target.run(input)) << target.name << ": " << testing::PrintToString(input);
    spent_bytes += input.size() + 500;
  }
}

TEST(FuzzTargets, TheSeedsAndSomeMutationsKeepEveryProperty) {
  for (const Target& target : all_targets()) replay(target);
}

TEST(FuzzTargets, TheSeedsHaveEveryKindOfEventAndAPass) {
  std::set<std::size_t> kinds;
  for (const std::vector<Event>& events : sample_runs()) {
    for (const Event& event : events) kinds.insert(event.body.index());
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<EventBody>);
  EXPECT_EQ(sample_reports()[0].verdict, Verdict::pass);
}

}  // namespace
}  // namespace gpuvet::fuzz
