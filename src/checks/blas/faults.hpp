// Collects the wrong words of one result, ties them to compute units, and makes the reproducer.
#pragma once

#include "checks/blas/blas_runner.hpp"

namespace gpuvet::blas {

class Faults {
 public:
  // The result is that of the runner's latest call. `remark` follows the name of each element.
  Faults(BlasRunner& runner, const Stored& stored, std::string remark = "")
      : runner_(runner), stored_(stored), remark_(std::move(remark)) {}

  // Adds the words that differ. A right result may be `tolerance` away from `expected`.
  void add_part(std::uint64_t address, std::size_t part, std::uint64_t expected, std::uint64_t actual,
                double tolerance = 0);
  // The same where two runs differ, and either may be right.
  void add_difference(std::uint64_t address, std::size_t part, std::uint64_t first, std::uint64_t second);
  void add_guard(std::uint64_t offset, std::uint32_t actual);

  // Reports them. Returns whether there were any.
  bool report();
  // The same, for a part that no rounding explains. Throws Failure.
  [[noreturn]] void report_impossible(std::uint64_t address, std::size_t part, std::uint64_t actual,
                                      double limit);

 private:
  void add_words(std::uint64_t address, std::size_t part, std::uint64_t expected, std::uint64_t actual,
                 bool traces);
  // Returns the fault if the report has room to list it.
  Fault* add_word(std::uint64_t offset, std::uint32_t expected, std::uint32_t actual);
  void expect(std::uint64_t address, std::size_t part, std::uint64_t expected, double tolerance);
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t address, std::size_t part) const;
  // "C(1,2) of sgemm with M = 8, N = 8, K = 8".
  [[nodiscard]] std::string name_of(std::uint64_t address, std::size_t part) const;
  void offer(const std::string& what);

  BlasRunner& runner_;
  const Stored& stored_;
  std::string remark_;
  Tally tally_;
  std::vector<Fault> faults_;
  std::vector<Reproducer::Expectation> expectations_;
};

}  // namespace gpuvet::blas
