#include "supervisor/peer_supervisor.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "base/text.hpp"

namespace gpuvet {
namespace {

// One that hung, overheated or did not open is left in peace.
bool is_fit_for_copies(const DeviceReport& card) {
  const auto ends_test = [](const Finding& finding) {
    return std::ranges::any_of(
        std::array{cause::hang, cause::device_lost, cause::not_opened, cause::worker_left, cause::too_hot},
        [&](const Cause& why) { return finding.code == why.code; });
  };
  return std::ranges::none_of(card.findings, ends_test) &&
         std::ranges::none_of(card.checks,
                              [](const CheckResult& check) { return check.status == Status::hung; });
}

}  // namespace

PeerSupervisor::PeerSupervisor(Job job, const Report& report, Emit emit)
    : job_(std::move(job)), report_(report), emit_(std::move(emit)) {}

std::vector<const DeviceReport*> PeerSupervisor::cards() const {
  std::vector<const DeviceReport*> own;
  for (const DeviceReport& device : report_.devices) {
    if (std::ranges::count(job_.peers, device.info.index, &DeviceInfo::index) > 0) own.push_back(&device);
  }
  return own;
}

void PeerSupervisor::stop(Seconds kill_at, Seconds leave_at, const std::optional<Finding>& why) {
  if (!std::exchange(stopping_, true)) why_stopped_ = why;
  if (worker_) worker_->stop(kill_at, leave_at);
}

// The worker starts while the cards are still busy, since loading the driver takes longer than the copies.
void PeerSupervisor::poll() {
  if (done_) return;
  const std::vector<const DeviceReport*> own = cards();
  const bool finished =
      std::ranges::all_of(own, [](const DeviceReport* card) { return card->progress.finished; });
  const bool begun =
      std::ranges::any_of(own, [](const DeviceReport* card) { return card->progress.running; });
  if (!worker_ && !begun && !finished) return;
  if (!worker_) worker_.emplace(job_);
  if (finished && !copying_ && !stopping_ && !worker_->is_over()) begin_copies();
  worker_->poll(emit_);
  if (!worker_->is_over() || !finished) return;
  after_worker(*worker_);
  done_ = true;
}

void PeerSupervisor::begin_copies() {
  copying_ = true;
  std::vector<std::string> fit;
  for (const DeviceReport* card : cards()) {
    if (is_fit_for_copies(*card)) {
      fit.push_back(std::to_string(card->info.index));
    } else {
      emit_(event::Note{fmt::format("The links of device {} were not tested, since its own test ended early.",
                                    card->info.index)});
    }
  }
  worker_->process()->tell(join(fit, ","));
}

void PeerSupervisor::after_worker(const WorkerMonitor& worker) {
  using End = WorkerMonitor::End;
  if (const std::optional<int> process = worker.left_behind()) {
    emit_(event::Found{
        make_finding(cause::worker_left,
                     fmt::format("Process {} was killed but had not ended, and was left.", *process))});
  }
  if (worker.end() == End::finished) return;
  constexpr const char* undone = "The links between the cards were not all tested";
  // A card that the stop overtook says so itself.
  const bool cards_were_done = std::ranges::none_of(cards(), [&](const DeviceReport* card) {
    return why_stopped_ && std::ranges::count(card->findings, why_stopped_->code, &Finding::code) > 0;
  });
  if (worker.end() != End::stopped && worker.end() != End::killed) {
    if (std::ranges::count_if(cards(), [](const DeviceReport* card) { return is_fit_for_copies(*card); }) < 2)
      return;
    emit_(event::Found{make_finding(cause::worker_died, fmt::format("{}: {}.", undone, worker.reason()))});
  } else if (why_stopped_ && cards_were_done) {
    Finding finding = *why_stopped_;
    finding.message += fmt::format(" {}.", undone);
    emit_(event::Found{finding});
  } else {
    emit_(event::Note{fmt::format("{}, since the run ended first.", undone)});
  }
}

}  // namespace gpuvet
