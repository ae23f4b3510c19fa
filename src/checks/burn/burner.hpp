// Keeps a load running, and verifies the products that it counts. The first product of each set of inputs is
// verified by the host. The later ones, with their tiles on other compute units and their results all over
// memory, must equal it bit for bit. Exact inputs alternate with full-mantissa ones.
#pragma once

#include <future>

#include "checks/burn/loads.hpp"
#include "checks/burn/sizing.hpp"
#include "memory/region.hpp"

namespace gpuvet::burn {

class Burner {
 public:
  // Throws Unsupported.
  Burner(CheckContext& context, const LoadKind& kind, const BurnSettings& settings);

  // Runs and verifies at least two products, and as many more as fit in about `time`, or in 100 ms.
  void burn(Seconds time);
  // As often as it takes, and at least once.
  void burn_for(Seconds time);
  // The same, with a note of what ran.
  void burn_with_note(Seconds time);

  [[nodiscard]] const Load& load() const { return *load_; }
  // In operations a second. Nothing for a short burn, which is mostly its first reference.
  [[nodiscard]] std::optional<double> rate() const;

 private:
  using References = std::array<Reference, 2>;
  struct Round {
    VerifiedProduct* product;
    memory::Span slot;
    opencl::LaunchTracker::Receipt comparison;
    cl::Event comparing;
  };

  std::uint64_t take_workspace(std::uint64_t budget_bytes);
  void take_slots();
  void start_next_references();
  bool verify_inputs();
  void test_comparison();
  std::vector<Round> enqueue_rounds(std::size_t count);

  CheckContext& context_;
  std::unique_ptr<Load> load_;
  BurnSettings settings_;
  Fit fit_;
  std::vector<VerifiedProduct> products_;  // the exact one, then the other
  std::unique_ptr<memory::Region> region_;
  memory::Spans slots_;
  std::uint64_t rounds_ = 0;
  std::uint64_t epoch_ = 0;
  Seconds epoch_end_{0};
  std::optional<References> unverified_;
  bool comparison_tested_ = false;
  std::future<References> next_references_;
  std::uint64_t products_done_ = 0;
  Seconds time_{0};
  Seconds verifying_time_{0};
};

}  // namespace gpuvet::burn
