#include "harness/sweep_sharing.hpp"

#include <algorithm>

#include "harness/check_context.hpp"

namespace gpuvet {

void SweepSharing::begin(int kind, bool can_share) {
  constexpr std::uint64_t sweeps_for_one_alone = 8;
  const SideWork* work = context_.device_context().side_work();
  running_ = &kinds_[kind];
  const bool is_in_doubt =
      std::chrono::abs(running_->counted - running_->expected) > 0.03 * running_->expected;
  is_shared_ = running_->sweeps++ % sweeps_for_one_alone != 0 && running_->bytes > 0 && !is_in_doubt &&
               can_share && !context_.check().needs.whole_device && work != nullptr && work->has_work();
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

// Sharing cannot have made the batch faster, nor have cost it more than the side work took. So a card that
// slows down shows it at once, and a delay in the sweep that ran alone does not count again.
Seconds SweepSharing::finish_batch(std::uint64_t bytes, Seconds taken) {
  if (!is_shared_) {
    running_->bytes += bytes;
    running_->time += taken;
    return taken;
  }
  const Seconds start = monotonic_now();
  const Seconds side_time = context_.device_context().side_work()->finish();
  const Seconds expected = running_->time_of(bytes);
  const Seconds alone = std::clamp(expected, taken - side_time, taken);
  running_->expected += expected;
  running_->counted += alone;
  context_.allow(taken - alone + monotonic_now() - start);
  return alone;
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
