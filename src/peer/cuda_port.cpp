#include <fmt/format.h>

#include <map>

#include "device/cuda/cuda_driver.hpp"
#include "device/opencl/launch_tracker.hpp"
#include "peer/port.hpp"
#include "peer/words.txt.hpp"

namespace gpuvet::peer {
namespace {

// It frees nothing: that would wait for a copy that has hung, and the process soon ends.
class CudaPort : public Port {
 public:
  CudaPort(const DeviceInfo& device, std::uint64_t size_bytes) : number_(cuda_.number_of(device)) {
    constexpr unsigned yields_while_waiting = 2;
    cuda_.call("cuCtxCreate_v2", &context_, yields_while_waiting, number_);
    void* module = nullptr;
    cuda_.call("cuModuleLoadData", &module, std::string(embedded::words_txt).c_str());
    cuda_.call("cuModuleGetFunction", &kernel_, module, "peer_words");
    cuda_.call("cuMemAlloc_v2", &buffer_, std::size_t{size_bytes});
    cuda_.call("cuMemAlloc_v2", &record_, sizeof(Record));
    stream_ = new_stream();
  }

  void fill(const Stretch& stretch, std::uint32_t key) override { visit(stretch, key, 1); }
  std::uint64_t count_wrong(const Stretch& stretch, std::uint32_t key) override {
    return visit(stretch, key, 0);
  }

  Route connect(Port& to) override {
    const auto& other = dynamic_cast<const CudaPort&>(to);
    cuda_.call("cuCtxSetCurrent", context_);
    Lane& lane = lanes_[&to];
    if (lane.stream != nullptr) return lane.route;
    lane.stream = new_stream();
    for (void** event : {&lane.start, &lane.end}) cuda_.call("cuEventCreate", event, 0U);
    // A card on PCIe takes only eight peers, so access may be refused though it is offered.
    int offered = 0;
    cuda_.call("cuDeviceCanAccessPeer", &offered, number_, other.number_);
    if (offered == 0 || cuda_.status_of("cuCtxEnablePeerAccess", other.context_, 0U) != 0) {
      return lane.route = {"CUDA, without peer access"};
    }
    // Only NVLink carries atomic operations. The rank tells how many links join the two cards.
    constexpr int performance_rank = 1;
    constexpr int native_atomics = 3;
    const auto attribute = [&](int which) {
      int value = 0;
      cuda_.status_of("cuDeviceGetP2PAttribute", &value, which, number_, other.number_);
      return value;
    };
    if (attribute(native_atomics) == 0) return lane.route = {"CUDA, over PCIe"};
    return lane.route = {"CUDA, over NVLink", fmt::format("NVLink of rank {}", attribute(performance_rank))};
  }

  Wait start_copy(const Stretch& from, Port& to, std::uint64_t to_offset) override {
    const auto& other = dynamic_cast<const CudaPort&>(to);
    const Lane& lane = lanes_.at(&to);
    cuda_.call("cuCtxSetCurrent", context_);
    const auto copy = [&](std::uint64_t first, std::uint64_t end) {
      cuda_.call("cuMemcpyPeerAsync", other.buffer_ + to_offset + first, other.context_,
                 buffer_ + from.offset + first, context_, std::size_t{end - first}, lane.stream);
    };
    // An untimed lead keeps the stream busy while the rest is queued, so that the host's share is left out.
    const std::uint64_t lead_bytes = round_down(from.size_bytes / 8, mib);
    if (lead_bytes > 0) copy(0, lead_bytes);
    cuda_.call("cuEventRecord", lane.start, lane.stream);
    copy(lead_bytes, from.size_bytes);
    cuda_.call("cuEventRecord", lane.end, lane.stream);
    const double timed_share = 1 - static_cast<double>(lead_bytes) / static_cast<double>(from.size_bytes);
    return [this, &lane, timed_share] {
      float milliseconds = 0;
      cuda_.call("cuCtxSetCurrent", context_);
      cuda_.call("cuEventSynchronize", lane.end);
      cuda_.call("cuEventElapsedTime", &milliseconds, lane.start, lane.end);
      return Seconds(milliseconds / 1e3 / timed_share);
    };
  }

 private:
  using Address = opencl::CudaDriver::Address;
  struct Record {
    std::uint32_t visited = 0;
    std::uint32_t wrong = 0;
  };
  // For the copies to one other port.
  struct Lane {
    void* stream = nullptr;
    void* start = nullptr;
    void* end = nullptr;
    Route route;
  };

  [[nodiscard]] void* new_stream() const {
    constexpr unsigned independent = 1;
    void* stream = nullptr;
    cuda_.call("cuStreamCreate", &stream, independent);
    return stream;
  }

  // Returns the number of wrong words.
  std::uint32_t visit(const Stretch& stretch, std::uint32_t key, std::uint32_t writes) {
    constexpr unsigned group_size = 256;
    constexpr unsigned words_for_each = 64;
    Address words = buffer_ + stretch.offset;
    auto count = static_cast<std::uint32_t>(stretch.size_bytes / 4);
    std::array<void*, 5> arguments{&words, &count, &key, &writes, &record_};
    Record record;
    cuda_.call("cuCtxSetCurrent", context_);
    cuda_.call("cuMemsetD32Async", record_, 0U, sizeof record / 4, stream_);
    cuda_.call("cuLaunchKernel", kernel_,
               static_cast<unsigned>(divide_up(count, group_size * words_for_each)), 1U, 1U, group_size, 1U,
               1U, 0U, stream_, arguments.data(), static_cast<void**>(nullptr));
    cuda_.call("cuMemcpyDtoHAsync_v2", &record, record_, sizeof record, stream_);
    cuda_.call("cuStreamSynchronize", stream_);
    if (record.visited != count)
      throw opencl::DidNotRun("the kernel ran only in part, though CUDA reported success");
    return record.wrong;
  }

  opencl::CudaDriver cuda_;
  int number_;
  void* context_ = nullptr;
  void* kernel_ = nullptr;
  void* stream_ = nullptr;
  Address buffer_ = 0;
  Address record_ = 0;
  std::map<const Port*, Lane> lanes_;
};

}  // namespace

std::unique_ptr<Port> open_cuda_port(const DeviceInfo& device, std::uint64_t size_bytes) {
  return std::make_unique<CudaPort>(device, size_bytes);
}

}  // namespace gpuvet::peer
