// tensor_memory.cl on PoCL, with each instruction written out from NVIDIA's description.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/lists.hpp"
#include "search/forms/expected.hpp"
#include "search/forms/form_named.hpp"
#include "search/forms/tensor_memory.cl.hpp"
#include "search/swept.cl.hpp"
#include "support/device.hpp"

namespace gpuvet::search {
namespace {

// An address has the lane in its upper half and the column in its lower. STUCK is a bit of one cell that
// stays 1.
constexpr const char* tensor_instructions = R"(
#define INLINE static inline __attribute__((always_inline))
typedef struct { uint lane; __local uint* in_local; __local uint* memory; __global uint* cells; } Place;
#define SHARED_WORD(index) (4 * (uint)(place.in_local + (index) - place.memory))
#define SYNC_WARP()
#define OPEN_ARRIVAL(arrival) place.memory[arrival / 4] = place.memory[arrival / 4 + 1] = 0xdeadbeef
#define CLOSE_ARRIVAL(arrival)
#define await_phase(arrival)
#define meet_for_product() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
INLINE __global uint* cell(Place place, uint address) {
  const bool is_own = address >> 16 == get_local_id(0) / 32 % 4 * 32;
  return place.cells + (is_own ? (address >> 16) + get_local_id(0) % 32 : 128) * 512 + (address & 511);
}
#define tensor_store(address, words) vstore4(words, 0, cell(place, address))
#define tensor_load(address) (vload4(0, cell(place, address)) | (cell(place, address) == place.cells + 77 * 512 + 508 ? STUCK : 0))

// The width, exponent bits and mantissa bits of each kind's types.
#define TYPE_f16(type) (type == 0 ? (int3)(16, 5, 10) : (int3)(16, 8, 7))
#define TYPE_tf32(type) (type == 2 ? (int3)(32, 8, 10) : (int3)(32, 0, 0))
#define TYPE_f8f6f4(type) (type == 0 ? (int3)(8, 4, 3) : (int3)(8, 5, 2))
#define TYPE_i8(type) (int3)(8, 0, type)
double element(Place place, ulong descriptor, int3 type, uint row, uint term) {
  const uint byte = term * type.x / 8;
  const uint at = 16 * ((descriptor & 0x3fff) + byte / 16 * (descriptor >> 16 & 0x3fff) +
                        row / 8 * (descriptor >> 32 & 0x3fff) + row % 8) + byte % 16;
  const uint bits = place.memory[at / 4] >> at % 4 * 8 << (32 - type.x);
  if (descriptor >> 46 != 1) return NAN;
  if (type.y == 0) return type.z == 1 ? as_int(bits) >> 24 : (int)(bits >> 24);
  const int exponent = bits << 1 >> (32 - type.y);
  const double digits = (bits << (1 + type.y) >> (32 - type.z)) + (exponent > 0 ? 1 << type.z : 0);
  return (bits >> 31 ? -1 : 1) * ldexp(digits, max(exponent, 1) + 1 - (1 << (type.y - 1)) - type.z);
}
void multiply(Place place, uint sums, ulong left, ulong right, uint shape, int3 left_type, int3 right_type) {
  for (uint row = 0; row < (shape >> 24 & 31) * 16; ++row) {
    for (uint column = 0; column < (shape >> 17 & 63) * 8; ++column) {
      __global uint* own = place.cells + ((sums >> 16) + row) * 512 + (sums & 511) + column;
      double sum = 0;
      for (uint term = 0; term < 256 / left_type.x; ++term)
        sum += element(place, left, left_type, row, term) * element(place, right, right_type, column, term);
      *own = (shape >> 4 & 3) == 2 ? *own + (int)sum : (shape >> 4 & 3) == 1 ? as_uint((float)(as_float(*own) + sum)) : 0;
    }
  }
}
#define START_PRODUCT(kind, sums, left, right, shape, arrival) \
  multiply(place, sums, left, right, shape, TYPE_##kind((shape >> 7 & 7)), TYPE_##kind((shape >> 10 & 7)))
)";

constexpr const char* tensor_kernel = R"(
__kernel void try_form(__global uint* results, __global uint* cells, __global uint* row_a, __global uint* row_b,
                       __global uint* row_c) {{
  __local uint memory[2048];
  const uint item = get_local_id(0), tensor_start = {0};
  const Place place = {{item % 128, memory + item / 128 * 1024, memory, cells}};
  const {1} a = vload4(0, row_a + item){2}, b = vload4(0, row_b + item){2}, c = vload4(0, row_c + item){2};
  vstore4((uint4)({3}), item, results);
}})";

constexpr std::uint32_t tensor_items = 256;

// The results of one group, four words for each work-item.
std::vector<std::uint32_t> emulate_tensor_form(const Form& form, const OperandTable& table,
                                               std::uint32_t stuck) {
  opencl::Device device = test::open_test_device();
  const std::string text = fmt::format(
      "{}{}{}{}", tensor_instructions, embedded::swept_cl, embedded::tensor_memory_cl,
      fmt::format(tensor_kernel, 512 - form.needs.tensor_columns, form.is_product() ? "uint4" : "uint",
                  form.is_product() ? "" : ".x", form.code));
  cl::Kernel kernel(device.build({"tensor memory", text, fmt::format("-DSTUCK={}u", stuck)}), "try_form");
  std::vector<std::uint32_t> results(std::size_t{4} * tensor_items);
  std::vector buffers{device.allocate(4 * results.size()), device.allocate(std::uint64_t{4} * 129 * 512)};
  for (const std::vector<std::uint32_t>& row : table.rows) {
    device.write(buffers.emplace_back(device.allocate(4 * row.size())), 0, 4 * row.size(), row.data());
  }
  for (cl_uint index = 0; index < buffers.size(); ++index) kernel.setArg(index, buffers[index]);
  device.queue().enqueueNDRangeKernel(kernel, cl::NullRange, tensor_items, tensor_items);
  device.read(buffers[0], 0, 4 * results.size(), results.data());
  return results;
}

// The work-items whose results the host rejects.
std::vector<std::uint32_t> rejected_tensor_items(const Form& form, std::uint32_t stuck = 0) {
  const OperandTable table = OperandTable::draw(TableKind::of(form), tensor_items + 8, 1);
  const std::vector<std::uint32_t> results = emulate_tensor_form(form, table, stuck);
  std::vector<std::uint32_t> rejected;
  for (std::uint32_t item = 0; item < tensor_items; ++item) {
    const auto result = std::span(results).subspan(std::size_t{4} * item, form.result.words());
    if (!accepts(form.result, expect({form, table, item, item % 128}), result)) rejected.push_back(item);
  }
  return rejected;
}

TEST(TensorMemory, EveryFormGivesWhatTheHostExpects) {
  for (const Form* form :
       filtered(all_forms(), [](const Form* one) { return one->needs.tensor_columns > 0; }))
    EXPECT_EQ(rejected_tensor_items(*form), std::vector<std::uint32_t>{}) << form->name;
}

TEST(TensorMemory, ABitThatIsStuckInItsLastColumnsShowsInOneLane) {
  EXPECT_EQ(rejected_tensor_items(form_named("st.tensor_memory.b32"), 1),
            std::vector<std::uint32_t>{128 + 77});
}

}  // namespace
}  // namespace gpuvet::search
