// Writes the kernels that try the forms. search.cl describes how they work.
#pragma once

#include "device/opencl/programs.hpp"
#include "search/forms/operands.hpp"
#include "search/target.hpp"

namespace gpuvet::search {

// Forms that one kernel tries on the same operands. The first is the control: it only passes on its operand,
// so it fails where the loads or the digests do.
struct Batch {
  // For each operand of a form, the word of an earlier result that it takes in place of its entry.
  using Feeds = std::array<std::optional<std::uint32_t>, 3>;

  Forms forms;
  TableKind table;
  std::uint32_t block = 1;
  std::uint32_t cost = 1;
  std::vector<Feeds> feeds;  // of each form, in a sequence

  static Batch of(const Form& form, const Target& target);
  // The place of that form's first digest.
  [[nodiscard]] std::uint32_t first_word(std::size_t form) const;
  [[nodiscard]] bool runs_in_clusters() const { return forms.back()->needs.cluster; }
  [[nodiscard]] bool is_unproven() const { return forms.back()->needs.is_unproven; }
  [[nodiscard]] bool is_sequence() const { return !feeds.empty(); }
  [[nodiscard]] Input input() const { return forms.back()->needs.input; }
  // Otherwise only a part of a team fits on a unit at once.
  [[nodiscard]] bool fills_units() const { return forms.back()->needs.registers == 0; }
  [[nodiscard]] std::uint32_t words() const { return first_word(forms.size()); }
};

// Batches that are built together.
using Program = std::vector<Batch>;

// The forms keep their order within a batch.
std::vector<Program> plan_programs(const Forms& forms, const Target& target);

// Without `folding`, a digest is the last result, and no other instruction has a part in it.
opencl::Source source_of(const Program& program, const Target& target, bool folding = true);
std::string kernel_name(std::size_t batch);

}  // namespace gpuvet::search
