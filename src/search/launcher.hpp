// Launches the search's kernels. search.cl is the device's half.
#pragma once

#include "device/cuda/cluster_launcher.hpp"
#include "device/opencl/launch_tracker.hpp"
#include "search/digests.hpp"
#include "search/kernels.hpp"

namespace gpuvet::search {

struct Built {
  Batch batch;
  cl::Kernel kernel;
};

// The functions after launch() are about the latest launch.
class Launcher {
 public:
  Launcher(opencl::Device& device, opencl::LaunchTracker& tracker, const Target& target);

  [[nodiscard]] const Target& target() const { return target_; }

  // The operands of the launches to come.
  void load(const OperandTable& table);
  // The first words of one of their rows, as the device holds them.
  [[nodiscard]] std::vector<std::uint32_t> read_row(std::size_t row, std::size_t words) const;

  // Needed before a batch can run in clusters. Throws cuda::Error.
  void open_clusters();
  // Tries a launch with no work.
  bool gets_clusters(const Built& built);
  // Waits for it, and returns its time. Without `all_teams`, only as many run as one result needs.
  Seconds launch(const Built& built, const Window& window, bool all_teams = true);

  // The compute unit of each group, where the device tells.
  [[nodiscard]] std::vector<std::uint32_t> units() const;

  // From each work-item's summary of all its digests, which is quick to read.
  [[nodiscard]] bool teams_agree();
  [[nodiscard]] Digests read_digests() const;

 private:
  opencl::Device& device_;
  opencl::LaunchTracker& tracker_;
  Target target_;
  std::array<cl::Buffer, 3> rows_;
  std::size_t row_words_ = 0;
  cl::Buffer digests_buffer_;
  cl::Buffer summaries_buffer_;
  cl::Buffer scratch_;
  std::optional<opencl::ClusterLauncher> clusters_;
  Window window_;
  std::uint32_t teams_ = 0;
  std::vector<cl_uint> groups_;
  std::vector<std::uint32_t> summaries_;
};

}  // namespace gpuvet::search
