#include "harness/sweep_sharing.hpp"

#include "harness/check_context.hpp"

namespace gpuvet {

void SweepSharing::begin(int kind, bool can_share) {
  constexpr std::uint64_t sweeps_for_one_alone = 8;
  const SideWork* work = context_.device_context().side_work();
  running_ = &kinds_[kind];
  is_shared_ = running_->sweeps++ % sweeps_for_one_alone != 0 && running_->bytes > 0 && can_share &&
               !context_.check().needs.whole_device && work != nullptr && work->has_work();
  if (!is_shared_) *running_ = {running_->sweeps};
}

// NVIDIA's driver runs a second queue's kernel beside the sweeps only if it was launched before them.
std::uint64_t SweepSharing::start_batch(std::uint64_t left_bytes) {
  if (!is_shared_) return UINT64_MAX;
  const Seconds start = monotonic_now();
  const Seconds left = running_->time_of(left_bytes);
  const std::optional<Seconds> time = context_.device_context().side_work()->start_beside_sweeps(left);
  context_.allow(monotonic_now() - start);
  // The end of a sweep is not worth a batch of its own.
  if (!time || *time > 0.9 * left) return UINT64_MAX;
  return static_cast<std::uint64_t>(static_cast<double>(left_bytes) * (*time / left));
}

Seconds SweepSharing::time_alone(std::uint64_t bytes, Seconds taken) {
  if (!is_shared_) {
    running_->bytes += bytes;
    running_->time += taken;
    return taken;
  }
  const Seconds alone = running_->time_of(bytes);
  context_.allow(taken - alone);
  // A card that has become slow shows it in the next sweep that runs alone.
  return alone;
}

void SweepSharing::finish_batch() const {
  if (!is_shared_) return;
  const Seconds start = monotonic_now();
  context_.device_context().side_work()->finish();
  context_.allow(monotonic_now() - start);
}

void SweepSharing::rest(Seconds time) const {
  SideWork* work = context_.device_context().side_work();
  const Seconds start = monotonic_now();
  Seconds spent{0};
  for (; spent < time && work != nullptr && work->has_work(); spent = monotonic_now() - start) {
    context_.progress(spent / time);
    work->work_alone();
  }
  if (spent < time) context_.within(spent / time, 1, [&] { context_.sleep(time - spent); });
}

}  // namespace gpuvet
