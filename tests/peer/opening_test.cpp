// What the test of links does with a card that is slow to open, or does not open.
#include <gmock/gmock.h>

#include <future>

#include "peer/network.hpp"

namespace gpuvet::test {
namespace {

// Returns the codes of the findings. The trial is stopped after that many signs of life.
std::vector<std::string> codes_of_opening(const peer::OpenPort& open, int signs) {
  std::vector<std::string> codes;
  const Emit emit = [&](const EventBody& body) {
    if (const auto* found = std::get_if<event::Found>(&body)) codes.push_back(found->finding.code);
    if (std::holds_alternative<event::Working>(body)) --signs;
  };
  peer::Network network({{.index = 0}, {.index = 1}}, {open, std::nullopt, Seconds(0.001), emit});
  network.test_pairs({.should_stop = [&] { return signs <= 0; }});
  return codes;
}

TEST(OpeningLinks, ACompilerMayTakeManyHangTimeouts) {
  std::promise<void> release;
  const auto compiles = [end = release.get_future().share()](const DeviceInfo&,
                                                             std::uint64_t) -> std::unique_ptr<peer::Port> {
    end.wait();
    throw std::runtime_error("the test is over");
  };
  EXPECT_THAT(codes_of_opening(compiles, 4), testing::IsEmpty());
  release.set_value();
}

TEST(OpeningLinks, ACardThatDoesNotOpenIsNamed) {
  const auto refuses = [](const DeviceInfo&, std::uint64_t) -> std::unique_ptr<peer::Port> {
    throw std::runtime_error("refused");
  };
  EXPECT_THAT(codes_of_opening(refuses, 10'000),
              testing::ElementsAre("device-not-opened", "device-not-opened"));
}

}  // namespace
}  // namespace gpuvet::test
