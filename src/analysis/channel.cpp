#include "analysis/channel.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

namespace gpuvet {
namespace {

// Enough to hold each of a chip's few slices, and so few that stray faults do not come to resemble
// everything.
constexpr std::size_t compared_predecessors = 8;

using Latencies = std::vector<double>;

template <class Numbers>
double rms_difference(const Numbers& one, const Numbers& other) {
  double sum = 0;
  for (std::size_t unit = 0; unit < one.size(); ++unit) {
    const double difference = static_cast<double>(one[unit]) - static_cast<double>(other[unit]);
    sum += difference * difference;
  }
  return std::sqrt(sum / static_cast<double>(one.size()));
}

// A disturbance can only add time.
Latencies quicker_of_both(const Fingerprint& fingerprint) {
  Latencies cycles(fingerprint.first.size());
  for (std::size_t unit = 0; unit < cycles.size(); ++unit)
    cycles[unit] = std::min(fingerprint.first[unit], fingerprint.second[unit]);
  return cycles;
}

// From one address to each faulty one.
using Distances = std::vector<double>;

std::vector<Distances> distances_to_faulty(const Fingerprints& addresses, const Fingerprints& faulty) {
  const std::vector<Latencies> targets = transformed(faulty, quicker_of_both);
  return transformed(addresses, [&](const Fingerprint& address) {
    const Latencies own = quicker_of_both(address);
    return transformed(targets, [&](const Latencies& target) { return rms_difference(own, target); });
  });
}

double nearest_before(const Distances& distances, std::size_t place) {
  double nearest = std::numeric_limits<double>::infinity();
  for (std::size_t before = place - std::min(place, compared_predecessors); before < place; ++before)
    nearest = std::min(nearest, distances[before]);
  return nearest;
}

// That at least `hits` of `tries` succeed, where each does so by the chance `each`.
double binomial_tail(std::size_t hits, std::size_t tries, double each) {
  if (each >= 1) return 1;
  double sum = 0;
  double log_ways = 0;
  for (std::size_t misses = 0; misses <= tries - hits; ++misses) {
    const auto missed = static_cast<double>(misses);
    const auto hit = static_cast<double>(tries - misses);
    sum += std::exp(log_ways + hit * std::log(each) + missed * std::log1p(-each));
    log_ways += std::log(hit / (missed + 1));
  }
  return std::min(sum, 1.0);
}

}  // namespace

// Where faults lie at random, each address is just one more random one to those before it. So the counts are
// then independent and even, whatever the card's layout, and their chance can be stated. Differences within
// the noise count as none, which can only raise that chance.
ChannelEvidence compare_fingerprints(const Fingerprints& faulty, const Fingerprints& random) {
  const double noise = median_of(
      transformed(random, [](const Fingerprint& one) { return rms_difference(one.first, one.second); }));
  const std::vector<Distances> of_faulty = distances_to_faulty(faulty, faulty);
  const std::vector<Distances> of_random = distances_to_faulty(random, faulty);
  ChannelEvidence evidence{.random_addresses = static_cast<std::uint32_t>(random.size()),
                           .noise_cycles = noise};
  std::vector<double> lookalikes;
  for (std::size_t place = 0; place < faulty.size(); ++place) {
    lookalikes.push_back(static_cast<double>(
        std::ranges::count_if(of_random, [&](const Distances& one) { return one[place] <= noise; })));
    if (place == 0) continue;
    const double reach = std::max(nearest_before(of_faulty[place], place), noise);
    evidence.as_alike.push_back(static_cast<std::uint32_t>(std::ranges::count_if(
        of_random, [&](const Distances& one) { return nearest_before(one, place) <= reach; })));
  }
  evidence.lookalikes = static_cast<std::uint32_t>(median_of(lookalikes));
  return evidence;
}

std::optional<ChannelJudgement> judge_channel(const ChannelEvidence& evidence, const Health& health) {
  if (health.shared == true || health.properties.is_partition == true) return std::nullopt;
  if (evidence.faulty_addresses() < fewest_faulty_addresses) return std::nullopt;
  std::vector<double> shares = transformed(evidence.as_alike, [&](std::uint32_t count) {
    return std::min(1.0, (count + 1.0) / (evidence.random_addresses + 1.0));
  });
  std::ranges::sort(shares);
  // The other quarter leaves room for stray faults, and for the first address of each further slice.
  const std::size_t most = divide_up(3 * shares.size(), 4);
  const double share = shares[most - 1];
  const double chance = binomial_tail(most, shares.size(), share);

  constexpr double largest_part = 0.25;  // one chip of four
  constexpr double most_chance = 1e-4;
  if (share <= largest_part && chance <= most_chance)
    return ChannelJudgement{ChannelExtent::one_part, share, chance};

  // Faults at random give 0.75 and a median of 0.5. Those in half of the memory system give half of that, and
  // blurred fingerprints make any faults look spread.
  const bool is_even = share >= 0.6 && median_of(shares) >= 0.35;
  const bool is_sharp = evidence.lookalikes < evidence.random_addresses / 8;
  constexpr std::size_t fewest_spread_addresses = 32;
  if (is_even && is_sharp && evidence.faulty_addresses() >= fewest_spread_addresses)
    return ChannelJudgement{ChannelExtent::spread, share, chance};
  return std::nullopt;
}

std::string describe_share(const ChannelJudgement& judgement) {
  return fmt::format("about {:.0f}%", std::clamp(100 * judgement.share, 1.0, 100.0));
}

}  // namespace gpuvet
