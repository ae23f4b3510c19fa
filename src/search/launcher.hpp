// Launches the search's kernels. search.cl is the device's half.
#pragma once

#include "base/seed.hpp"
#include "device/cuda/cluster_launcher.hpp"
#include "device/opencl/launch_tracker.hpp"
#include "search/inputs.hpp"

namespace gpuvet::search {

// For each work-item, as search.cl has them.
inline constexpr std::size_t scratch_words = 8;

struct Built {
  Batch batch;
  cl::Kernel kernel;
};

// A work-item that kept the search company, and was wrong.
struct CompanyError {
  Role role = Role::multiplies;
  Lane where;
  std::uint32_t expected = 0;
  std::uint32_t actual = 0;
};

// The functions after launch() are about the latest launch.
class Launcher {
 public:
  // Mixed launches read `swept_bytes` of memory, and `seed` gives them their data.
  Launcher(opencl::Device& device, opencl::LaunchTracker& tracker, const Target& target,
           std::uint64_t swept_bytes, std::uint64_t seed);

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] Inputs& inputs() { return inputs_; }
  [[nodiscard]] const Window& window() const { return window_; }

  // Takes the memory for tables with rows of that length, as load() otherwise does.
  void reserve(std::size_t row_words);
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

  // The same in two parts, for a batch without clusters. Nothing else may be asked between them.
  void start(const Built& built, const Window& window, bool all_teams = true);
  Seconds finish();

  // The compute units that ran it, in order, where the device tells.
  [[nodiscard]] std::vector<std::uint32_t> units() const;

  // Whether every quarter of every unit had its share of the warps that searched, as far as the device tells.
  [[nodiscard]] bool reached_all_lanes() const;

  // How many slots of a unit held a warp, on average. Zero where the device does not tell.
  [[nodiscard]] double warp_slots() const;

  // From the groups' records, which came back with the launch.
  [[nodiscard]] bool teams_agree() const;
  // The units of the searching groups that do not, or their teams where the device does not tell.
  [[nodiscard]] std::set<std::uint32_t> dissenting_units() const;
  [[nodiscard]] Digests read_digests() const;
  [[nodiscard]] std::vector<CompanyError> read_company_errors() const;

 private:
  [[nodiscard]] opencl::RecordedLaunch prepare(const Built& built, const Window& window, bool all_teams);
  [[nodiscard]] cl_uint result_words() const;
  void keep_records(std::span<const cl_uint> results);

  opencl::Device& device_;
  opencl::LaunchTracker& tracker_;
  Target target_;
  std::array<cl::Buffer, 3> rows_;
  std::size_t row_words_ = 0;
  cl::Buffer digests_buffer_;
  cl::Buffer scratch_;
  Inputs inputs_;
  Rng keys_;
  std::optional<opencl::ClusterLauncher> clusters_;
  Window window_;
  opencl::LaunchTracker::Started started_;
  std::uint32_t teams_ = 0;
  std::vector<GroupRecord> groups_;
};

}  // namespace gpuvet::search
