// Which of a card's rates can be compared, and the one comparison: a run holds a card against its limit, its
// twin and its baseline by this, a fleet against its peers, and a history against its past.
#pragma once

#include "model/report.hpp"

namespace gpuvet {

// What a figure stands for. `near_link` is the host link, with the host's memory on the card's NUMA node.
// `peer` is a copy to another card over NVLink or xGMI, and `any_peer` one by whatever path.
enum class Measure { arithmetic, link, memory, near_link, heat, peer, any_peer };

// Less measures launches and clocks that are still rising.
inline constexpr Seconds least_measured{0.5};

Measure measure_of(const CheckResult& check);

// Operations or bytes a second. Nothing unless the check passed.
std::optional<double> rate_of(const CheckResult& check);

// Whether the check does the same work from start to end, on any card.
bool is_comparable(const CheckResult& check);

// The rate of such a check, on a card that no other program used.
std::optional<double> comparable_rate(const DeviceReport& device, const CheckResult& check);

// How much worse than a reference a sound card may be. A rate's is a share of the reference, so with 1 it is
// not judged.
struct Allowance {
  double memory = 1;
  double arithmetic = 1;
  double link = 1;
  double near_link = 1;
  double celsius = 1000;
  double peer = 1;
  double any_peer = 1;
};

namespace allowance {

// Sound cards reach 85% of their memory's limit and 70% of the others.
inline constexpr Allowance own_limit{.memory = 0.5, .arithmetic = 0.75, .link = 0.75, .peer = 0.6};
inline constexpr Allowance earlier_in_run{.memory = 0.5, .arithmetic = 0.5};
// Twins may share a power supply and a stream of air. Links between cards of one kind are twins too.
inline constexpr Allowance twin{.memory = 0.25, .arithmetic = 0.25, .peer = 0.25};
// A copy over PCIe can halve with its route, and is still many times slower than one over NVLink.
inline constexpr Allowance run_baseline{.memory = 0.10, .arithmetic = 0.10, .peer = 0.2, .any_peer = 0.7};
// A host link's rate can halve with where the host's memory lies.
inline constexpr Allowance peers{.memory = 0.06,
                                 .arithmetic = 0.06,
                                 .link = 0.7,
                                 .near_link = 0.25,
                                 .celsius = 15,
                                 .peer = 0.2,
                                 .any_peer = 0.7};
// Between two runs of one card, both of which have noise.
inline constexpr Allowance own_baseline{.memory = 0.07,
                                        .arithmetic = 0.07,
                                        .link = 0.7,
                                        .near_link = 0.25,
                                        .celsius = 15,
                                        .peer = 0.2,
                                        .any_peer = 0.7};
// Between pairs of a job's ranks. Within a node, or between processors, the paths differ far more.
inline constexpr Allowance other_ranks{.peer = 0.4, .any_peer = 0.7};
inline constexpr Allowance short_past{.memory = 0.10, .arithmetic = 0.10, .celsius = 10};
// Between medians of several runs. Arithmetic follows the clock, and so the temperature of the room.
inline constexpr Allowance long_past{.memory = 0.04, .arithmetic = 0.07, .celsius = 10};

}  // namespace allowance

struct Reference {
  double value = 0;
  Allowance allowance;
  double spread = 0;  // where it is the median of many cards: their standard deviation
};

// How many times its allowance a figure is worse than the reference. A wide spread widens the allowance.
double excess_of(Measure measure, double value, const Reference& reference);

}  // namespace gpuvet
