// Writes and verifies layouts in a buffer that the caller owns. The engine's kernels take whole half MiBs
// that hold one of its patterns, and the host takes the rest.
#pragma once

#include "api/memtestcl/layout.hpp"
#include "api/memtestcl/tester_context.hpp"

namespace gpuvet::memtestcl {

// The start of a caller's buffer, as `blocks` stretches that have an error count each.
struct Grid {
  // Throws unless the buffer is of this context, and holds all of it.
  Grid(const cl::Context& context, cl_mem memory, std::uint32_t block_count, std::uint32_t threads,
       std::uint32_t words_each);

  [[nodiscard]] std::uint64_t words() const { return blocks * block_words; }

  cl::Buffer buffer;
  std::uint64_t blocks;
  std::uint64_t block_words;
};

class BufferTester : public TesterContext {
 public:
  using TesterContext::TesterContext;

  // These are for use inside attempt().
  void write(const Grid& grid, const Layout& layout);
  // Sets that many bits from the start, or as many as there are, in words that are zero.
  void set_bits(const Grid& grid, std::uint64_t bits);
  // The wrong bits of each block.
  std::vector<std::uint64_t> verify(const Grid& grid, const Layout& layout);

 private:
  memory::Sweeper& sweeper();
  void write_on_host(const Grid& grid, const Layout& layout, std::uint64_t from, std::uint64_t to);
  std::uint64_t count_on_host(const Grid& grid, const Layout& layout, std::uint64_t from, std::uint64_t to,
                              std::vector<std::uint64_t>& counts);
  void share_out(const Grid& grid, const Layout& layout, const memory::Mismatches& found,
                 std::vector<std::uint64_t>& counts);

  std::optional<memory::Sweeper> sweeper_;  // made at its first use, as is the next
  std::optional<memory::Canary> canary_;
  std::uint64_t verifications_ = 0;
};

}  // namespace gpuvet::memtestcl
