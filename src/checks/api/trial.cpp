#include "checks/api/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checks/api/checks.hpp"

namespace gpuvet::api {
namespace {

constexpr std::size_t guard_bytes = 64;
constexpr std::size_t page_bytes = 4096;

}  // namespace

Trial::Trial(Rig& rig, const opencl::Device& device, std::string name, std::uint64_t seed)
    : rig_(rig), device_(&device), name_(std::move(name)), dice_(seed), turn_(dice_.below(2)) {}

// After an error, commands may still be using the host's memory. If they cannot be awaited, they keep it.
Trial::~Trial() {
  try {
    if (busy_) device_->finish();
  } catch (const std::exception&) {
    [[maybe_unused]] const Lent* abandoned = lent_.release();
  }
}

Mode Trial::next_mode() { return ++turn_ % 2 == 0 ? Mode::blocking : Mode::non_blocking; }

void Trial::move_to(const opencl::Device& device) {
  settle();
  device_ = &device;
}

Mirror Trial::create(std::size_t size_bytes, cl_mem_flags flags) {
  const auto store = std::make_shared<Bytes>(noise(dice_, size_bytes));
  std::span<std::uint8_t> host;
  if ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0) {
    // On a page's edge, where a driver can use it without a copy.
    Bytes& block = lent_->to_buffers.emplace_back(size_bytes + 2 * page_bytes);
    host = std::span(block).subspan(page_bytes - reinterpret_cast<std::uintptr_t>(block.data()) % page_bytes,
                                    size_bytes);
    std::copy(store->begin(), store->end(), host.begin());
  }
  Mirror mirror{{device_->context(), flags, size_bytes, host.data()}, flags, buffers_++, store, *store};
  held_.push_back(mirror.buffer);
  if ((flags & CL_MEM_COPY_HOST_PTR) != 0) std::fill(host.begin(), host.end(), 0);  // it is ours again
  if (!host.empty()) return mirror;
  if (mirror.host_writes()) {
    write(mirror, mirror.whole(), Mode::blocking);
  } else {
    copy(create(size_bytes), mirror.whole(), mirror, 0);
  }
  return mirror;
}

Mirror Trial::carve(const Mirror& parent, Piece piece) {
  const cl_buffer_region region{piece.offset, piece.size_bytes};
  cl::Buffer whole = parent.buffer;
  return {whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region), parent.flags, buffers_++,
          parent.store, parent.at(piece)};
}

void Trial::write(const Mirror& to, Piece piece, Mode mode) {
  // Each byte changes, so that even a write of one cannot be lost unseen.
  Bytes data = noise(dice_, piece.size_bytes);
  const std::span<std::uint8_t> record = to.at(piece);
  for (std::size_t at = 0; at < data.size(); ++at) {
    if (data[at] == record[at]) data[at] ^= 0xff;
    record[at] = data[at];
  }
  send(data, mode, [&](void* host, cl_bool blocking, const std::vector<cl::Event>* after, cl::Event* done) {
    device_->queue().enqueueWriteBuffer(to.buffer, blocking, piece.offset, piece.size_bytes, host, after,
                                        done);
  });
}

void Trial::read(const Mirror& from, Piece piece, Mode mode) {
  const std::span<const std::uint8_t> expected = from.at(piece);
  fetch(complement(expected), {expected.begin(), expected.end()},
        {from.number, piece.offset,
         fmt::format("a {} read of {} bytes at {}", mode == Mode::blocking ? "blocking" : "non-blocking",
                     piece.size_bytes, piece.offset)},
        mode, [&](void* host, cl_bool blocking, const std::vector<cl::Event>* after, cl::Event* done) {
          device_->queue().enqueueReadBuffer(from.buffer, blocking, piece.offset, piece.size_bytes, host,
                                             after, done);
        });
}

void Trial::copy(const Mirror& from, Piece piece, const Mirror& to, std::size_t to_offset) {
  busy_ = true;
  device_->queue().enqueueCopyBuffer(from.buffer, to.buffer, piece.offset, to_offset, piece.size_bytes);
  std::copy_n(from.at(piece).begin(), piece.size_bytes, to.bytes.subspan(to_offset).begin());
}

void Trial::relay(const Mirror& from, Piece piece, const Mirror& to, std::size_t to_offset) {
  opencl::Device& device = rig_.device();
  cl::Kernel kernel(device.build(source(device)), "api_relay");
  opencl::set_arguments(kernel, from.buffer, static_cast<cl_uint>(piece.offset), to.buffer,
                        static_cast<cl_uint>(to_offset), static_cast<cl_uint>(piece.size_bytes));
  const std::size_t group = device.group_size(kernel, 64);
  busy_ = true;
  rig_.ledger().launch(kernel, (piece.size_bytes + group - 1) / group, group);
  // At once, so that a launch that did nothing is not taken for wrong data.
  rig_.ledger().settle();
  std::copy_n(from.at(piece).begin(), piece.size_bytes, to.bytes.subspan(to_offset).begin());
}

