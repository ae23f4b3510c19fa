#include "search/sample.hpp"

#include "base/seed.hpp"
#include "search/sequences.hpp"

namespace gpuvet::search {
namespace {

std::vector<Rejected> judge(const Digests& digests, const Batch& batch, const OperandTable& table,
                            std::uint64_t seed) {
  const Target& target = digests.target;
  std::vector<Rejected> all;
  for (std::size_t place = 0; place < batch.forms.size(); ++place) {
    const Form& form = *batch.forms[place];
    const std::uint32_t count = form.is_product() ? sample_size / 4 : sample_size;
    const std::uint32_t stride = target.span() / count;
    Rejected rejected{place};
    for (std::uint32_t index = 0; index < count; ++index) {
      const Item item{.stream =
                          static_cast<std::uint32_t>(index * stride + derive_seed(seed, index) % stride)};
      Sighting seen{.entry = target.first_entry(digests.window.first_step) + item.stream,
                    .position = item.stream % batch.block,
                    .where = digests.lane_of(item),
                    .actual = digests.of(item, batch.first_word(place), form.result.words()),
                    .item = item};
      const OperandTable operands = with_results_fed(
          block_of(table, seen.entry - seen.position, batch.block), batch, place,
          [&](std::uint32_t word, std::uint32_t position) {
            return digests.of({.stream = item.stream - seen.position + position}, word, 1).front();
          });
      const auto expected = expect({form, operands, seen.position, seen.position, &target.device});
      if (!accepts(form.result, expected, seen.actual)) rejected.sightings.push_back(std::move(seen));
    }
    if (!rejected.sightings.empty()) all.push_back(std::move(rejected));
  }
  return all;
}

}  // namespace

HostSample::HostSample(Launcher& launcher, const Built& kernel, const OperandTable& operands,
                       std::uint32_t steps, std::uint64_t seed)
    : built(kernel), table(operands), launcher_(launcher) {
  window_ = {.first_step = static_cast<std::uint32_t>(seed % steps), .words = built.batch.words()};
  launcher.launch(built, window_, /*all_teams=*/false);
  judging_ = std::async(std::launch::async, judge, launcher.read_digests(), std::cref(built.batch),
                        std::cref(table), seed);
}

const std::vector<Rejected>& HostSample::rejected(bool waits) {
  if (judging_.valid() && (waits || judging_.wait_for(Seconds(0)) == std::future_status::ready))
    rejected_ = judging_.get();
  return rejected_;
}

bool HostSample::all_teams_give(const Rejected& results) const {
  Window window = window_;
  window.first_word = built.batch.first_word(results.form);
  window.words = built.batch.forms.at(results.form)->result.words();
  launcher_.launch(built, window);
  const Digests digests = launcher_.read_digests();
  const auto is_repeated = [&](const Sighting& seen) {
    return digests.of(seen.item, window.first_word, window.words) == seen.actual;
  };
  return digests.dissents().empty() && std::ranges::all_of(results.sightings, is_repeated);
}

}  // namespace gpuvet::search
