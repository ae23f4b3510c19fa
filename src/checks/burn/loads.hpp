// What the burn checks share: loads by name, and the parts of their descriptions.
#pragma once

#include "checks/burn/product.hpp"

namespace gpuvet::burn {

// A value of burn.power's parameter `load`.
struct LoadKind {
  enum class Units {
    vector,
    matrix,          // skipped where there are none
    matrix_or_fp16,  // the same, but in fp16 where they lack the format
    matrix_or_fp32,  // or else on the vector units, with a note
    fastest_blas,    // the BLAS's matrix instructions where it has any, and else the vector units
  };

  std::string name;
  NumberFormat format;
  Units units;
  bool shallow = false;  // as in BurnSettings
};

// What usually draws the most power.
inline const LoadKind strongest_kind{"bf16", NumberFormat::bf16, LoadKind::Units::matrix_or_fp32};

const std::vector<LoadKind>& all_kinds();

// Throws Unsupported.
std::unique_ptr<Load> make_load(CheckContext& context, const LoadKind& kind);

// The programs that those will need, for building ahead.
std::vector<opencl::Source> matrix_sources(const opencl::Device& device);

// A check that runs for its parameter `time`, and makes room for itself.
Check timed_check(std::string name, std::string summary, ByLevel<bool> levels, ByLevel<double> seconds,
                  std::function<void(CheckContext&)> run);
// It gains the parameter `instruction`, and has the matrix kernels built ahead.
Check on_matrix_units(Check check);
Check with_varying_load(Check check);

}  // namespace gpuvet::burn
