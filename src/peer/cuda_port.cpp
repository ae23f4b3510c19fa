#include <fmt/format.h>

#include <map>

#include "device/cuda/context.hpp"
#include "device/opencl/launch_tracker.hpp"
#include "peer/port.hpp"
#include "peer/words.txt.hpp"

namespace gpuvet::peer {
namespace {

class CudaPort : public Port {
 public:
  CudaPort(const DeviceInfo& device, std::uint64_t size_bytes)
      : context_(device, cuda::Waiting::yields),
        kernel_(cuda::find_kernel(cuda::load_module(std::string(embedded::words_txt)), "peer_words")),
        buffer_(cuda::allocate(size_bytes)),
        record_(cuda::allocate(sizeof(Record))),
        stream_(cuda::create_stream()) {}

  void fill(const Stretch& stretch, std::uint32_t key) override { visit(stretch, key, 1); }
  std::uint64_t count_wrong(const Stretch& stretch, std::uint32_t key) override {
    return visit(stretch, key, 0);
  }

  Route connect(Port& to) override {
    const auto& other = dynamic_cast<const CudaPort&>(to);
    context_.make_current();
    Lane& lane = lanes_[&to];
    if (lane.stream != nullptr) return lane.route;
    lane.stream = cuda::create_stream();
    for (cuda::Event* event : {&lane.start, &lane.end}) cuda::api::create_event(event, 0);
    // A card on PCIe takes only eight peers, so access may be refused though it is offered.
    int offered = 0;
    cuda::api::can_access_peer(&offered, context_.device(), other.context_.device());
    if (offered == 0 || cuda::api::enable_peer_access.status(other.context_.handle(), 0) != 0) {
      return lane.route = {"CUDA, without peer access"};
    }
    // Only NVLink carries atomic operations. The rank tells how many links join the two cards.
    using enum cuda::PeerAttribute;
    const auto attribute = [&](cuda::PeerAttribute which) {
      int value = 0;
      cuda::api::peer_attribute.status(&value, which, context_.device(), other.context_.device());
      return value;
    };
    if (attribute(native_atomics) == 0) return lane.route = {"CUDA, over PCIe"};
    return lane.route = {"CUDA, over NVLink", fmt::format("NVLink of rank {}", attribute(performance_rank))};
  }

  Wait start_copy(const Stretch& from, Port& to, std::uint64_t to_offset) override {
    const auto& other = dynamic_cast<const CudaPort&>(to);
    const Lane& lane = lanes_.at(&to);
    context_.make_current();
    const auto copy = [&](std::uint64_t first, std::uint64_t end) {
      cuda::api::start_peer_copy(other.buffer_ + to_offset + first, other.context_.handle(),
                                 buffer_ + from.offset + first, context_.handle(), end - first, lane.stream);
    };
    // An untimed lead keeps the stream busy while the rest is queued, so that the host's share is left out.
    const std::uint64_t lead_bytes = round_down(from.size_bytes / 8, mib);
    if (lead_bytes > 0) copy(0, lead_bytes);
    cuda::api::record_event(lane.start, lane.stream);
    copy(lead_bytes, from.size_bytes);
    cuda::api::record_event(lane.end, lane.stream);
    const double timed_share = 1 - static_cast<double>(lead_bytes) / static_cast<double>(from.size_bytes);
    return [this, &lane, timed_share] {
      float milliseconds = 0;
      context_.make_current();
      cuda::api::await_event(lane.end);
      cuda::api::milliseconds_between(&milliseconds, lane.start, lane.end);
      return Seconds(milliseconds / 1e3 / timed_share);
    };
  }

 private:
  struct Record {
    std::uint32_t visited = 0;
    std::uint32_t wrong = 0;
  };
  // For the copies to one other port.
  struct Lane {
    cuda::Stream stream = nullptr;
    cuda::Event start = nullptr;
    cuda::Event end = nullptr;
    Route route;
  };

  // Returns the number of wrong words.
  std::uint32_t visit(const Stretch& stretch, std::uint32_t key, std::uint32_t writes) {
    constexpr unsigned group_size = 256;
    constexpr unsigned words_for_each = 64;
    cuda::Address words = buffer_ + stretch.offset;
    auto count = static_cast<std::uint32_t>(stretch.size_bytes / 4);
    std::array<void*, 5> arguments{&words, &count, &key, &writes, &record_};
    Record record;
    context_.make_current();
    cuda::api::start_fill(record_, 0, sizeof record / 4, stream_);
    cuda::launch(kernel_, divide_up(count, group_size * words_for_each), group_size, arguments, stream_);
    cuda::read(&record, record_, sizeof record, stream_);
    if (record.visited != count)
      throw opencl::DidNotRun("the kernel ran only in part, though CUDA reported success");
    return record.wrong;
  }

  cuda::Context context_;
  cuda::Kernel kernel_;
  cuda::Address buffer_;
  cuda::Address record_;
  cuda::Stream stream_;
  std::map<const Port*, Lane> lanes_;
};

}  // namespace

std::unique_ptr<Port> open_cuda_port(const DeviceInfo& device, std::uint64_t size_bytes) {
  return std::make_unique<CudaPort>(device, size_bytes);
}

}  // namespace gpuvet::peer
