// Writes, reads, copies and mappings that arrive with a bit flipped or a part missing.
#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>
#include <optional>

#include "layer.hpp"

namespace fault_layer {
namespace {

using Bytes = std::vector<unsigned char>;

cl_icd_dispatch& before_corruption() {
  static cl_icd_dispatch table{};
  return table;
}

// Where a transfer ends: host memory, or else a buffer.
struct Destination {
  void* host = nullptr;
  cl_command_queue queue = nullptr;
  cl_mem buffer = nullptr;
  std::size_t start = 0;

  // Through a buffer of its own, since flags may forbid the host to touch this one.
  void exchange(std::size_t offset, Bytes& bytes, bool store) const {
    if (host != nullptr) {
      unsigned char* place = static_cast<unsigned char*>(host) + offset;
      std::memcpy(store ? place : bytes.data(), store ? bytes.data() : place, bytes.size());
      return;
    }
    cl_context context = nullptr;
    driver().clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void*), &context, nullptr);
    cl_mem go_between =
        driver().clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data(), nullptr);
    if (go_between == nullptr) return;
    if (store) {
      driver().clEnqueueCopyBuffer(queue, go_between, buffer, 0, start + offset, bytes.size(), 0, nullptr,
                                   nullptr);
    } else {
      driver().clEnqueueCopyBuffer(queue, buffer, go_between, start + offset, 0, bytes.size(), 0, nullptr,
                                   nullptr);
    }
    driver().clEnqueueReadBuffer(queue, go_between, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr,
                                 nullptr);
    driver().clReleaseMemObject(go_between);
  }
};

// What one rule does to one transfer.
class Damage {
 public:
  Damage(const Rule& rule, std::size_t size)
      : offset_(rule.drawn("offset", size) % size / 4 * 4),
        bit_(rule.has("drop") ? std::nullopt : std::optional(rule.drawn("bit", 32))),
        bytes_(std::min<std::size_t>(rule.number("drop", 4), size - offset_)) {}

  [[nodiscard]] std::size_t offset() const { return offset_; }

  // A dropped part keeps what the destination holds at this call; without the call, zeros.
  void remember(const Destination& destination) {
    if (!bit_) destination.exchange(offset_, bytes_, false);
  }

  // Returns the damage that undoes this one.
  Damage inflict(const Destination& destination) {
    Damage repair = *this;
    repair.remember(destination);
    if (bit_) {
      destination.exchange(offset_, bytes_, false);
      bytes_[*bit_ / 8 % bytes_.size()] ^= 1U << *bit_ % 8;
    }
    destination.exchange(offset_, bytes_, true);
    return repair;
  }

 private:
  std::size_t offset_;
  std::optional<std::uint64_t> bit_;
  Bytes bytes_;
};

struct Corruption {
  std::mutex mutex;
  std::multimap<void*, Damage> at_unmap;  // by mapped pointer
};

Corruption& corruption() {
  static Corruption instance;
  return instance;
}

std::vector<Damage> damage_for(const std::string& call, const std::string& direction, std::size_t size) {
  const std::lock_guard lock(corruption().mutex);
  std::vector<Damage> damage;
  for (Rule* rule : active_rules("corrupt")) {
    if (size == 0 || size < rule->number("least", 0) || size > rule->number("most", size)) continue;
    if (!rule->matches("call", call) || !rule->matches("direction", direction) || !rule->fires()) continue;
    log("corrupt " + call + " " + std::to_string(damage.emplace_back(*rule, size).offset()));
  }
  return damage;
}

cl_int corrupted(const char* call, const char* direction, const Destination& destination, std::size_t size,
                 const std::function<cl_int()>& enqueue) {
  std::vector<Damage> damage = damage_for(call, direction, size);
  if (damage.empty()) return enqueue();
  driver().clFinish(destination.queue);
  for (Damage& one : damage) one.remember(destination);
  const cl_int result = enqueue();
  if (result != CL_SUCCESS) return result;
  driver().clFinish(destination.queue);
  for (Damage& one : damage) one.inflict(destination);
  return result;
}

cl_int corrupt_write(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                     const void* host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return corrupted("clEnqueueWriteBuffer", "to_device", {nullptr, queue, buffer, offset}, size, [&] {
    return before_corruption().clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, waits,
                                                    wait_list, event);
  });
}

cl_int corrupt_read(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                    void* host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return corrupted("clEnqueueReadBuffer", "from_device", {host, queue}, size, [&] {
    return before_corruption().clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, waits,
                                                   wait_list, event);
  });
}

cl_int corrupt_copy(cl_command_queue queue, cl_mem source, cl_mem target, size_t from, size_t to, size_t size,
                    cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return corrupted("clEnqueueCopyBuffer", "on_device", {nullptr, queue, target, to}, size, [&] {
    return before_corruption().clEnqueueCopyBuffer(queue, source, target, from, to, size, waits, wait_list,
                                                   event);
  });
}

// A mapping may be the device's memory itself. So what an unmap is to drop is remembered here, and damage to
// a mapping that is only read is repaired at the unmap.
void* corrupt_map(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                  size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event, cl_int* error) {
  void* host = before_corruption().clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, waits,
                                                      wait_list, event, error);
  if (host == nullptr) return host;
  const bool writes = (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0;
  std::vector<Damage> now =
      damage_for("clEnqueueMapBuffer", "from_device", (flags & CL_MAP_READ) != 0 ? size : 0);
  std::vector<Damage> later = damage_for("clEnqueueUnmapMemObject", "to_device", writes ? size : 0);
  if (now.empty() && later.empty()) return host;
  driver().clFinish(queue);
  for (Damage& one : later) one.remember({host});
  for (Damage& one : now) {
    const Damage repair = one.inflict({host});
    if (!writes) later.insert(later.begin(), repair);
  }
  const std::lock_guard lock(corruption().mutex);
  for (const Damage& one : later) corruption().at_unmap.emplace(host, one);
  return host;
}

cl_int corrupt_unmap(cl_command_queue queue, cl_mem buffer, void* host, cl_uint waits,
                     const cl_event* wait_list, cl_event* event) {
  {
    const std::lock_guard lock(corruption().mutex);
    const auto [first, last] = corruption().at_unmap.equal_range(host);
    for (auto entry = first; entry != last; ++entry) entry->second.inflict({host});
    corruption().at_unmap.erase(host);
  }
  return before_corruption().clEnqueueUnmapMemObject(queue, buffer, host, waits, wait_list, event);
}

}  // namespace

void install_transfers(cl_icd_dispatch& table) {
  before_corruption() = table;
  table.clEnqueueWriteBuffer = corrupt_write;
  table.clEnqueueReadBuffer = corrupt_read;
  table.clEnqueueCopyBuffer = corrupt_copy;
  table.clEnqueueMapBuffer = corrupt_map;
  table.clEnqueueUnmapMemObject = corrupt_unmap;
}

}  // namespace fault_layer
