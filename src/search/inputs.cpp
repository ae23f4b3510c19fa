#include "search/inputs.hpp"

#include "search/forms/texture.hpp"
#include "search/swept.cl.hpp"

namespace gpuvet::search {
namespace {

constexpr std::uint64_t constant_bytes = 32 * kib;  // as parts.cl has it

std::vector<std::uint32_t> swept_words(std::uint32_t key, std::uint64_t offset, std::uint64_t size_bytes) {
  std::vector<std::uint32_t> words;
  words.reserve(size_bytes / 4);
  for (std::uint64_t vector = offset / 16; words.size() < size_bytes / 4; ++vector) {
    const std::uint32_t spread = (key + static_cast<std::uint32_t>(vector)) * 0x9e3779b1;
    const std::uint32_t word = (spread ^ (spread >> 15)) * 0x85ebca6b;
    words.insert(words.end(), {word * 0x9e3779b9, word * 0x7feb352d, word * 0x846ca68b, word * 0xd35a2d97});
  }
  return words;
}

// On NVIDIA the company ends with the search, and this only bounds it. Elsewhere it is about as much work as
// the search has, but for a CPU, on which nothing runs beside anything.
std::uint32_t rounds_of_company(const Target& target, const Batch& batch, const Window& window) {
  const std::uint32_t steps = window.steps * window.parts;
  if (target.device.has_ptx()) return 16 + steps * std::min(batch.cost, 8U) / 2;
  return target.device.runs_items_in_turn ? 2 : 2 + steps / 2;
}

cl::Image2D make_texture(const opencl::Device& device, TexelFormat format) {
  constexpr std::array<cl_channel_type, 3> types{CL_FLOAT, CL_HALF_FLOAT, CL_UNORM_INT8};
  std::vector<std::uint8_t> bytes = texture_bytes(format);
  return {device.context(),
          CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
          {CL_RGBA, types.at(static_cast<std::size_t>(format))},
          texture_side,
          texture_side,
          0,
          bytes.data()};
}

}  // namespace

opencl::Source swept_source() {
  return {"swept", opencl::LaunchTracker::with_receipts(embedded::swept_cl), "-DFILLS"};
}

Inputs::Inputs(opencl::Device& device, opencl::LaunchTracker& tracker, std::uint64_t swept_bytes,
               std::uint64_t seed)
    : device_(device),
      tracker_(tracker),
      key_(static_cast<std::uint32_t>(seed)),
      constants_(device.allocate(constant_bytes)) {
  sweep_over(swept_bytes);
  device.write(constants_, 0, constant_bytes, constants().second.data());
}

void Inputs::sweep_over(std::uint64_t swept_bytes) {
  swept_bytes_ = swept_bytes;
  swept_ = device_.allocate(swept_bytes);
  const cl::Kernel fill(device_.build(swept_source()), "fill_swept");
  const std::size_t group_size = device_.group_size(fill, 256);
  filling_ = {fill, swept_bytes / sizeof(cl_uint4) / group_size, group_size,
              opencl::arguments_of(swept_, key_)};
  tracker_.run(filling_);
}

std::pair<cl::Memory, std::vector<std::uint32_t>> Inputs::constants() const {
  return {constants_, swept_words(key_, 0, constant_bytes)};
}

std::vector<opencl::Argument> Inputs::arguments_for(const Target& target, const Batch& batch,
                                                    const Window& window, std::uint32_t key) {
  // A launch of clusters would copy it.
  const cl::Buffer swept = batch.runs_in_clusters() ? cl::Buffer() : swept_;
  std::vector arguments = opencl::arguments_of(
      swept, static_cast<cl_uint>(swept_bytes_ / sizeof(cl_uint4) - 1), key_, window.circumstances.bits(),
      window.circumstances.turn, rounds_of_company(target, batch, window), key);
  if (batch.input() == Input::constants) arguments.push_back(opencl::Argument::of(constants_));
  if (batch.input() != Input::textures) return arguments;
  if (textures_.empty()) {
    for (const TexelFormat format : {TexelFormat::f32, TexelFormat::f16, TexelFormat::u8})
      textures_.push_back(make_texture(device_, format));
  }
  for (const cl::Image2D& texture : textures_) arguments.push_back(opencl::Argument::of(texture));
  return arguments;
}

void Inputs::verify(const std::function<void(std::uint64_t, std::uint32_t, std::uint32_t)>& found) const {
  const auto compare = [&](std::uint64_t offset, const auto& written, const auto& held) {
    if (held == written) return;
    for (std::size_t place = 0; place < held.size(); ++place) {
      if (held[place] != written[place]) found(offset + place * sizeof held[0], written[place], held[place]);
    }
  };
  const auto verify_buffer = [&](const cl::Buffer& buffer, std::uint64_t size_bytes) {
    std::vector<std::uint32_t> held(std::min(size_bytes, mib) / 4);
    for (std::uint64_t offset = 0; offset < size_bytes; offset += mib) {
      device_.read(buffer, offset, 4 * held.size(), held.data());
      compare(offset, swept_words(key_, offset, 4 * held.size()), held);
    }
  };
  verify_buffer(swept_, swept_bytes_);
  verify_buffer(constants_, constant_bytes);
  for (std::size_t format = 0; format < textures_.size(); ++format) {
    const std::vector<std::uint8_t> written = texture_bytes(static_cast<TexelFormat>(format));
    std::vector<std::uint8_t> held(written.size());
    device_.queue().enqueueReadImage(textures_[format], CL_TRUE, {0, 0, 0}, {texture_side, texture_side, 1},
                                     0, 0, held.data());
    compare(0, written, held);
  }
}

}  // namespace gpuvet::search
