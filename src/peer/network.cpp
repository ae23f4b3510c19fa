#include "peer/network.hpp"

#include <fmt/format.h>

#include <future>
#include <list>

#include "analysis/causes.hpp"
#include "base/detached_thread.hpp"
#include "base/lists.hpp"
#include "device/opencl/exceptions.hpp"
#include "model/build_limit.hpp"

namespace gpuvet::peer {
namespace {

constexpr Seconds glance{0.05};

// Moves `before` to now. A gap much longer than a glance means that the process was suspended.
Seconds time_awake_since(Seconds& before) {
  const Seconds then = std::exchange(before, monotonic_now());
  return std::min(before - then, 5 * glance);
}

// Unlike that of std::async, this future does not wait for the thread when it goes.
template <class Work>
auto on_own_thread(Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  start_detached(std::move(task));
  return result;
}

// The verifying kernel must see wrong words.
void prove(Port& port, std::uint64_t size_bytes) {
  const Stretch all{0, size_bytes};
  port.fill(all, 1);
  if (port.count_wrong(all, 2) < size_bytes / 8)
    throw std::runtime_error("its kernel does not see wrong words");
}

}  // namespace

Network::Network(const std::vector<DeviceInfo>& cards, Options options)
    : cards_(transformed(cards, [](const DeviceInfo& info) { return Card{info}; })),
      options_(std::move(options)) {}

std::uint64_t Network::fitting(std::uint64_t copy_bytes) const {
  std::uint64_t size = std::min(copy_bytes, options_.most_bytes.value_or(UINT64_MAX) / 2);
  for (const Card& card : cards_)
    size = std::min({size, card.info.memory_bytes / 16, card.info.buffer_limit_bytes / 2});
  return std::max(round_down(size, mib), mib);
}

// A port whose thread has hung may still be written to, so its card gets a new one.
void Network::open_ports(const Trial& trial) {
  std::map<Card*, std::future<std::unique_ptr<Port>>> openings;
  for (Card& card : cards_) {
    if (card.port != nullptr || card.left_out) continue;
    openings[&card] = on_own_thread([open = options_.open, info = card.info, size = port_bytes_] {
      std::unique_ptr<Port> port = open(info, size);
      prove(*port, size);
      return port;
    });
  }
  // Opening may compile.
  Seconds left = build_limit(options_.hang_timeout);
  Seconds before = monotonic_now();
  for (auto& [card, opening] : openings) {
    try {
      while (opening.wait_for(glance) != std::future_status::ready) {
        if (trial.should_stop()) return;
        left -= time_awake_since(before);
        if (left < Seconds(0)) throw std::runtime_error("it did not answer");
        options_.emit(event::Working{Activity::device});
      }
      card->port = opening.get().release();
    } catch (const std::exception&) {
      card->left_out = true;
      options_.emit(event::Found{
          make_finding(cause::not_opened, fmt::format("The links of device {} were not tested: {}.",
                                                      card->info.index, opencl::describe_exception()))});
    }
  }
}

bool Network::has_pairs() const {
  return std::ranges::any_of(turns_for(cards_.size()), [&](const std::vector<Pair>& turn) {
    return std::ranges::any_of(turn, [&](const Pair& pair) {
      return !cards_[pair.first].left_out && !cards_[pair.second].left_out && !broken_.contains(pair);
    });
  });
}

bool Network::can_test(const Pair& pair) const {
  return cards_[pair.first].port != nullptr && cards_[pair.second].port != nullptr &&
         !broken_.contains(std::minmax(pair.first, pair.second));
}

Exchange::Way Network::way_for(const Trial& trial, const Pair& pair, const Stretch& source,
                               std::uint64_t target) const {
  const Card& from = cards_[pair.first];
  const Card& to = cards_[pair.second];
  return {from.port,
          to.port,
          source,
          trial.copy_bytes + target,
          {.check = trial.check, .from = from.info.index, .to = to.info.index}};
}

// A wrong copy is reported at once, since the exchange may not come to its end.
std::shared_ptr<Exchange> Network::exchange_for(std::vector<Exchange::Way> ways, std::uint64_t seed) const {
  return std::make_shared<Exchange>(
      std::move(ways), seed, [emit = options_.emit](const PeerLink& link) { emit(event::LinkTested{link}); });
}

Totals Network::test_pairs(const Trial& trial) {
  Totals totals;
  const std::vector<std::vector<Pair>> turns = turns_for(cards_.size());
  for (std::size_t turn = 0; turn < turns.size(); ++turn) {
    trial.progress(static_cast<double>(turn) / static_cast<double>(turns.size()));
    open_ports(trial);
    if (trial.should_stop()) break;
    std::vector<std::shared_ptr<Exchange>> exchanges;
    for (const auto& [one, other] : turns[turn]) {
      if (!can_test({one, other})) continue;
      const Stretch source{0, trial.copy_bytes};
      exchanges.push_back(
          exchange_for({way_for(trial, {one, other}, source, 0), way_for(trial, {other, one}, source, 0)},
                       derive_seed(trial.seed, one * cards_.size() + other)));
    }
    run(trial, exchanges, &Exchange::run_pair, totals);
  }
  return totals;
}

Totals Network::test_all_at_once(const Trial& trial) {
  open_ports(trial);
  const std::size_t others = std::min<std::size_t>(cards_.size() - 1, 7);
  const std::uint64_t share = round_down(trial.copy_bytes / others, 256);
  std::vector<Exchange::Way> ways;
  for (std::size_t distance = 1; distance <= others; ++distance) {
    for (std::size_t from = 0; from < cards_.size(); ++from) {
      const Pair pair{from, (from + distance) % cards_.size()};
      const std::uint64_t offset = (distance - 1) * share;
      if (can_test(pair)) ways.push_back(way_for(trial, pair, {offset, share}, offset));
    }
  }
  Totals totals;
  if (!ways.empty() && !trial.should_stop())
    run(trial, {exchange_for(std::move(ways), trial.seed)}, &Exchange::run_together, totals);
  return totals;
}

void Network::run(const Trial& trial, const std::vector<std::shared_ptr<Exchange>>& exchanges,
                  void (Exchange::*work)(std::uint64_t rounds), Totals& totals) {
  struct Running {
    Exchange& exchange;
    std::future<void> end;
    std::uint64_t steps = 0;
    Seconds silence{0};
  };
  const Seconds start = monotonic_now();
  std::list<Running> all;
  for (const std::shared_ptr<Exchange>& exchange : exchanges) {
    all.push_back(
        {*exchange, on_own_thread([exchange, work, rounds = trial.rounds] { ((*exchange).*work)(rounds); })});
  }
  // Returns whether it is over.
  const auto look_at = [&](Running& one, Seconds gap) {
    if (trial.should_stop()) one.exchange.stop();
    const std::uint64_t steps = one.exchange.steps();
    one.silence = std::exchange(one.steps, steps) == steps ? one.silence + gap : Seconds(0);
    const bool ended = one.end.wait_for(Seconds(0)) == std::future_status::ready;
    if (!ended && one.silence <= options_.hang_timeout) return false;
    try {
      if (ended) {
        one.end.get();
      } else {
        one.exchange.give_up(Status::hung, "made no progress for " + format_time(options_.hang_timeout));
      }
    } catch (const std::exception&) {
      one.exchange.give_up(Status::error, "ended in an error: " + opencl::describe_exception());
    }
    report(one.exchange, monotonic_now() - start, totals);
    return true;
  };
  for (Seconds before = start; !all.empty();) {
    all.front().end.wait_for(glance);
    const Seconds gap = time_awake_since(before);
    all.remove_if([&](Running& one) { return look_at(one, gap); });
    options_.emit(event::Working{Activity::device});
  }
}

void Network::report(const Exchange& exchange, Seconds time, Totals& totals) {
  std::vector<PeerLink> links = exchange.links();
  // Of the time, each of a card's links gets an equal part.
  std::map<std::uint32_t, double> sent;
  for (const PeerLink& link : links) ++sent[link.from];
  for (PeerLink& link : links) {
    link.seconds = time / sent[link.from];
    if (link.status == Status::hung || link.status == Status::error) set_aside(link);
    totals.verified_bytes += link.verified_bytes;
    if (link.status != Status::pass) totals.has_bad_link = true;
    options_.emit(event::LinkTested{link});
  }
}

// A card that hangs with everyone would take the hang timeout for each. Two hangs are enough to name it.
void Network::set_aside(const PeerLink& link) {
  const auto place_of = [&](std::uint32_t index) {
    return static_cast<std::size_t>(
        std::ranges::find(cards_, index, [](const Card& card) { return card.info.index; }) - cards_.begin());
  };
  const Pair pair = std::minmax({place_of(link.from), place_of(link.to)});
  broken_.insert(pair);
  if (link.status != Status::hung) return;
  for (Card* card : {&cards_[pair.first], &cards_[pair.second]}) {
    card->port = nullptr;
    card->left_out = ++card->hangs == 2;
    if (!card->left_out) continue;
    options_.emit(event::Note{
        fmt::format("Two copies of device {} hung, so its other links were left out.", card->info.index)});
  }
}

}  // namespace gpuvet::peer
