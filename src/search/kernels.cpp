#include "search/kernels.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "device/opencl/launch_tracker.hpp"
#include "search/company.cl.hpp"
#include "search/fold.cl.hpp"
#include "search/forms/builtins.cl.hpp"
#include "search/forms/parts.cl.hpp"
#include "search/forms/portable.cl.hpp"
#include "search/forms/ptx.cl.hpp"
#include "search/forms/tensor_memory.cl.hpp"
#include "search/search.cl.hpp"
#include "search/swept.cl.hpp"
#include "search/teams.cl.hpp"

namespace gpuvet::search {
namespace {

const Form& control_for(const TableKind& table) {
  static const std::vector<Form> controls =
      parse_forms("cl.ld.global.b32 b32 b32 - 1 exact a\ncl.ld.global.b64 b64 b64 - 1 exact a");
  return controls.at(table.entry_bits() / 64);
}

// What a form asks of its whole program. An extension that may not build gets a program to itself, and so do
// forms that only some levels try, and the long code, which is slow to build.
enum class ProgramKind {
  vendor,
  fp16,
  cluster,
  long_code,
  portable,
  own_target,
  tensor_memory,
  sub_groups,
  xmx
};

ProgramKind program_kind(const Form& form) {
  if (form.needs.tensor_columns > 0) return ProgramKind::tensor_memory;
  if (form.needs.last_sm > 0) return ProgramKind::own_target;
  if (form.needs.cluster) return ProgramKind::cluster;
  if (form.has("long_code")) return ProgramKind::long_code;
  if (form.dialect == Dialect::intel) return ProgramKind::xmx;
  for (const std::string& extension : form.needs.extensions) {
    if (extension == "cl_khr_fp16") return ProgramKind::fp16;
    if (extension.starts_with("cl_khr_subgroup")) return ProgramKind::sub_groups;
  }
  return form.is_portable() || form.is_of_parts ? ProgramKind::portable : ProgramKind::vendor;
}

std::string_view helpers_of(const Form& form) {
  if (form.needs.tensor_columns > 0) return embedded::ptx_cl;
  if (form.is_portable() || form.is_of_parts) return embedded::portable_cl;
  return form.is_builtin() ? embedded::builtins_cl : embedded::ptx_cl;
}

std::string loads_of(const Batch& batch) {
  int registers = batch.block > 1 ? 4 : 1;  // ptx.cl's functions always take four
  for (const Form* form : batch.forms) {
    for (const NumberType& type : form->operands) registers = std::max(registers, type.registers());
  }
  std::string text;
  for (int index = 0; index < registers; ++index) {
    text += fmt::format(
        "        const {0} a{1} = row_a[at + {1}], b{1} = row_b[at + {1}], c{1} = row_c[at + {1}];\n",
        batch.table.entry_bits() == 64 ? "ulong" : "uint", index);
  }
  return text;
}

// Hides the entries of the operands that an earlier result feeds.
std::string feeds_of(const Batch& batch, std::size_t form) {
  const std::vector<NumberType>& operands = batch.forms[form]->operands;
  std::string text;
  for (std::size_t which = 0; batch.is_sequence() && which < operands.size(); ++which) {
    const std::optional<std::uint32_t> word = batch.feeds[form].at(which);
    if (!word) continue;
    text += operands[which].bits == 64
                ? fmt::format("          const ulong {}0 = as_ulong((uint2)(fed{}, fed{}));\n", "abc"[which],
                              *word, *word + 1)
                : fmt::format("          const uint {}0 = fed{};\n", "abc"[which], *word);
  }
  return text;
}

std::string_view more_parameters(Input input) {
  if (input == Input::constants) return "__constant uint4* constants, ";
  return input == Input::textures ? "image2d_t texture_f32, image2d_t texture_f16, image2d_t texture_u8, "
                                  : "";
}

std::string kernel_text(const Batch& batch, const std::string& name) {
  std::vector<std::string> digests;
  while (digests.size() < batch.words()) digests.push_back(fmt::format("d{}", digests.size()));
  std::string forms;
  for (std::size_t index = 0; index < batch.forms.size(); ++index) {
    const Form& form = *batch.forms[index];
    const std::uint32_t first_word = batch.first_word(index);
    for (int word = 0; batch.is_sequence() && word < form.result.words(); ++word)
      forms += fmt::format("        uint fed{};\n", first_word + word);
    forms += fmt::format("        {{\n{}{}          // r0 holds {}\n", feeds_of(batch, index),
                         form_code(form), form.name);
    for (int word = 0; word < form.result.words(); ++word) {
      forms += fmt::format("          FOLD(d{}, r{});\n", first_word + word, word);
      if (batch.is_sequence()) forms += fmt::format("          fed{} = r{};\n", first_word + word, word);
    }
    forms += "        }\n";
  }
  const std::uint32_t columns = batch.forms.back()->needs.tensor_columns;
  const auto tensor_memory = [&](std::string_view verb) {
    return columns > 0 ? fmt::format("  {}_TENSOR_MEMORY({});\n", verb, columns) : "";
  };
  return fmt::format(R"(
KERNEL void {}(SEARCH({}), {}RECEIPT) {{
{}  EACH_SEAT {{
    BEGIN({}, {});
    EACH_PART {{
      uint {} = 0;
      {} {{
        const uint at = ENTRY;
{}{}      }}
      const uint all[] = {{{}}};
      KEEP(all, {});
    }}
    END();
  }}
{}  SIGN_RECEIPT();
}}
)",
                     name, batch.table.entry_bits() == 64 ? "ulong" : "uint", more_parameters(batch.input()),
                     tensor_memory("HOLD"), batch.block, batch.runs_in_clusters() ? "has_partner()" : "true",
                     join(digests, " = 0, "), batch.block > 1 ? "EACH_STEP" : "EACH_STEP_APART",
                     loads_of(batch), forms, join(digests, ", "), digests.size(), tensor_memory("FREE"));
}

}  // namespace

