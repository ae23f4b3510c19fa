#include "device/cuda/cluster_launcher.hpp"

#include <regex>

namespace gpuvet::opencl {

// A context of its own leaves alone that of a program which has gpuvet as a library.
ClusterLauncher::ClusterLauncher(Device& device) : device_(device) {
  constexpr unsigned waits_without_spinning = 4;
  cuda_.call("cuCtxCreate_v2", &context_, waits_without_spinning, cuda_.number_of(device.info()));
}

ClusterLauncher::~ClusterLauncher() { cuda_.status_of("cuCtxDestroy_v2", context_); }

void* ClusterLauncher::function_of(const cl::Kernel& kernel) {
  const auto program = kernel.getInfo<CL_KERNEL_PROGRAM>();
  void*& module = modules_[program()];
  if (module == nullptr) {
    // OpenCL passes a launch's offsets in these registers. CUDA leaves other things there.
    const std::string ptx =
        std::regex_replace(device_.programs().binary_of(program), std::regex(R"(%envreg\d+)"), "0");
    cuda_.call("cuModuleLoadData", &module, ptx.c_str());
  }
  void* function = nullptr;
  cuda_.call("cuModuleGetFunction", &function, module, kernel.getInfo<CL_KERNEL_FUNCTION_NAME>().c_str());
  return function;
}

ClusterLauncher::Address ClusterLauncher::twin_of(const cl::Buffer& buffer) {
  Address& address = twins_.try_emplace(buffer(), buffer, 0).first->second.second;
  if (address == 0) cuda_.call("cuMemAlloc_v2", &address, buffer.getInfo<CL_MEM_SIZE>());
  return address;
}

std::vector<cl_uint> ClusterLauncher::launch(const RecordedLaunch& launch,
                                             const std::map<cl_mem, std::size_t>& outputs, cl_uint words) {
  constexpr std::size_t signature_words = 1024;
  constexpr std::size_t receipt_bytes = 64 * kib;
  if (receipts_ == 0) cuda_.call("cuMemAlloc_v2", &receipts_, receipt_bytes);
  cuda_.call("cuMemsetD32_v2", receipts_, 0U, receipt_bytes / 4);
  std::vector<Argument> arguments = launch.arguments;
  std::vector<cl_uint> staged;
  for (Argument& argument : arguments) {
    if (!argument.words.empty()) continue;
    const cl::Buffer buffer(argument.memory(), true);
    const Address address = buffer() != nullptr ? twin_of(buffer) : 0;
    argument = Argument::of(address);
    if (buffer() == nullptr || outputs.contains(buffer())) continue;
    staged.resize(buffer.getInfo<CL_MEM_SIZE>() / 4);
    device_.read(buffer, 0, 4 * staged.size(), staged.data());
    cuda_.call("cuMemcpyHtoD_v2", address, staged.data(), 4 * staged.size());
  }
  for (Argument& more : arguments_of(receipts_, std::array<cl_uint, 2>{0, signature_words}, cl_uint{0}))
    arguments.push_back(std::move(more));
  std::vector<void*> values;
  values.reserve(arguments.size());
  for (Argument& argument : arguments) values.push_back(argument.words.data());
  cuda_.call("cuLaunchKernel", function_of(launch.kernel), static_cast<unsigned>(launch.groups), 1U, 1U,
             static_cast<unsigned>(launch.group_size), 1U, 1U, 0U, static_cast<void*>(nullptr), values.data(),
             static_cast<void**>(nullptr));
  cuda_.call("cuCtxSynchronize");
  for (const auto& [memory, count] : outputs) {
    if (count == 0) continue;
    const auto& [buffer, address] = twins_.at(memory);
    staged.resize(count);
    cuda_.call("cuMemcpyDtoH_v2", staged.data(), address, 4 * count);
    device_.write(buffer, 0, 4 * count, staged.data());
  }
  staged.resize(words);
  cuda_.call("cuMemcpyDtoH_v2", staged.data(), receipts_ + 4 * signature_words, 4 * staged.size());
  return staged;
}

}  // namespace gpuvet::opencl
