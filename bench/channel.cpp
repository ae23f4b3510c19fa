// Plants wrong words on an NVIDIA card, and counts where the production sweep, sample, fingerprints and
// judgement place them. --record FILE writes a small set of fingerprints for the tests instead.
#include <bit>
#include <cmath>
#include <fstream>

#include "checks/catalog.hpp"
#include "contention.hpp"
#include "harness.hpp"
#include "harness/memory.hpp"
#include "memory/fingerprint.hpp"

namespace gpuvet::bench {
namespace {

using RegionOffsets = std::vector<std::uint64_t>;

class ChannelTrials {
 public:
  explicit ChannelTrials(opencl::Device& device)
      : device_(device),
        device_context_(device, {.percent_of_free = 50}, [](const EventBody&) {}),
        context_(device_context_, {.check = check_named(step_.check),
                                   .step = step_,
                                   .plan = plan_,
                                   .should_stop = [] { return false; }}),
        region_(device_context_.region()) {}

  RegionOffsets contending(Hammering hammering, std::size_t words) {
    return ContentionFinder(device_, region_.spans(), hammering).find(words, rng_);
  }

  RegionOffsets at_random(std::size_t words) {
    RegionOffsets offsets(words);
    for (std::uint64_t& offset : offsets) offset = round_down(rng_.below(region_.size_bytes()), 4);
    return offsets;
  }

  // A short stride gets more words, so that it too crosses enough blocks to be judged.
  RegionOffsets at_stride(std::uint64_t stride_bytes, std::size_t places) {
    const std::uint64_t wanted = std::min<std::uint64_t>(places * divide_up(mib, stride_bytes), 4096);
    const std::uint64_t words = std::min(wanted, region_.size_bytes() / stride_bytes);
    const std::uint64_t first = round_down(rng_.below(region_.size_bytes() - (words - 1) * stride_bytes), 4);
    RegionOffsets offsets;
    for (std::uint64_t word = 0; word < words; ++word) offsets.push_back(first + word * stride_bytes);
    return offsets;
  }

  // From 4 KiB to 256 MiB. Of the others, half are small multiples of a power of two.
  std::uint64_t draw_stride(bool is_power_of_two) {
    const std::uint64_t largest = std::bit_floor(region_.size_bytes() / 32);  // leaves room for eight words
    const std::uint64_t power = std::min(4 * kib << rng_.below(17), largest);
    if (is_power_of_two) return power;
    return rng_.below(2) == 0 ? power / 2 * (3 + 2 * rng_.below(3)) : power + 4 * rng_.below(power / 4);
  }

  // Without offsets, every word is wrong.
  std::optional<ChannelJudgement> judge(const RegionOffsets& offsets) {
    const memory::Pattern pattern = memory::Pattern::random(rng_.next());
    memory::Memory memory = context_.memory();
    memory.run({{.write = offsets.empty() ? ~pattern : pattern}});
    for (const std::uint64_t offset : offsets) {
      const memory::Span word = clip(region_.spans(), offset, offset + 4).at(0);
      const cl_uint wrong = pattern.word(offset / 4) ^ 0x100;
      device_.write(word.buffer, word.offset, sizeof wrong, &wrong);
    }
    region_.faults() = {};
    memory.run({{.expect = pattern}});
    const Seconds start = monotonic_now();
    const ChannelEvidence evidence = memory::fingerprint_faults(
        device_, device_context_.tracker(), region_.spans(), region_.faults().offsets(), rng_.next());
    longest_ = std::max(longest_, monotonic_now() - start);
    return judge_channel(evidence, {});
  }

  // Every eleventh unit keeps the file small.
  void record(std::ostream& file, std::string_view kind, const RegionOffsets& offsets) {
    for (const Fingerprint& one :
         memory::take_fingerprints(device_, device_context_.tracker(), region_.spans(), offsets)) {
      file << kind;
      for (std::size_t unit = 0; unit < one.first.size(); unit += 11)
        file << ' ' << one.first[unit] << ' ' << one.second[unit];
      file << '\n';
    }
  }

  // With the kernel's build, the first time.
  [[nodiscard]] Seconds longest() const { return longest_; }

 private:
  opencl::Device& device_;
  Step step_{.check = "memory.march"};
  Plan plan_;
  DeviceContext device_context_;
  CheckContext context_;
  memory::Region& region_;
  Rng rng_{1};
  Seconds longest_{0};
};

// The trials have 8 to 200 words, in even ratios. Returns how many were called one part.
int count_one_part(ChannelTrials& trials, const std::string& name, int count,
                   const std::function<RegionOffsets(std::size_t words)>& choose) {
  std::map<ChannelExtent, std::vector<double>> shares;
  for (int trial = 0; trial < count; ++trial) {
    const auto words = static_cast<std::size_t>(std::lround(8 * std::pow(25, trial / (count - 1.0))));
    if (const std::optional<ChannelJudgement> judgement = trials.judge(choose(words)))
      shares[judgement->extent].push_back(judgement->share);
  }
  const std::vector<double>& parts = shares[ChannelExtent::one_part];
  print_figure(name + ".trials", count);
  print_figure(name + ".one_part", static_cast<double>(parts.size()));
  print_figure(name + ".spread", static_cast<double>(shares[ChannelExtent::spread].size()));
  if (!parts.empty()) print_figure(name + ".median_share", median_of(parts));
  return static_cast<int>(parts.size());
}

void run_channel_trials(ChannelTrials& trials) {
  const int light = count_one_part(trials, "light_contention", 40, [&](std::size_t words) {
    return trials.contending(light_hammering, words);
  });
  const int heavy = count_one_part(trials, "heavy_contention", 40, [&](std::size_t words) {
    return trials.contending(heavy_hammering, words);
  });
  int false_calls =
      count_one_part(trials, "random", 100, [&](std::size_t words) { return trials.at_random(words); });
  for (const bool is_power_of_two : {true, false}) {
    false_calls += count_one_part(
        trials, is_power_of_two ? "power_of_two_stride" : "other_stride", 50,
        [&](std::size_t words) { return trials.at_stride(trials.draw_stride(is_power_of_two), words); });
  }
  false_calls += count_one_part(trials, "every_word", 4, [](std::size_t) { return RegionOffsets{}; });
  print_figure("longest_seconds", trials.longest().count());
  if (std::min(light, heavy) < 38 || false_calls > 0 || trials.longest() > Seconds(1))
    throw std::runtime_error("a target was missed");
}

void record_fingerprints(ChannelTrials& trials, const char* path) {
  std::ofstream file(path);
  trials.record(file, "random", trials.at_random(320));
  trials.record(file, "light", trials.contending(light_hammering, 24));
  trials.record(file, "heavy", trials.contending(heavy_hammering, 24));
  trials.record(file, "stride", trials.at_stride(2 * mib, 48));
  if (!file.flush()) throw std::runtime_error(fmt::format("{} could not be written", path));
}

}  // namespace
}  // namespace gpuvet::bench

int main(int count, char** arguments) {
  using namespace gpuvet::bench;
  return guarded([&] {
    gpuvet::opencl::Device device = open_nvidia_card();
    ChannelTrials trials(device);
    if (count == 3 && std::string_view(arguments[1]) == "--record")
      return record_fingerprints(trials, arguments[2]);
    run_channel_trials(trials);
  });
}
