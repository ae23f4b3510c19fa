#include "harness/memory.hpp"

#include <bit>

#include "base/seed.hpp"

namespace gpuvet::memory {
namespace {

// Smaller slices hold the order more finely, but under 256 MiB a fast card idles between them.
constexpr std::uint64_t largest_ordered_slice_bytes = 512 * mib;
constexpr std::uint64_t fewest_ordered_slices = 16;

// Beyond this a scattered read mostly measures address translation.
constexpr std::uint64_t scatter_slice_bytes = gib;

bool is_sparse(const Launch& launch) {
  return is_walk(launch.operation) || (launch.operation == Operation::write_some && launch.option[0] == 0);
}

// Bytes read plus written for each byte of a span.
double traffic_of(const Launch& launch) {
  if (launch.operation == Operation::write_some) {
    const double victims = launch.pattern.victim_share();
    return launch.option[0] == 0 ? victims : 1 - victims;
  }
  if (is_sparse(launch)) return 38.0 * 4 / block_bytes;
  return launch.operation == Operation::invert || launch.operation == Operation::exchange ? 2 : 1;
}

}  // namespace

Memory::Memory(CheckContext& context, Spans spans)
    : context_(context), region_(context.device_context().region()), spans_(std::move(spans)) {}

void Memory::run(const Sweeps& sweeps) {
  context_.each(sweeps.size(), [&](std::uint64_t index) { run_one(sweeps[index]); });
}

void Memory::run_one(const Sweep& sweep) {
  Launch step{.descending = sweep.order == Order::down};
  if (sweep.order == Order::up || sweep.order == Order::down) {
    step.slice_bytes = std::min(total_bytes(spans_) / fewest_ordered_slices, largest_ordered_slice_bytes);
  }
  const bool in_one_visit = sweep.expect && sweep.write == ~*sweep.expect && sweep.cells == Cells::all;
  if (sweep.expect) {
    step.pattern = *sweep.expect;
    step.operation = in_one_visit ? Operation::invert : Operation::verify;
    if (sweep.cells == Cells::walked) step.operation = Operation::walk_verify;
    if (sweep.order == Order::scattered && step.operation == Operation::verify) {
      Rng rng(derive_seed(context_.seed(), launches_));
      step = {Operation::scatter, step.pattern, {rng.word(), rng.word()}, false, scatter_slice_bytes};
    }
    launch(step);
  }
  if (sweep.write && !in_one_visit) {
    step.pattern = *sweep.write;
    step.operation = sweep.cells == Cells::all      ? Operation::write
                     : sweep.cells == Cells::walked ? Operation::walk_write
                                                    : Operation::write_some;
    step.option = {sweep.cells == Cells::others ? ~0U : 0U, 0};
    launch(step);
  }
}

void Memory::exchange(std::uint32_t distance_bytes) {
  const cl_uint vectors = distance_bytes / sizeof(cl_uint4);
  launch({.operation = Operation::exchange, .option = {vectors, std::bit_floor(vectors)}});
}

void Memory::launch(const Launch& launch) {
  Mismatches beside = region_.canary().prove(launch, derive_seed(context_.seed(), launches_));
  context_.found(beside.tally, std::move(beside.faults));
  if (verifies(launch.operation) && !spans_.empty())
    context_.device_context().offer_for_flip(spans_.back(), context_.seed());

  // A write is flushed too, or the next could replace it in the cache before memory saw it.
  const Seconds start = monotonic_now();
  const bool starts_afresh = launches_++ == 0 && launch.operation == Operation::write;
  if (!starts_afresh && streamed_descending_ != launch.descending) region_.flush_caches();
  context_.moved(0, monotonic_now() - start);

  const std::uint64_t total = total_bytes(spans_);
  std::uint64_t done = 0;
  SweepSharing& sharing = context_.sharing();
  sharing.begin(2 * static_cast<int>(launch.operation) + (is_sparse(launch) ? 1 : 0),
                /*can_share=*/!is_walk(launch.operation));
  const auto on_batch = [&](Batch& batch) {
    const auto traffic =
        static_cast<std::uint64_t>(static_cast<double>(batch.size_bytes) * traffic_of(launch));
    if (verifies(launch.operation)) context_.verified(std::min(traffic, batch.size_bytes));
    if (launch.slice_bytes <= largest_ordered_slice_bytes) {
      ordered_slice_bytes_ = std::max(ordered_slice_bytes_, batch.slice_bytes);
    }
    report(batch.found, launch.operation == Operation::invert);
    const Seconds time = sharing.finish_batch(batch.size_bytes, batch.time);
    if (!is_walk(launch.operation)) context_.moved(traffic, time);
    done += batch.size_bytes;
    context_.progress(static_cast<double>(done) / static_cast<double>(total));
  };
  region_.sweeper().run(launch, spans_, on_batch,
                        [&](std::uint64_t left) { return sharing.start_batch(left); });
  region_.watch_for_paging();
  // Scattered lines come in another order each time, so the last could be the next one's first.
  const bool streamed =
      !is_sparse(launch) && launch.operation != Operation::scatter && total >= region_.flush_bytes();
  streamed_descending_ = streamed ? std::optional(launch.descending) : std::nullopt;
}

void Memory::report(Mismatches& found, bool overwritten) {
  if (context_.check().traits.offsets == Offsets::of_cell) {
    for (const std::uint64_t offset : found.sampled_offsets) region_.faults().offer(offset);
  }
  found.faults.resize(std::min(found.faults.size(), context_.room_for_faults()));
  if (!overwritten && !found.faults.empty()) {
    context_.saw(found.tally, found.faults);
    region_.flush_caches();
    for (Fault& fault : found.faults) {
      Word again;
      context_.device().read(region_.spans().at(fault.buffer).buffer, fault.offset, sizeof again.bits,
                             &again.bits);
      fault.reread = again;
    }
  }
  context_.found(found.tally, std::move(found.faults));
}

Seconds Memory::copy(const std::vector<std::pair<Span, Span>>& from_and_to) {
  region_.flush_caches();
  streamed_descending_.reset();
  ++launches_;
  const opencl::Device& device = context_.device();
  opencl::LaunchSizer sizer(4 * mib);
  const Seconds start = monotonic_now();
  Seconds batch_start = start;
  std::uint64_t queued_bytes = 0;
  const auto confirm = [&] {
    device.finish();
    const Seconds now = monotonic_now();
    sizer.record(queued_bytes, now - batch_start);
    context_.moved(2 * queued_bytes, now - batch_start);
    context_.checkpoint();
    batch_start = now;
    queued_bytes = 0;
  };
  for (const auto& [from, to] : from_and_to) {
    for (std::uint64_t done = 0; done < to.size_bytes;) {
      const std::uint64_t size = std::min(to.size_bytes - done, round_up(sizer.launch_work(), block_bytes));
      device.queue().enqueueCopyBuffer(from.buffer, to.buffer, from.offset + done, to.offset + done, size);
      done += size;
      queued_bytes += size;
      // Each command counts for at least a block, which bounds the queue's depth.
      if (queued_bytes >= std::min(sizer.batch_work(), 1024 * std::max(size, block_bytes))) confirm();
    }
  }
  confirm();
  return monotonic_now() - start;
}

}  // namespace gpuvet::memory
