#include "supervisor/peer_worker.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "device/cuda/cuda_driver.hpp"
#include "os/worker_process.hpp"
#include "peer/network.hpp"
#include "sensors/sensors.hpp"
#include "supervisor/driver_loading.hpp"

namespace gpuvet {
namespace {

using OpenPort = decltype(peer::Network::Options::open);

OpenPort load_for_links(const Job& job, const Emit& emit) {
  if (maker_of(job.peers.front()) == Maker::nvidia) {
    try {
      const opencl::CudaDriver cuda;
      return peer::open_cuda_port;
    } catch (const opencl::CudaError& error) {
      emit(event::Note{
          fmt::format("The copies between cards did not take the path that jobs take: {}.", error.what())});
    }
  }
  return [devices = opencl::list_devices(load_driver(job.library))](const DeviceInfo& card,
                                                                    std::uint64_t size_bytes) {
    return peer::open_opencl_port(find_among(devices, card), size_bytes);
  };
}

std::vector<DeviceInfo> await_cards(const Job& job, const Emit& emit) {
  do {
    emit(event::Working{Activity::host});
  } while (!os::SupervisorLink::await_stop(Seconds(10)));
  emit(event::Working{Activity::device});
  const std::vector<std::string> named = split(os::SupervisorLink::take_line().value_or(""), ',');
  std::vector<DeviceInfo> cards = job.peers;
  std::erase_if(cards, [&](const DeviceInfo& card) {
    return std::ranges::count(named, std::to_string(card.index)) == 0;
  });
  return cards;
}

// The parameter, or less where a card or --memory has no room for two of it.
std::uint64_t copy_bytes_for(const Job& job, const Settings& parameters) {
  std::uint64_t size = std::get<std::uint64_t>(parameters.at("mib")) * mib;
  for (const DeviceInfo& card : job.peers) {
    size = std::min({size, card.memory_bytes / 16, card.buffer_limit_bytes / 2,
                     job.plan.memory.bytes.value_or(UINT64_MAX) / 2});
  }
  return std::max(round_down(size, mib), mib);
}

// A sensor that blocks costs only its reading.
void read_ports(const std::vector<DeviceInfo>& cards, const Emit& emit) {
  std::map<std::uint32_t, std::future<std::optional<Ports>>> readings;
  for (const DeviceInfo& card : cards) {
    readings[card.index] = peer::on_own_thread([card] {
      const std::unique_ptr<sensors::Card> source = sensors::open_source(card);
      return source ? source->ports() : std::nullopt;
    });
  }
  const auto end = std::chrono::steady_clock::now() + Seconds(5);
  emit(event::Working{Activity::host});
  for (auto& [card, reading] : readings) {
    if (reading.wait_until(end) != std::future_status::ready) continue;
    if (const std::optional<Ports> ports = reading.get()) emit(event::PortsRead{card, *ports});
  }
  emit(event::Working{Activity::device});
}

void run_peer_steps(const Job& job, const std::vector<DeviceInfo>& cards, const OpenPort& open,
                    const Emit& emit) {
  const Plan& plan = job.plan;
  const auto parameters_of = [&](const Step& step) {
    return check_named(step.check).resolve(step.settings, plan.level);
  };
  std::uint64_t largest = 0;
  for (const Step& step : plan.peer_steps)
    largest = std::max(largest, copy_bytes_for(job, parameters_of(step)));
  static auto* network = new peer::Network(
      cards, {open, 2 * largest, plan.hang_timeout, emit, os::SupervisorLink::stop_requested});
  for (std::uint64_t pass = 0; plan.wants_pass(pass, monotonic_now() - job.began); ++pass) {
    for (const Step& step : plan.peer_steps) {
      if (os::SupervisorLink::stop_requested() || !network->has_pairs()) return;
      const Settings parameters = parameters_of(step);
      (network->*check_named(step.check).run_on_peers)(
          {step.check, std::get<std::uint64_t>(parameters.at("rounds")), copy_bytes_for(job, parameters),
           derive_seed(derive_seed(plan.seed, step.check), pass)});
    }
  }
}

}  // namespace

void test_links(const Job& job, const Emit& emit) {
  const OpenPort open = load_for_links(job, emit);
  const std::vector<DeviceInfo> cards = await_cards(job, emit);
  if (cards.size() >= 2) {
    read_ports(cards, emit);
    run_peer_steps(job, cards, open, emit);
    read_ports(cards, emit);
  }
  emit(event::DeviceFinished{});
  os::exit_now(0);
}

}  // namespace gpuvet
