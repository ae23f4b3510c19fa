// The catalogue of instruction forms. A form is one instruction with its types and modes, such as fma.rz.f32.
// portable.txt describes the columns of the catalogue's files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "search/forms/number.hpp"

namespace gpuvet::instructions {

// How far a result may be from the true value: by the largest of these.
struct Bound {
  Real ulps = 0;
  Real relative = 0;
  Real absolute = 0;
  int sum_bits = 0;      // of a matrix form: the bits of its largest term that a sum keeps
  bool unknown = false;  // nothing is documented, so units are only compared with each other

  [[nodiscard]] bool is_exact() const { return ulps == 0 && relative == 0 && absolute == 0; }
};

struct Form {
  std::string name;
  std::size_t line = 0;  // its place in its catalogue
  NumberType result;
  std::vector<NumberType> operands;
  std::vector<std::string> needs;
  std::uint32_t cost = 1;  // it is run this many times less often than a cheap form
  Bound bound;
  std::string code;
  std::vector<std::string> words;  // of its name, without the "cl", "amd" or "intel" at its start

  [[nodiscard]] const std::string& operation() const { return words.front(); }
  [[nodiscard]] bool has(std::string_view word) const;
  [[nodiscard]] bool requires_that(std::string_view need) const;
  [[nodiscard]] bool is_portable() const { return name.starts_with("cl."); }
  // AMD's and Intel's, whose code is OpenCL C on whole registers.
  [[nodiscard]] bool is_builtin() const { return name.starts_with("amd.") || name.starts_with("intel."); }
  [[nodiscard]] bool is_product() const {
    return operation().ends_with("mma") || operation() == "mfma" || operation() == "dpas";
  }
  // How many neighbouring work-items make its results together: a power of two up to 128.
  [[nodiscard]] std::uint32_t block() const;
};

// Throws std::invalid_argument, which quotes the line.
std::vector<Form> parse_forms(std::string_view text);

// Where several forms fail in one lane, the earliest is the likeliest cause: later ones are built on it.
const std::vector<Form>& general_forms();
const std::vector<Form>& matrix_forms();

}  // namespace gpuvet::instructions
