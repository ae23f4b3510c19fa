// memtestFunctions: keeps the buffer tester's work in the order of the caller's queue.
#include "api/memtestcl/buffer_tester.hpp"
// After the engine's headers, which choose the OpenCL version.
#include "gpuvet/compat/memtestCL_core.h"

namespace gpuvet::memtestcl {

// The work runs on the engine's queue, since receipts need one that is in order and the caller's may not be.
class LowLevel {
 public:
  struct Extent {
    uint blocks;
    uint threads;
    cl_mem memory;
    uint words_each;
  };
  using Work = std::function<void(BufferTester&, const Grid&)>;

  LowLevel(cl_context context, cl_device_id device, cl_command_queue queue) {
    opening_ = status_of([&] {
      if (queue == nullptr) throw cl::Error(CL_INVALID_COMMAND_QUEUE);
      queue_ = cl::CommandQueue(queue, true);
      tester_.reset(new BufferTester(cl::Context(context, true), cl::Device(device, true)));
      group_size_ = nominal_group_size(tester_->device().handle());
    });
  }

  [[nodiscard]] uint group_size() const { return group_size_; }

  cl_event write(const Extent& extent, cl_int& status, const Work& work) {
    cl_event event = nullptr;
    status = in_turn(extent, work);
    if (status == CL_SUCCESS) status = clEnqueueMarkerWithWaitList(queue_(), 0, nullptr, &event);
    return status == CL_SUCCESS ? event : nullptr;
  }

  cl_event write(const Extent& extent, cl_int& status, const Layout& layout) {
    return write(extent, status, [&](BufferTester& tester, const Grid& grid) { tester.write(grid, layout); });
  }

  cl_event lcg(const Extent& extent, bool in_local_memory, uint repeats, uint period, cl_int& status) {
    return write(extent, status, [&](BufferTester& tester, const Grid& grid) {
      tester.take_wrong_bits();  // of an earlier call that failed
      tester.run_lcg(in_local_memory, period, repeats, std::uint64_t{extent.blocks} * extent.threads);
      tester.write(grid, Layout::of(memory::Pattern::constant(0)));
      tester.set_bits(grid, tester.take_wrong_bits());
    });
  }

  uint verify(const Extent& extent, cl_mem device_counts, uint* host_counts, cl_int& status,
              const std::function<Layout()>& layout) {
    uint total = 0;
    status = in_turn(extent, [&](BufferTester& tester, const Grid& grid) {
      const std::vector<std::uint64_t> exact = tester.verify(grid, layout());
      total = saturated(sum_of(exact, std::identity()));
      const std::vector<uint> counts = transformed(exact, saturated);
      if (host_counts != nullptr) std::copy(counts.begin(), counts.end(), host_counts);
      if (device_counts == nullptr) return;
      tester.device().write(cl::Buffer(device_counts, true), 0, counts.size() * sizeof(uint), counts.data());
    });
    return status == CL_SUCCESS ? total : ~0U;
  }

 private:
  cl_int in_turn(const Extent& extent, const Work& work) {
    if (opening_ != CL_SUCCESS) return opening_;
    return tester_->attempt([&] {
      const Grid grid(tester_->device().context(), extent.memory, extent.blocks, extent.threads,
                      extent.words_each);
      await_caller();
      work(*tester_, grid);
      tester_->device().finish();
    });
  }

  // The caller's own kernels may rightly take far longer than ours.
  void await_caller() const {
    constexpr unsigned limit_ms = 10 * 60 * 1000;
    cl::Event marker;
    queue_.enqueueMarkerWithWaitList(nullptr, &marker);
    cl_event handle = marker();
    opencl::require_success(clRetainEvent(handle), "clRetainEvent");  // the wait releases it
    opencl::require_success(softwaitForEvents(1, &handle, nullptr, 1, limit_ms), "softwaitForEvents");
  }

  cl::CommandQueue queue_;
  Owned<BufferTester> tester_;
  cl_int opening_ = CL_SUCCESS;
  uint group_size_ = 1;  // callers divide by it
};

}  // namespace gpuvet::memtestcl

using gpuvet::memory::Pattern;
using gpuvet::memtestcl::BufferTester;
using gpuvet::memtestcl::Grid;
using gpuvet::memtestcl::Layout;

memtestFunctions::memtestFunctions(cl_context context, cl_device_id device, cl_command_queue queue)
    : low_level_(new gpuvet::memtestcl::LowLevel(context, device, queue)) {}

memtestFunctions::~memtestFunctions() { delete low_level_; }

