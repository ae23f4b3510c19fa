#include "search/target.hpp"

#include <fmt/format.h>

namespace gpuvet::search {

// There is a team for each unit, and on NVIDIA it has a warp for every slot. Other GPUs get groups that any
// of them accepts. A vote needs several teams however few the units are.
Target Target::of(const Capabilities& device, const DeviceInfo& info) {
  Target target{.device = device, .units = std::clamp(info.compute_units, 1U, 1024U)};
  target.teams = static_cast<std::uint32_t>(round_up(std::max(target.units, 4U), 2));
  if (info.kind != DeviceKind::cpu) target.seats = 16;
  if (device.has_ptx()) {
    target.group_size = 256;
    target.warp = 32;
    target.lanes = 4 * target.warp;
    target.seats = device.warp_slots() * target.warp / target.group_size;
    constexpr std::uint32_t for_operands_and_loops = 17;
    target.most_words = std::min(target.most_words, target.registers() - for_operands_and_loops);
  }
  return target;
}

// An NVIDIA card under another driver looks like any device, so those are told why they get no PTX.
bool Target::concerns(const Form& form) const {
  if (form.needs.tensor_columns > 0) return device.has_tensor_memory();
  if (form.dialect == Dialect::amd) return device.has_amd_builtins();
  if (form.dialect == Dialect::intel) return device.xmx_width() > 0;
  return form.is_portable() || device.has_ptx() || device.instruction_set == InstructionSet::portable;
}

// Sequences and the code for the parts of the chip meet bugs in the GPUs' compilers that no job does.
bool Target::confirms(const Form& form, bool in_sequence) const {
  if (form.needs.is_unproven) return false;
  if (in_sequence || form.is_of_parts) return device.runs_items_in_turn;
  return form.is_portable() || device.is_confirmed();
}

std::optional<std::string> Target::reason_to_leave_out(const Form& form) const {
  const Requirements& needs = form.needs;
  if (!concerns(form)) return "it is another kind of card's";
  if (!needs.instruction_sets.empty() &&
      std::ranges::count(needs.instruction_sets, device.instruction_set) == 0)
    return "it is of another generation";
  for (const std::string& extension : needs.extensions) {
    if (!device.has(extension)) return "the device lacks " + extension;
  }
  if (needs.input == Input::textures && !device.images) return "the device has no images";
  if (form.result.is_real() && !device.rounds_to_nearest) return "the device does not round to nearest";
  if (form.dialect == Dialect::ptx && !device.has_ptx()) return "inline PTX needs NVIDIA's driver";
  if (device.sm >= needs.sm && (needs.last_sm == 0 || device.sm <= needs.last_sm)) return std::nullopt;
  const auto dotted = [](std::uint32_t sm) { return fmt::format("{}.{}", sm / 10, sm % 10); };
  const std::string end = needs.last_sm > needs.sm ? " to " + dotted(needs.last_sm) : "";
  return "it needs compute capability " + dotted(needs.sm) + (needs.last_sm == 0 ? " or later" : end);
}

// On NVIDIA the portable forms add only the compiler's own ways to the same instructions.
bool Target::repeats_others(const Form& form) const {
  return device.has_ptx() && form.is_portable() && !form.is_of_parts;
}

std::uint32_t Target::cost_of(const Form& form) const { return repeats_others(form) ? 128 : form.cost; }

// Building those, or opening the CUDA driver for clusters, takes longer than a whole round. And a
// mistake in an unproven form must not reach a test between jobs, or a watch beside one.
Level Target::first_level_of(const Form& form) const {
  return repeats_others(form) || form.needs.cluster || form.needs.is_unproven ? Level::standard
                                                                              : Level::quick;
}

}  // namespace gpuvet::search
