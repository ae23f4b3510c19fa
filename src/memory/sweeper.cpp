#include "memory/sweeper.hpp"

#include <fmt/format.h>

#include <bit>

#include "analysis/cause.hpp"
#include "memory/pattern.cl.hpp"
#include "memory/sweep.cl.hpp"
#include "memory/tally.cl.hpp"

namespace gpuvet::memory {
namespace {

constexpr std::array kernel_names{"sweep_write",   "sweep_verify",     "sweep_invert",
                                  "sweep_scatter", "sweep_write_some", "sweep_exchange",
                                  "sweep_stream",  "walk_write",       "walk_verify"};

// The most that tally.cl's counters hold, as a power of two.
constexpr cl_uint most_rounds = 8;

// A CPU runs a group's work-items one after another, so its groups are small enough to stay in its first
// cache.
Geometry geometry_for(const opencl::Device& device) {
  return device.capabilities().runs_items_in_turn ? Geometry{32, most_rounds, most_rounds, most_rounds}
                                                  : Geometry{};
}

// Cuts the next slice off the end of `rest` at which the launch begins.
Span take_slice(Span& rest, const Launch& launch, std::uint64_t sized_bytes) {
  // The kernels keep the high half of a word's index constant.
  constexpr std::uint64_t boundary = 16 * gib;
  const std::uint64_t to_boundary = launch.descending
                                        ? (rest.pattern_offset + rest.size_bytes - 1) % boundary + 1
                                        : boundary - rest.pattern_offset % boundary;
  const std::uint64_t wanted = round_down(std::min(launch.slice_bytes, sized_bytes), block_bytes);
  std::uint64_t size = std::min({std::max(wanted, block_bytes), rest.size_bytes, to_boundary});
  if (launch.operation == Operation::scatter) size = std::bit_floor(size);
  const std::uint64_t left = rest.size_bytes - size;
  Span slice = rest.part(launch.descending ? left : 0, size);
  rest = rest.part(launch.descending ? 0 : size, left);
  return slice;
}

}  // namespace

std::string with_tally(std::string_view text) {
  return opencl::LaunchTracker::with_receipts(
      fmt::format("{}{}{}", embedded::pattern_cl, embedded::tally_cl, text));
}

opencl::Source sweep_source() { return {"memory", with_tally(embedded::sweep_cl)}; }

Sweeper::Sweeper(opencl::Device& device, opencl::LaunchTracker& tracker)
    : Sweeper(device, tracker, geometry_for(device)) {}

Sweeper::Sweeper(opencl::Device& device, opencl::LaunchTracker& tracker, Geometry geometry)
    : tracker_(tracker), geometry_(geometry) {
  const cl::Program program = device.build(sweep_source());
  for (const char* name : kernel_names) {
    const cl::Kernel kernel(program, name);
    const auto operation = static_cast<Operation>(entries_.size());
    const bool walks = is_walk(operation);
    std::size_t group_size = device.group_size(kernel, walks ? 64 : geometry.group_size);
    if (operation == Operation::invert) group_size = std::min(group_size, geometry.most_inverting_items);
    if (walks && group_size < 4) throw Unsupported("the memory kernels need work-groups of 4 or more");
    entries_.push_back({kernel, group_size, opencl::LaunchSizer(4 * mib, device.pacer().launch_time())});
  }
}

cl_uint Sweeper::rounds_for(Operation operation) const {
  if (!verifies(operation)) return geometry_.write_rounds;
  // With many wrong words the cost is in each work-item's closing sum, so each is given more to do.
  if (flooded_) return most_rounds;
  return operation == Operation::invert ? geometry_.invert_rounds : geometry_.verify_rounds;
}

opencl::LaunchTracker::Receipt Sweeper::enqueue(Entry& entry, const Launch& launch, const Span& slice) {
  const std::uint64_t origin = slice.pattern_offset / 4;
  const cl_uint rounds = rounds_for(launch.operation);
  const std::uint64_t group_bytes =
      is_walk(launch.operation) ? block_bytes : entry.group_size * rounds * 4 * sizeof(cl_uint4);
  if (slice.size_bytes % group_bytes != 0) throw std::logic_error("a slice is not made of whole work-groups");
  opencl::set_arguments(entry.kernel, slice.buffer, cl_ulong{slice.offset / sizeof(cl_uint4)},
                        cl_ulong{origin}, launch.pattern.encode(origin), rounds, cl_uint{launch.descending},
                        launch.option);
  return tracker_.launch(entry.kernel, slice.size_bytes / group_bytes, entry.group_size,
                         verifies(launch.operation) ? record_words : 1);
}

void Sweeper::run(const Launch& launch, const Spans& spans, const std::function<void(Batch&)>& on_batch,
                  const std::function<std::uint64_t(std::uint64_t)>& before_batch) {
  Entry& entry = entries_.at(static_cast<std::size_t>(launch.operation));
  Spans rest = launch.descending ? spans : Spans(spans.rbegin(), spans.rend());
  while (!rest.empty()) {
    std::uint64_t most_bytes = UINT64_MAX;
    if (before_batch) {
      // NVIDIA's driver holds a fill back until every kernel that was launched before it has ended.
      tracker_.clear();
      most_bytes = before_batch(total_bytes(rest));
    }
    const Seconds start = monotonic_now();
    Batch batch;
    std::vector<std::pair<Span, opencl::LaunchTracker::Receipt>> queued;
    do {
      const Span slice =
          take_slice(rest.back(), launch, std::min(entry.sizer.launch_work(), most_bytes - batch.size_bytes));
      if (rest.back().size_bytes == 0) rest.pop_back();
      queued.emplace_back(slice, enqueue(entry, launch, slice));
      batch.size_bytes += slice.size_bytes;
      batch.slice_bytes = std::max(batch.slice_bytes, slice.size_bytes);
    } while (!rest.empty() && batch.size_bytes < std::min(entry.sizer.batch_work(), most_bytes) &&
             !tracker_.nearly_full());
    tracker_.confirm();
    batch.time = monotonic_now() - start;
    entry.sizer.record(batch.size_bytes, batch.time);
    if (verifies(launch.operation)) {
      for (const auto& [slice, receipt] : queued) {
        add_record(batch.found, tracker_.results(receipt), slice, launch.pattern);
        // A walk's words crowd at the ends of each block, and so may favour some channels.
        if (!is_walk(launch.operation)) add_sample(batch.found, tracker_.results(receipt), slice);
      }
      flooded_ = flooded_ || batch.found.tally.words > std::max(batch.size_bytes / 4096, listed_fault_limit);
    }
    on_batch(batch);
  }
}

Mismatches Sweeper::gather(const Launch& launch, const Spans& spans,
                           const std::function<void(const Mismatches&)>& on_wrong) {
  Mismatches all;
  run(launch, spans, [&](Batch& batch) {
    all.tally.add(batch.found.tally);
    if (all.faults.empty()) all.faults = std::move(batch.found.faults);
    if (batch.found.tally.words > 0) on_wrong(all);
  });
  return all;
}

}  // namespace gpuvet::memory
