#include "blas/matrix_units.hpp"

#include <fmt/format.h>

#include <cctype>

#include "blas/blocks.cl.hpp"
#include "blas/mfma.cl.hpp"
#include "blas/mma.cl.hpp"
#include "blas/tiles.cl.hpp"
#include "blas/turing.cl.hpp"
#include "blas/wgmma.cl.hpp"
#include "blas/wmma.cl.hpp"
#include "blas/xmx.cl.hpp"
#include "device/opencl/launch_tracker.hpp"

namespace gpuvet::blas {
namespace {

std::string with_tiles(std::string_view text, std::string_view more = "") {
  return opencl::LaunchTracker::with_receipts(fmt::format("{}{}{}", embedded::tiles_cl, text, more));
}

std::string in_capitals(std::string_view word) {
  std::string text(word);
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

}  // namespace

opencl::Source MatrixPath::source_for(std::string_view architecture, NumberFormat format) const {
  opencl::Source chosen = source;
  chosen.options += " -D" + in_capitals(architecture);
  if (architecture.starts_with("xmx"))
    chosen.options += fmt::format(" -DSUB_GROUP={}", architecture.substr(3));
  const std::string_view name = traits_of(format).name;
  if (!shares_program || format == NumberFormat::fp8) {
    chosen.options += fmt::format(" -DFORMAT={} -DKERNEL_NAME=multiply_{}", in_capitals(name), name);
  }
  return chosen;
}

const std::vector<MatrixPath>& matrix_paths() {
  using enum NumberFormat;
  using opencl::capability_in;
  static const std::vector<MatrixPath> paths{
      {.source = {.name = "wgmma",
                  .text = with_tiles(embedded::wgmma_cl),
                  .options = "-DHAS_PTX",
                  .binary_edits = {{".target sm_90", ".target sm_90a"}, {"//sm_90a ", ""}}},
       .tile_columns = 256,
       .is_offered = [](std::string_view architecture, NumberFormat) { return architecture == "sm_90"; },
       .shares_program = true},
      {.source = {"mma.sync", with_tiles(embedded::mma_cl), "-DHAS_PTX"},
       .tile_columns = 256,
       .is_offered =
           [](std::string_view architecture, NumberFormat format) {
             return capability_in(architecture) >= (format == fp8 ? 89 : 80);
           },
       .shares_program = true},
      {.source = {"mma.turing", with_tiles(embedded::turing_cl, embedded::blocks_cl), "-DHAS_PTX"},
       .is_offered =
           [](std::string_view architecture, NumberFormat format) {
             return capability_in(architecture) >= 75 && (format == fp16 || format == int8);
           }},
      {.source = {"mfma", with_tiles(embedded::mfma_cl, embedded::blocks_cl)},
       .is_offered =
           [](std::string_view architecture, NumberFormat format) {
             return architecture == "cdna3" || (architecture == "cdna2" && format != tf32 && format != fp8);
           }},
      {.source = {"wmma", with_tiles(embedded::wmma_cl, embedded::blocks_cl)},
       .is_offered =
           [](std::string_view architecture, NumberFormat format) {
             return format != tf32 && (architecture == "rdna4" || (architecture == "rdna3" && format != fp8));
           }},
      {.source = {"xmx", with_tiles(embedded::xmx_cl, embedded::blocks_cl)},
       .is_offered = [](std::string_view architecture, NumberFormat format) {
         return architecture.starts_with("xmx") && format != tf32 && format != fp8;
       }}};
  return paths;
}

}  // namespace gpuvet::blas
