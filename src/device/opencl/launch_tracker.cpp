#include "device/opencl/launch_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/seed.hpp"
#include "device/opencl/receipt.cl.hpp"

namespace gpuvet::opencl {
namespace {

void set_receipt(cl::Kernel& kernel, const cl::Buffer& tracker, const LaunchTracker::Receipt& receipt) {
  const cl_uint arguments = kernel.getInfo<CL_KERNEL_NUM_ARGS>();
  kernel.setArg(arguments - 3, tracker);
  kernel.setArg(arguments - 2, std::array{receipt.entry, receipt.results});
  kernel.setArg(arguments - 1, receipt.token);
}

}  // namespace

// Tokens do not come from the run's seed: a replay must not be satisfied by what an earlier run left.
LaunchTracker::LaunchTracker(Device& device)
    : device_(device),
      buffer_(device.allocate(capacity_words * sizeof(cl_uint))),
      issued_(scramble(std::random_device{}())) {}

std::string LaunchTracker::with_receipts(std::string_view text) {
  return fmt::format("{}#line 1\n{}", embedded::receipt_cl, text);
}

LaunchTracker::Receipt LaunchTracker::issue(cl::Kernel& kernel, std::uint64_t groups, cl_uint words) {
  if (groups == 0 || groups >= (1ULL << 32) || used_ + stripes * stripe_words + words > capacity_words) {
    throw std::logic_error("the ledger cannot hold this launch");
  }
  enqueue_clearing();
  const bool new_page = open_.size() % stripe_words == 0;
  Receipt receipt{.entry = new_page ? used_ : open_.back().entry + 1, .words = words};
  if (new_page) used_ += stripes * stripe_words;
  receipt.results = used_;
  // A launch that does nothing leaves zero, so zero must never be the right answer.
  while (receipt.signature == 0) {
    receipt.token = static_cast<cl_uint>(scramble(++issued_));
    receipt.signature = static_cast<cl_uint>(groups * (receipt.token + groups - 1));
  }
  set_receipt(kernel, buffer_, receipt);
  used_ += words;
  open_.push_back(receipt);
  return receipt;
}

void LaunchTracker::clear() {
  enqueue_clearing();
  device_.queue().flush();
}

void LaunchTracker::enqueue_clearing() {
  if (dirty_words_ == 0) return;
  device_.queue().enqueueFillBuffer(buffer_, cl_uint{0}, 0, dirty_words_ * sizeof(cl_uint));
  dirty_words_ = 0;
}

void LaunchTracker::waive(cl::Kernel& kernel) { set_receipt(kernel, {}, {}); }

LaunchTracker::Receipt LaunchTracker::launch(cl::Kernel& kernel, std::uint64_t groups, std::size_t group_size,
                                             cl_uint words, cl::Event* event) {
  const Receipt receipt = issue(kernel, groups, words);
  device_.queue().enqueueNDRangeKernel(kernel, cl::NullRange, groups * group_size, group_size, nullptr,
                                       event);
  return receipt;
}

LaunchTracker::Started LaunchTracker::start(const RecordedLaunch& recorded, cl_uint words) {
  cl::Kernel kernel = recorded.prepared();
  Started started{.time = monotonic_now()};
  started.receipt = launch(kernel, recorded.groups, recorded.group_size, words, &started.event);
  device_.queue().flush();
  return started;
}

LaunchTracker::Outcome LaunchTracker::finish(const Started& started) {
  confirm();
  return {results(started.receipt),
          device_time(started.event, started.event).value_or(monotonic_now() - started.time)};
}

void LaunchTracker::confirm() {
  const std::vector<Receipt> receipts = open_;
  copy_.assign(used_, 0);
  abandon();
  if (receipts.empty()) return device_.finish();
  device_.read(buffer_, 0, copy_.size() * sizeof(cl_uint), copy_.data());
  const auto unsigned_launches = std::ranges::count_if(receipts, [&](const Receipt& receipt) {
    cl_uint sum = 0;
    for (cl_uint stripe = 0; stripe < stripes; ++stripe) sum += copy_[receipt.entry + stripe * stripe_words];
    return sum != receipt.signature;
  });
  if (unsigned_launches == 0) return;
  throw DidNotRun(fmt::format(
      "the kernel did not run, or ran only in part, in {} of {} that the driver reported "
      "as successful",
      unsigned_launches, receipts.size() == 1 ? "1 launch" : fmt::format("{} launches", receipts.size())));
}

void LaunchTracker::abandon() {
  dirty_words_ = std::max(dirty_words_, used_);
  used_ = 0;
  open_.clear();
}

}  // namespace gpuvet::opencl