uint memtestFunctions::max_workgroup_size() const { return low_level_->group_size(); }

cl_event memtestFunctions::writeConstant(uint nBlocks, uint nThreads, cl_mem base, uint N, uint constant,
                                         cl_int& status) const {
  return low_level_->write({nBlocks, nThreads, base, N}, status, Layout::of(Pattern::constant(constant)));
}

cl_event memtestFunctions::writePairedConstants(uint nBlocks, uint nThreads, cl_mem base, uint N,
                                                uint constant1, uint constant2, cl_int& status) const {
  return low_level_->write({nBlocks, nThreads, base, N}, status,
                           Layout::paired(nThreads, constant1, constant2));
}

cl_event memtestFunctions::writeWalking32Bit(uint nBlocks, uint nThreads, cl_mem base, uint N, bool ones,
                                             uint shift, cl_int& status) const {
  return low_level_->write({nBlocks, nThreads, base, N}, status, Layout::walking(nThreads, ones, shift));
}

cl_event memtestFunctions::writeRandomBlocks(uint nBlocks, uint nThreads, cl_mem base, uint N, uint seed,
                                             cl_int& status) const {
  return low_level_->write({nBlocks, nThreads, base, N}, status, Layout::of(Pattern::random(seed)));
}

cl_event memtestFunctions::writePairedModulo(uint nBlocks, uint nThreads, cl_mem base, uint N, uint shift,
                                             uint pattern1, uint pattern2, uint modulus, uint iters,
                                             cl_int& status) const {
  return low_level_->write({nBlocks, nThreads, base, N}, status, [&](BufferTester& tester, const Grid& grid) {
    tester.write(grid, Layout::victims(pattern1, modulus, shift));
    for (uint done = 0; modulus > 1 && done < iters; ++done) {
      tester.write(grid, Layout::others(pattern2, modulus, shift));
    }
  });
}

cl_event memtestFunctions::shortLCG0(uint nBlocks, uint nThreads, cl_mem base, uint N, uint repeats,
                                     uint period, cl_int& status) const {
  return low_level_->lcg({nBlocks, nThreads, base, N}, false, repeats, period, status);
}

cl_event memtestFunctions::shortLCG0Shmem(uint nBlocks, uint nThreads, cl_mem base, uint N, uint repeats,
                                          uint period, cl_int& status) const {
  return low_level_->lcg({nBlocks, nThreads, base, N}, true, repeats, period, status);
}

uint memtestFunctions::verifyConstant(uint nBlocks, uint nThreads, cl_mem base, uint N, uint constant,
                                      cl_mem blockErrorCount, uint* error_counts, cl_int& status) const {
  return low_level_->verify({nBlocks, nThreads, base, N}, blockErrorCount, error_counts, status,
                            [&] { return Layout::of(Pattern::constant(constant)); });
}

uint memtestFunctions::verifyPairedConstants(uint nBlocks, uint nThreads, cl_mem base, uint N, uint constant1,
                                             uint constant2, cl_mem blockErrorCount, uint* error_counts,
                                             cl_int& status) const {
  return low_level_->verify({nBlocks, nThreads, base, N}, blockErrorCount, error_counts, status,
                            [&] { return Layout::paired(nThreads, constant1, constant2); });
}

uint memtestFunctions::verifyWalking32Bit(uint nBlocks, uint nThreads, cl_mem base, uint N, bool ones,
                                          uint shift, cl_mem blockErrorCount, uint* error_counts,
                                          cl_int& status) const {
  return low_level_->verify({nBlocks, nThreads, base, N}, blockErrorCount, error_counts, status,
                            [&] { return Layout::walking(nThreads, ones, shift); });
}

uint memtestFunctions::verifyRandomBlocks(uint nBlocks, uint nThreads, cl_mem base, uint N, uint seed,
                                          cl_mem blockErrorCount, uint* error_counts, cl_int& status) const {
  return low_level_->verify({nBlocks, nThreads, base, N}, blockErrorCount, error_counts, status,
                            [&] { return Layout::of(Pattern::random(seed)); });
}

uint memtestFunctions::verifyPairedModulo(uint nBlocks, uint nThreads, cl_mem base, uint N, uint shift,
                                          uint pattern1, uint modulus, cl_mem blockErrorCount,
                                          uint* error_counts, cl_int& status) const {
  return low_level_->verify({nBlocks, nThreads, base, N}, blockErrorCount, error_counts, status,
                            [&] { return Layout::victims(pattern1, modulus, shift); });
}
