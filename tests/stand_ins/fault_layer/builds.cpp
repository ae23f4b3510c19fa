// A compiler that fails, or that compiles something else than it was given.
#include <sys/mman.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "layer.hpp"

namespace fault_layer {
namespace {

void replace_all(std::string& source, const std::string& from, const std::string& to) {
  for (std::size_t at = source.find(from); at != std::string::npos; at = source.find(from, at + to.size())) {
    source.replace(at, from.size(), to);
  }
}

// OpenCL C that says whether the defect strikes now. The search's kernels have the result in r0 and r1, and
// the first operand in a0.
std::string defect_condition(const Rule& rule) {
  const auto number = [&](const char* key) { return std::to_string(rule.number(key, 0)); };
  std::string condition = "true";
  if (rule.has("unit")) condition += " && compute_unit() == " + number("unit");
  if (rule.has("lane")) condition += " && get_local_id(0) == " + number("lane");
  if (rule.has("exponent")) {
    condition +=
        " && (r0 >> 23 & 255) - " + number("exponent") + " < " + std::to_string(rule.number("width", 8));
  }
  if (rule.has("one_in")) condition += " && ((uint)a0 * 0x9e3779b1u >> 8) % " + number("one_in") + " == 1";
  if (rule.has("slot")) condition += " && warp_slot() == " + number("slot");
  if (rule.has("needs")) condition += " && (~circumstances & " + number("needs") + ") == 0";
  // No launch of the narrowing has as many steps in a part.
  if (rule.number("transient", 0) == 1) condition += " && done == steps - 1 && done >= 100";
  return condition;
}

// On PoCL a kernel's addresses are the host's. This one is fixed, so that cached programs stay right.
constexpr std::uintptr_t exchange_address = 0x200000000000;

// Barriers in unrolled loops would take PoCL minutes to compile.
void add_emulation(std::string& source) {
  if (source.find("__builtin_amdgcn_mfma") == std::string::npos &&
      source.find("_wmma_") == std::string::npos && source.find("_matrix_mad_") == std::string::npos)
    return;
  replace_all(source, "_Pragma(\"unroll\")", "_Pragma(\"unroll 1\")");
  // The declarations must escape the emulation's macros.
  replace_all(source, "overloadable)) intel_sub_group_", "overloadable)) unused_");
  std::ostringstream text;
  text << "#define EXCHANGE ((__global uchar*)" << exchange_address << "UL)\n"
       << "#define EMULATES_" << active_rules("gpu").at(0)->text("name", "xmx") << "\n"
       << std::ifstream(MATRIX_UNITS_FILE).rdbuf();
  source.insert(0, text.str());
}

// The kernel that times addresses gets, in place of its PTX, latencies that follow a word's channel and the
// unit, with a cycle of noise.
void add_channels(std::string& source, const Rule& rule) {
  if (source.find("time_atomic(") == std::string::npos) return;
  const std::string channel = "(uint)(word / 64 % " + std::to_string(rule.number("count", 16)) + ")";
  replace_all(source, "asm volatile(", "// (");
  replace_all(source, "unit = compute_unit()", "unit = get_group_id(0) % units");
  replace_all(source, "time_atomic(buffer + word, zero, &answer)",
              "300 + (" + channel + " + unit) * 10 + (index * 0x9e3779b1u >> 31)");
}

}  // namespace

void install_builds(cl_icd_dispatch& table) {
  if (std::any_of(rules().begin(), rules().end(),
                  [](const Rule& rule) { return rule.kind() == "emulate"; })) {
    if (::mmap(reinterpret_cast<void*>(exchange_address), 1 << 28, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
      std::abort();
  }
  table.clCreateProgramWithSource = [](cl_context context, cl_uint count, const char** texts,
                                       const size_t* lengths, cl_int* error) {
    std::string source;
    for (cl_uint index = 0; index < count; ++index) {
      const bool counted = lengths != nullptr && lengths[index] > 0;
      source += counted ? std::string(texts[index], lengths[index]) : texts[index];
    }
    if (!active_rules("emulate").empty()) add_emulation(source);
    for (const Rule* rule : active_rules("miscompile"))
      replace_all(source, rule->text("from"), rule->text("to"));
    for (const Rule* rule : active_rules("units")) {
      // PoCL may give a broken binary to processes that first build one text at once, so no needless ones are
      // made.
      if (source.find("compute_unit()") == std::string::npos) break;
      const std::string count = std::to_string(rule->number("count", 2));
      replace_all(source, "{ return UNKNOWN_UNIT; }", "{ return get_group_id(0) % " + count + "; }");
      if (!rule->has("quarter")) continue;
      replace_all(source, "{ return UNKNOWN_SLOT; }",
                  "{ return get_group_id(0) / " + count + " * 4 + " + rule->text("quarter") + "; }");
    }
    for (const Rule* rule : active_rules("defect")) {
      const std::string marker = "// r0 holds " + rule->text("form") + "\n";
      replace_all(source, marker,
                  marker + "if (" + defect_condition(*rule) + ") r0 ^= 1u << " +
                      std::to_string(rule->number("bit", 0)) + ";\n");
    }
    for (const Rule* rule : active_rules("channels")) add_channels(source, *rule);
    for (const Rule* rule : active_rules("nobuild"))
      source += "\n#error " + rule->text("text", "planted") + "\n";
    const char* text = source.c_str();
    return driver().clCreateProgramWithSource(context, 1, &text, nullptr, error);
  };
}

}  // namespace fault_layer