Batch Batch::of(const Form& form, const Target& target) {
  const TableKind table = TableKind::of(form);
  if (&form == &control_for(table)) return {{&form}, table};
  return {{&control_for(table), &form}, table, form.block(), target.cost_of(form)};
}

std::uint32_t Batch::first_word(std::size_t form) const {
  std::uint32_t word = 0;
  for (std::size_t earlier = 0; earlier < form; ++earlier) word += forms.at(earlier)->result.words();
  return word;
}

std::vector<Program> plan_programs(const Forms& forms, const Target& target) {
  constexpr std::size_t most_batches = 12;  // so that several threads can build
  std::map<std::pair<ProgramKind, std::uint32_t>, std::vector<Batch>> by_kind;
  for (const Form* form : forms) {
    const Batch alone = Batch::of(*form, target);
    std::vector<Batch>& batches = by_kind[{program_kind(*form), form->needs.registers}];
    Batch* fitting = find_where(batches, [&](const Batch& batch) {
      return batch.table == alone.table && batch.block == alone.block && batch.cost == alone.cost &&
             batch.input() == alone.input() && batch.is_unproven() == alone.is_unproven() &&
             batch.words() + form->result.words() <= target.most_words;
    });
    fitting != nullptr ? fitting->forms.push_back(form) : batches.push_back(alone);
  }
  std::vector<Program> programs;
  for (const auto& [kind, batches] : by_kind) {
    for (std::size_t index = 0; index < batches.size(); ++index) {
      if (index % most_batches == 0) programs.emplace_back();
      programs.back().push_back(batches[index]);
    }
  }
  return programs;
}

std::string kernel_name(std::size_t batch) { return fmt::format("search_{}", batch); }

opencl::Source source_of(const Program& program, const Target& target, bool folding) {
  std::set<std::string> extensions;
  std::set<std::string_view> helpers;
  bool has_parts = false;
  std::string kernels;
  for (std::size_t index = 0; index < program.size(); ++index) {
    kernels += kernel_text(program[index], kernel_name(index));
    for (const Form* form : std::span(program[index].forms).subspan(1)) {
      extensions.insert(form->needs.extensions.begin(), form->needs.extensions.end());
      helpers.insert(helpers_of(*form));
      has_parts = has_parts || form->is_of_parts;
    }
  }
  std::string text;
  for (const std::string& extension : extensions)
    text += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
  text += fmt::format("{}{}{}{}{}", embedded::fold_cl, embedded::swept_cl, embedded::teams_cl,
                      embedded::company_cl, embedded::search_cl);
  for (const std::string_view helper : helpers) text += helper;
  const ProgramKind kind = program_kind(*program.front().forms.back());
  if (kind == ProgramKind::tensor_memory) {
    text += embedded::tensor_memory_cl;
  } else if (has_parts) {
    text += embedded::parts_cl;
  }
  opencl::Source source{
      "search", opencl::LaunchTracker::with_receipts(text + kernels),
      fmt::format("-DGROUP_SIZE={} -DSEATS={} -DWARP={} -DLANES={} -DUNITS={} -DSM={} -DIS_CPU={:d}{}",
                  target.group_size, target.seats, target.warp, target.lanes, target.units, target.device.sm,
                  target.device.runs_items_in_turn, folding ? "" : " -DWITHOUT_FOLDING")};
  const std::uint32_t registers = std::max(target.registers(), program.front().forms.back()->needs.registers);
  if (target.device.has_ptx()) source.options += fmt::format(" -DHAS_PTX -cl-nv-maxrregcount={}", registers);
  if (contains(program, Input::textures, &Batch::input)) source.options += " -DHAS_TEXTURES";
  if (kind == ProgramKind::xmx) source.options += fmt::format(" -DSUB_GROUP={}", target.device.xmx_width());
  if (kind == ProgramKind::sub_groups) source.options += " -cl-std=CL2.0";
  if (program.front().forms.back()->needs.last_sm > 0) {
    source.binary_edits = opencl::own_target_edits(target.device.sm);
    // setmaxnreg is ignored unless the assembler knows how many registers the kernel starts with.
    source.binary_edits.emplace_back(
        ".reqntid", fmt::format(".minnctapersm {}\n.reqntid", 65536 / registers / target.group_size));
  }
  if (kind == ProgramKind::cluster) {
    source.options += " -DIN_CLUSTERS";
    source.binary_edits = {{".reqntid", ".explicitcluster\n.reqnctapercluster 2, 1, 1\n.reqntid"}};
  }
  if (!source.binary_edits.empty()) source.options += " -DSTATES_GROUP_SIZE";
  return source;
}

}  // namespace gpuvet::search
