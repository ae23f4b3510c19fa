#include "memory/fingerprint.hpp"

#include "analysis/cause.hpp"
#include "base/seed.hpp"
#include "memory/fingerprint.cl.hpp"

namespace gpuvet::memory {
namespace {

// Nothing where the reading was spoiled, or never made. fingerprint.cl has the other half.
std::optional<std::uint32_t> unsealed(cl_uint reading, cl_ulong word) {
  const cl_uint cycles = reading & 0xffff;
  const cl_uint seal = (static_cast<cl_uint>(word) + cycles * 0x85ebca6bU) * 0x9e3779b1U >> 16;
  return cycles != 0 && reading >> 16 == seal ? std::optional(cycles) : std::nullopt;
}

// Gathers two readings of each offset from each unit. One that is still lacking is 0.
class AddressTimer {
 public:
  AddressTimer(opencl::Device& device, opencl::LaunchTracker& tracker, std::vector<std::uint64_t> offsets)
      : device_(device),
        tracker_(tracker),
        kernel_(device.build(fingerprint_source()), "fingerprint"),
        units_(std::clamp(device.info().compute_units, 1U, 1024U)),
        offsets_(std::move(offsets)),
        taken_(offsets_.size(), {std::vector<std::uint32_t>(units_), std::vector<std::uint32_t>(units_)}) {}

  // Each round has an order of its own. That mixes faulty addresses with random ones, so that both meet the
  // same traffic, and it moves each reading to other cells.
  void time(const Span& span, std::uint64_t round) {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < offsets_.size(); ++row) {
      if (offsets_[row] >= span.region_offset && offsets_[row] < span.region_offset + span.size_bytes)
        rows.push_back(row);
    }
    if (rows.empty()) return;
    std::ranges::sort(rows, {}, [&](std::size_t row) { return derive_seed(round, row); });
    const std::vector<cl_ulong> words = transformed(rows, [&](std::size_t row) {
      return cl_ulong{(span.offset + offsets_[row] - span.region_offset) / sizeof(cl_uint)};
    });
    const std::vector<cl_uint> readings = launch(span, words);
    for (std::size_t at = 0; at < readings.size(); ++at) {
      const std::size_t unit = at / rows.size();
      Fingerprint& kept = taken_[rows[at % rows.size()]];
      std::uint32_t& cycles = kept.first[unit] == 0 ? kept.first[unit] : kept.second[unit];
      if (cycles == 0) cycles = unsealed(readings[at], words[at % rows.size()]).value_or(0);
    }
  }

  [[nodiscard]] bool is_done() const { return whole_units().size() == units_; }

  // From the units that have given all their readings.
  [[nodiscard]] Fingerprints fingerprints() const {
    const std::vector<std::size_t> units = whole_units();
    if (units.empty()) throw Unsupported("no compute unit timed all the addresses");
    return transformed(taken_, [&](const Fingerprint& all) {
      return Fingerprint{transformed(units, [&](std::size_t unit) { return all.first[unit]; }),
                         transformed(units, [&](std::size_t unit) { return all.second[unit]; })};
    });
  }

 private:
  [[nodiscard]] std::vector<std::size_t> whole_units() const {
    std::vector<std::size_t> units;
    for (std::size_t unit = 0; unit < units_; ++unit) {
      if (std::ranges::all_of(taken_, [&](const Fingerprint& one) { return one.second[unit] != 0; }))
        units.push_back(unit);
    }
    return units;
  }

  std::vector<cl_uint> launch(const Span& span, const std::vector<cl_ulong>& words) {
    constexpr cl_uint tries = 4;
    constexpr std::uint64_t groups_for_a_unit = 8;  // so that none is left without
    std::vector<cl_uint> readings(words.size() * units_);
    const std::uint64_t words_bytes = words.size() * sizeof(cl_ulong);
    const std::uint64_t readings_bytes = readings.size() * sizeof(cl_uint);
    const cl::Buffer words_buffer = device_.allocate(words_bytes);
    const cl::Buffer readings_buffer = device_.allocate(readings_bytes);
    device_.write(words_buffer, 0, words_bytes, words.data());
    device_.write(readings_buffer, 0, readings_bytes, readings.data());
    const cl_ulong buffer_words = (span.offset + span.size_bytes) / sizeof(cl_uint);
    tracker_.run(
        {kernel_, groups_for_a_unit * units_, 1,
         opencl::arguments_of(span.buffer, buffer_words, words_buffer, static_cast<cl_uint>(words.size()),
                              units_, tries, cl_uint{0}, readings_buffer)},
        units_);
    device_.read(readings_buffer, 0, readings_bytes, readings.data());
    return readings;
  }

  opencl::Device& device_;
  opencl::LaunchTracker& tracker_;
  cl::Kernel kernel_;
  cl_uint units_;
  std::vector<std::uint64_t> offsets_;
  Fingerprints taken_;
};

}  // namespace

opencl::Source fingerprint_source() {
  return {"fingerprint", opencl::LaunchTracker::with_receipts(embedded::fingerprint_cl), "-DHAS_PTX"};
}

// Each round goes through all the buffers, so that a change of the clocks shows as noise, and not as a
// likeness of the addresses in one buffer.
Fingerprints take_fingerprints(opencl::Device& device, opencl::LaunchTracker& tracker, const Spans& spans,
                               const std::vector<std::uint64_t>& offsets) {
  constexpr std::uint64_t most_rounds = 12;  // two, unless readings are spoiled
  AddressTimer timer(device, tracker, offsets);
  for (std::uint64_t round = 0; round < most_rounds && !timer.is_done(); ++round) {
    for (const Span& span : spans) timer.time(span, round);
  }
  return timer.fingerprints();
}

ChannelEvidence fingerprint_faults(opencl::Device& device, opencl::LaunchTracker& tracker, const Spans& spans,
                                   const std::vector<std::uint64_t>& faulty_offsets, std::uint64_t seed) {
  constexpr std::size_t random_addresses = 1024;
  std::vector<std::uint64_t> offsets = faulty_offsets;
  Rng rng(seed);
  for (std::size_t drawn = 0; drawn < random_addresses; ++drawn)
    offsets.push_back(round_down(rng.below(total_bytes(spans)), sizeof(cl_uint)));
  const Fingerprints all = take_fingerprints(device, tracker, spans, offsets);
  const auto first_random = all.begin() + std::ssize(faulty_offsets);
  return compare_fingerprints({all.begin(), first_random}, {first_random, all.end()});
}

}  // namespace gpuvet::memory
