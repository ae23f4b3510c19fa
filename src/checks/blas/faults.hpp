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
  // Counts a part that is the same in two runs, and beyond the `limit` of any right result.
  void add_impossible(std::uint64_t address, std::size_t part, std::uint64_t actual, double limit);
  // Counts rows that have wrong checksums, until a wrong word is added.
  void add_wrong_rows(const std::vector<std::size_t>& rows);
  // Says that this element's row and its column both have wrong words.
  void mark(std::uint64_t address);

  // Reports them, and returns whether there were any. Throws Failure where none could be named. The
  // buffers then hold another run's result.
  bool report();

 private:
  void add_words(std::uint64_t address, std::size_t part, std::uint64_t expected, std::uint64_t actual,
                 bool traces);
  // Returns the fault if the report has room to list it.
  Fault* add_word(std::uint64_t offset, std::uint32_t expected, std::uint32_t actual);
  void expect(std::uint64_t address, std::size_t part, std::uint64_t expected, double tolerance);
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t address, std::size_t part) const;
  // "C(1,2) of sgemm with M = 8, N = 8, K = 8".
  [[nodiscard]] std::string name_of(std::uint64_t address, std::size_t part) const;

  BlasRunner& runner_;
  const Stored& stored_;
  std::string remark_;
  Tally tally_;
  std::vector<Fault> faults_;
  std::vector<Reproducer::Expectation> expectations_;
  std::set<std::size_t> wrong_lines_;   // as they lie in memory
  std::set<std::size_t> wrong_places_;  // along those
  bool runs_differ_ = false;
  std::uint64_t unnamed_words_ = 0;  // that are wrong, though the right ones are not known
  std::string unnamed_reason_;
};

}  // namespace gpuvet::blas
