// Evidence that launches ran. Each work-group adds a number made of its index and a token that only this
// launch knows to a signature, and the host checks the sum.
#pragma once

#include <span>

#include "device/opencl/device.hpp"
#include "device/opencl/recording.hpp"

namespace gpuvet::opencl {

struct DidNotRun : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class LaunchTracker {
 public:
  struct Receipt {
    cl_uint entry = 0;  // the first stripe of its signature
    cl_uint results = 0;
    cl_uint token = 0;
    cl_uint signature = 0;  // what the stripes must add up to
    cl_uint words = 0;
  };

  explicit LaunchTracker(Device& device);

  // receipt.cl followed by `text`.
  static std::string with_receipts(std::string_view text);

  // Sets the kernel's last three arguments for a launch of `groups` work-groups, and reserves `words` words
  // for its results.
  Receipt issue(cl::Kernel& kernel, std::uint64_t groups, cl_uint words = 0);

  // Sends the device the command that zeroes the receipts, which issue() otherwise queues when it is needed.
  void clear();

  // Sets those arguments for a launch that is to leave no evidence.
  static void waive(cl::Kernel& kernel);

  // Issues a receipt and enqueues a launch in one dimension.
  Receipt launch(cl::Kernel& kernel, std::uint64_t groups, std::size_t group_size, cl_uint words = 0,
                 cl::Event* event = nullptr);

  struct Outcome {
    std::span<const cl_uint> results;  // until the next confirm()
    Seconds time;
  };
  struct Started {
    Receipt receipt;
    cl::Event event;
    Seconds time;
  };
  // Launches, and sends the queue to the device.
  Started start(const RecordedLaunch& recorded, cl_uint words = 0);
  // Waits and confirms.
  Outcome finish(const Started& started);
  Outcome run(const RecordedLaunch& recorded, cl_uint words = 0) { return finish(start(recorded, words)); }

  // Whether it is time to confirm. There is still room for thousands of launches without results.
  [[nodiscard]] bool nearly_full() const { return used_ > capacity_words / 2; }

  // Waits for the queue, and throws DidNotRun unless every work-group of every launch has signed.
  void confirm();

  // Forgets launches that will not be confirmed, as after an error.
  void abandon();

  // A launch's results, from one confirm() to the next.
  [[nodiscard]] std::span<const cl_uint> results(const Receipt& receipt) const {
    return std::span(copy_).subspan(receipt.results, receipt.words);
  }

 private:
  void enqueue_clearing();

  static constexpr cl_uint capacity_words = 256 * 1024;
  // A page holds the signatures of 64 launches.
  static constexpr cl_uint stripes = 16;
  static constexpr cl_uint stripe_words = 64;

  Device& device_;
  cl::Buffer buffer_;
  std::vector<Receipt> open_;
  std::vector<cl_uint> copy_;
  cl_uint used_ = 0;
  cl_uint dirty_words_ = capacity_words;
  std::uint64_t issued_;
};

}  // namespace gpuvet::opencl
