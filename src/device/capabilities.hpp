// What a device can do, as its driver tells it once. Every choice between a vendor's path and the portable
// one reads this.
#pragma once

#include <set>

#include "device/opencl/cl.hpp"
#include "model/names.hpp"

namespace gpuvet {

// The instructions of its maker's own that a device's compiler takes beside OpenCL C.
enum class InstructionSet {
  portable,  // none
  ptx,
  amd,  // those that all of AMD's cards have; the next six add matrix instructions
  cdna1,
  cdna2,
  cdna3,
  cdna4,
  rdna3,
  rdna4,
  xmx8,  // Intel's matrix instructions, by the width of their sub-group
  xmx16,
};

// As the catalogue of instruction forms has them, and in capitals the kernels.
constexpr auto names_of(InstructionSet /*tag*/) {
  return word_list("portable", "ptx", "amd", "cdna1", "cdna2", "cdna3", "cdna4", "rdna3", "rdna4", "xmx8",
                   "xmx16");
}

struct Capabilities {
  InstructionSet instruction_set = InstructionSet::portable;
  std::uint32_t sm = 0;  // with PTX, the compute capability, as 90 for 9.0
  std::set<std::string> extensions;
  bool images = false;
  bool keeps_subnormals = true;   // of fp32, in OpenCL C
  bool rounds_to_nearest = true;  // the embedded profile allows rounding towards zero instead
  bool unified_memory = false;
  bool narrow_addresses = false;  // of 32 bits
  // It runs a group's work-items one after another, as a CPU does, and so gains nothing from many.
  bool runs_items_in_turn = false;
  std::size_t largest_group = 0;
  std::uint64_t local_bytes = 0;  // as the driver states

  static Capabilities of(const cl::Device& device);

  [[nodiscard]] bool has(const std::string& extension) const { return extensions.contains(extension); }
  [[nodiscard]] bool has_ptx() const { return instruction_set == InstructionSet::ptx; }
  [[nodiscard]] bool has_amd_builtins() const {
    return instruction_set >= InstructionSet::amd && instruction_set <= InstructionSet::rdna4;
  }
  // Zero without Intel's matrix instructions.
  [[nodiscard]] std::uint32_t xmx_width() const;

  // Whether a real card has confirmed what gpuvet expects of these instructions. Where none has, an answer
  // that is wrong alike on all units may be gpuvet's own mistake, and so is no failure.
  [[nodiscard]] bool is_confirmed() const { return sm == 90; }

  // As Blackwell for data centres has.
  [[nodiscard]] bool has_tensor_memory() const { return sm >= 100 && sm < 120; }

  // How many warps a unit of NVIDIA's holds at once.
  [[nodiscard]] std::uint32_t warp_slots() const;

  // NVIDIA's driver states 48 KiB of local memory on every card, but lets a kernel declare all that the card
  // has. Zero elsewhere.
  [[nodiscard]] std::uint64_t unstated_local_bytes() const;
};

}  // namespace gpuvet
