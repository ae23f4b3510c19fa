// Finds a compute unit that translates an address wrongly. A sweep gives a unit only some of the pages, and
// many words of each. Here every unit reads one vector of every page, so nearly each read needs a
// translation.
#include <fmt/format.h>

#include <bit>

#include "checks/memory/pages.cl.hpp"
#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

opencl::Source pages_source(const opencl::Device& device) {
  return {"pages", opencl::LaunchTracker::with_receipts(embedded::pages_cl),
          device.capabilities().has_ptx() ? "-DHAS_PTX" : ""};
}

// What a group of pages_read gives.
struct GroupResult {
  static constexpr cl_uint words = 5;

  cl_uint unit_plus_one = 0;
  cl_uint wrong_labels = 0;
  cl_uint page = 0;
  cl_uint word = 0;
  cl_uint actual = 0;
};

class PageReader {
 public:
  PageReader(CheckContext& context, std::uint64_t page_bytes)
      : context_(context),
        page_bytes_(page_bytes),
        program_(context.device().build(pages_source(context.device()))),
        write_(program_, "pages_write"),
        read_(program_, "pages_read"),
        group_size_(
            std::min(context.device().group_size(write_, 256), context.device().group_size(read_, 256))),
        groups_(2 * std::clamp(context.device().info().compute_units, 1U, 4096U)) {}

  void write(const Span& span, std::uint32_t key) {
    context_.tracker().run(
        {write_, divide_up(pages_of(span), group_size_), group_size_, arguments_for(span, key)});
  }

  void read(const Span& span, std::uint32_t key) {
    const std::span<const cl_uint> words =
        context_.tracker()
            .run({read_, groups_, group_size_, arguments_for(span, key)}, groups_ * GroupResult::words)
            .results;
    std::vector<GroupResult> groups;
    for (std::size_t at = 0; at < words.size(); at += GroupResult::words)
      groups.push_back({words[at], words[at + 1], words[at + 2], words[at + 3], words[at + 4]});
    context_.verified(pages_of(span) * sizeof(cl_uint4));
    for (const GroupResult& group : groups) {
      if (group.unit_plus_one != 0) context_.units().add(group.unit_plus_one - 1, 0);
      if (group.wrong_labels > 0) report(span, key, group);
    }
  }

 private:
  [[nodiscard]] cl_uint pages_of(const Span& span) const {
    return static_cast<cl_uint>(span.size_bytes / page_bytes_);
  }
  [[nodiscard]] std::uint32_t key_of(const Span& span, std::uint32_t key) const {
    return key + static_cast<std::uint32_t>(span.region_offset / page_bytes_);
  }
  [[nodiscard]] std::vector<opencl::Argument> arguments_for(const Span& span, std::uint32_t key) const {
    return opencl::arguments_of(span.buffer, cl_ulong{span.offset / sizeof(cl_uint4)},
                                static_cast<cl_uint>(page_bytes_ / sizeof(cl_uint4)), pages_of(span),
                                key_of(span, key));
  }

  // The unit is to blame only if the host finds the word right.
  void report(const Span& span, std::uint32_t key, const GroupResult& group) {
    constexpr std::array<std::uint32_t, 4> factors{0x9e3779b9, 0x7feb352d, 0x846ca68b, 0xd35a2d97};
    // A failing device may write anything.
    const std::uint32_t page = std::min(group.page, pages_of(span) - 1);
    const std::uint64_t offset = page * page_bytes_ + std::uint64_t{4} * (group.word % 4);
    Mismatches found;
    found.add({.buffer = span.buffer_number,
               .offset = span.offset + offset,
               .region_offset = span.region_offset + offset,
               .expected = {(page + key_of(span, key)) * factors.at(group.word % 4)},
               .actual = {group.actual}});
    found.tally.words = group.wrong_labels;
    found.tally.lowest_offset = found.tally.highest_offset = span.region_offset + offset;
    context_.saw(found.tally, found.faults);
    Fault& fault = found.faults.front();
    Word again;
    context_.device().read(span.buffer, fault.offset, sizeof again.bits, &again.bits);
    fault.reread = again;
    if (again.bits == fault.expected.bits && group.unit_plus_one != 0) {
      context_.units().add(group.unit_plus_one - 1, group.wrong_labels);
      fault.detail =
          fmt::format("the first word of a page, as compute unit {} read it,", group.unit_plus_one - 1);
    }
    context_.found(found.tally, std::move(found.faults));
  }

  CheckContext& context_;
  std::uint64_t page_bytes_;
  cl::Program program_;
  cl::Kernel write_;
  cl::Kernel read_;
  std::size_t group_size_;
  cl_uint groups_;
};

void read_all_pages(CheckContext& context) {
  const Spans spans = context.memory().spans();
  // Large cards have pages of 2 MiB. Smaller ones get more reads, since their pages may be smaller too.
  const std::uint64_t page_bytes =
      std::bit_floor(std::clamp(total_bytes(spans) / 32768, 4 * kib, block_bytes));
  PageReader reader(context, page_bytes);
  context.units().expect_all();
  const std::uint64_t pages = total_bytes(spans) / page_bytes;
  context.metrics().covered_bytes = static_cast<double>(pages * sizeof(cl_uint4));
  context.rounds("rounds", [&](std::uint64_t round) {
    const auto key = static_cast<std::uint32_t>(context.seed(round));
    for (const Span& span : spans) reader.write(span, key);
    if (!spans.empty()) context.device_context().offer_for_flip(spans.back(), context.seed());
    context.each(spans.size(), [&](std::uint64_t index) { reader.read(spans[index], key); });
  });
}

}  // namespace

Check pages_check() {
  return {.name = "memory.pages",
          .summary = "every compute unit reads a word of every page, so that each read is translated",
          .needs = {.whole_device = true},
          .traits = {.part = "address translation"},
          .seconds = {0.01, 0.2, 2},
          .parameters = {Parameter::count("rounds", "reads of all pages", {1, 40, 400})},
          .run = read_all_pages,
          .programs = [](const opencl::Device& device, Level /*level*/) {
            return std::vector{sweep_source(), pages_source(device)};
          }};
}

}  // namespace gpuvet::memory
