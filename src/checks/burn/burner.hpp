// Keeps a load running, and verifies the products that it counts. The first product of each set of inputs is
// verified by the host. The later ones, with their tiles on other compute units and their results all over
// memory, must equal it bit for bit. Exact inputs alternate with full-mantissa ones.
#pragma once

#include <future>

#include "checks/burn/product.hpp"
#include "memory/region.hpp"

namespace gpuvet::burn {

struct BurnSettings {
  Seconds time{0};  // about how long it will run, which limits the work of a reference
  std::uint64_t seed = 0;
  bool spread = true;    // results go to all the memory that may be tested, rather than a few slots
  bool shallow = false;  // short sums, so that memory is as busy as the arithmetic units
  bool wide = false;     // as in Inputs
  Seconds product_time = opencl::launch_aim;  // at most
};

// Of all the burners of one check.
struct Totals {
  double operations = 0;
  std::uint64_t products = 0;
  std::uint64_t spread_bytes = 0;
  Seconds time{0};
  Seconds verifying_time{0};

  // A shorter burn is mostly its first reference, and its rate would say nothing of the device.
  [[nodiscard]] bool has_rate() const { return products > 0 && time > Seconds(0.25); }
  void publish(CheckContext& context) const;
};

class Burner {
 public:
  Burner(CheckContext& context, Load& load, const BurnSettings& settings, Totals& totals);

  // Runs and verifies at least two products, and as many more as fit in about `time`, or in 100 ms.
  void burn(Seconds time);

  [[nodiscard]] const ProductSize& size() const { return size_; }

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
  Load& load_;
  BurnSettings settings_;
  Totals& totals_;
  ProductSize size_;
  Seconds product_time_{0};
  std::vector<VerifiedProduct> products_;  // the exact one, then the other
  std::unique_ptr<memory::Region> region_;
  memory::Spans slots_;
  std::uint64_t rounds_ = 0;
  std::uint64_t epoch_ = 0;
  Seconds epoch_end_{0};
  std::optional<References> unverified_;
  bool comparison_tested_ = false;
  std::future<References> next_references_;
};

}  // namespace gpuvet::burn
