// Launches one operation over spans: cuts them into sized slices, checks the receipts, reads the records.
#pragma once

#include "device/opencl/launch_sizer.hpp"
#include "device/opencl/launch_tracker.hpp"
#include "memory/record.hpp"

namespace gpuvet::memory {

// One for each kernel of sweep.cl.
enum class Operation {
  write,
  verify,
  invert,
  scatter,
  write_some,
  exchange,
  stream,
  walk_write,
  walk_verify
};

constexpr bool verifies(Operation operation) {
  return operation == Operation::verify || operation == Operation::invert ||
         operation == Operation::scatter || operation == Operation::walk_verify;
}

constexpr bool is_walk(Operation operation) {
  return operation == Operation::walk_write || operation == Operation::walk_verify;
}

inline constexpr std::uint64_t longest_slice_bytes = 4 * gib;

struct Launch {
  Operation operation = Operation::write;
  Pattern pattern = Pattern::constant(0);
  std::array<cl_uint, 2> option{};
  bool descending = false;
  std::uint64_t slice_bytes = longest_slice_bytes;  // at most
};

// Slices that were queued together and have all run.
struct Batch {
  std::uint64_t size_bytes = 0;
  std::uint64_t slice_bytes = 0;  // the largest
  Seconds time{0};
  Mismatches found;
};

// A program of `text` that has the receipts, the patterns and the tally.
std::string with_tally(std::string_view text);
opencl::Source sweep_source();

struct Geometry {
  std::size_t group_size = 256;
  cl_uint write_rounds = 1;
  cl_uint verify_rounds = 4;
  cl_uint invert_rounds = 1;
  std::size_t most_inverting_items = 64;  // in a group; with more, a rewrite is 3% slower on Hopper
};

class Sweeper {
 public:
  Sweeper(opencl::Device& device, opencl::LaunchTracker& tracker);
  Sweeper(opencl::Device& device, opencl::LaunchTracker& tracker, Geometry geometry);

  // Spans are whole blocks; the dense operations but `exchange` take half blocks too.
  // `before_batch` is told how many bytes are left, and may start work on another queue. It gives the most
  // bytes for the batch that runs beside that.
  void run(const Launch& launch, const Spans& spans, const std::function<void(Batch&)>& on_batch,
           const std::function<std::uint64_t(std::uint64_t)>& before_batch = {});

  // Gathers the mismatches of all batches. `on_wrong` is shown them whenever there are more.
  Mismatches run(const Launch& launch, const Spans& spans) {
    return gather(launch, spans, [](const Mismatches&) {});
  }
  Mismatches gather(const Launch& launch, const Spans& spans,
                    const std::function<void(const Mismatches&)>& on_wrong);

 private:
  struct Entry {
    cl::Kernel kernel;
    std::size_t group_size = 0;
    opencl::LaunchSizer sizer;
  };

  [[nodiscard]] cl_uint rounds_for(Operation operation) const;
  opencl::LaunchTracker::Receipt enqueue(Entry& entry, const Launch& launch, const Span& slice);

  opencl::LaunchTracker& tracker_;
  Geometry geometry_;
  std::vector<Entry> entries_;  // by Operation
  bool flooded_ = false;
};

}  // namespace gpuvet::memory