void Trial::fill(const Mirror& to, Piece piece, std::size_t pattern_bytes) {
  const Bytes& pattern = lent_->to_commands.emplace_back(noise(dice_, pattern_bytes));
  busy_ = true;
  opencl::require_success(clEnqueueFillBuffer(device_->queue()(), to.buffer(), pattern.data(), pattern_bytes,
                                              piece.offset, piece.size_bytes, 0, nullptr, nullptr),
                          "clEnqueueFillBuffer");
  for (std::size_t at = 0; at < piece.size_bytes; ++at)
    to.bytes[piece.offset + at] = pattern[at % pattern_bytes];
}

// Half of the time, at an address that is not aligned.
std::span<std::uint8_t> Trial::stage(const Bytes& data, const Bytes& guard) {
  const std::size_t skew = dice_.below(2) == 0 ? 0 : 1 + dice_.below(15);
  Bytes& block = lent_->to_commands.emplace_back(skew);
  block.reserve(skew + data.size() + 2 * guard.size());
  for (const Bytes* part : {&guard, &data, &guard}) block.insert(block.end(), part->begin(), part->end());
  return std::span(block).subspan(skew + guard.size(), data.size());
}

cl::Event Trial::enqueue(void* host, Mode mode, const Transfer& transfer) {
  busy_ = true;
  cl::Event done;
  if (mode == Mode::blocking) {
    transfer(host, CL_TRUE, nullptr, nullptr);
  } else {
    transfer(host, CL_FALSE, &last_, &done);
    last_ = {done};
  }
  return done;
}

void Trial::send(const Bytes& data, Mode mode, const Transfer& transfer) {
  const std::span<std::uint8_t> host = stage(data);
  enqueue(host.data(), mode, transfer);
  // A blocking write has done with the host's memory when it returns.
  if (mode == Mode::blocking) std::fill(host.begin(), host.end(), 0);
}

void Trial::fetch(const Bytes& poison, Bytes expected, Origin origin, Mode mode, const Transfer& transfer) {
  Bytes guard = noise(dice_, guard_bytes);
  const std::span<std::uint8_t> host = stage(poison, guard);
  Landing landing{host, std::move(expected), std::move(guard), std::move(origin),
                  enqueue(host.data(), mode, transfer)};
  if (mode == Mode::blocking) return inspect(landing);
  awaited_.push_back(std::move(landing));
}

void Trial::inspect(const Landing& landing) {
  const std::span<const std::uint8_t> host = landing.host;
  const Origin& origin = landing.origin;
  compare(landing.expected, host, origin);
  compare(landing.guard, {host.data() - guard_bytes, guard_bytes},
          {origin.buffer, 0, "the host's guard bytes before " + origin.what});
  compare(landing.guard, {host.data() + host.size(), guard_bytes},
          {origin.buffer, 0, "the host's guard bytes after " + origin.what});
}

// Faults are words of the buffer, in which bytes that were not read count as zero.
void Trial::compare(std::span<const std::uint8_t> expected, std::span<const std::uint8_t> actual,
                    const Origin& origin) {
  rig_.verified(expected.size());
  if (std::equal(expected.begin(), expected.end(), actual.begin())) return;
  Tally tally;
  std::vector<Fault> faults;
  const std::uint64_t end = origin.offset + expected.size();
  for (std::uint64_t word = origin.offset / 4 * 4; word < end; word += 4) {
    Fault fault{.buffer = origin.buffer, .offset = word};
    for (std::uint64_t at = std::max(word, origin.offset); at < std::min(word + 4, end); ++at) {
      fault.expected.bits |= std::uint32_t{expected[at - origin.offset]} << at % 4 * 8;
      fault.actual.bits |= std::uint32_t{actual[at - origin.offset]} << at % 4 * 8;
    }
    if (fault.expected == fault.actual) continue;
    tally.add_word(word, fault.expected.bits, fault.actual.bits);
    if (faults.size() >= rig_.room_for_faults()) continue;
    fault.detail = fmt::format("in case {}, offset {:#x} in {}", name_, word, origin.what);
    if (device_ != &rig_.device()) {
      fault.detail += " by " + device_->info().pci.value_or(device_->info().name);
    }
    faults.push_back(std::move(fault));
  }
  rig_.found(tally, std::move(faults));
}

void Trial::settle() {
  // Each is compared on the word of its own event, before anything else has waited for the queue.
  for (const Landing& landing : std::exchange(awaited_, {})) {
    device_->wait(landing.event);
    inspect(landing);
  }
  if (busy_) device_->finish();
  busy_ = false;
  last_.clear();
  lent_->to_commands.clear();
}

}  // namespace gpuvet::api
