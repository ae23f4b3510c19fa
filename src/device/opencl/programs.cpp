#include "device/opencl/programs.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace gpuvet::opencl {
namespace {

std::string edited(std::string binary, const Source& source) {
  for (const auto& [from, to] : source.binary_edits) {
    std::size_t at = binary.find(from);
    if (at == std::string::npos) {
      throw BuildFailed(fmt::format("the {} kernels did not build", source.name),
                        "the binary has no " + from);
    }
    for (; at != std::string::npos; at = binary.find(from, at + to.size()))
      binary.replace(at, from.size(), to);
  }
  return binary;
}

}  // namespace

// Without warnings, which some drivers print.
std::string build_options(const Source& source) {
  return (source.options.find("-cl-std=") == std::string::npos ? "-cl-std=CL1.2 -w " : "-w ") +
         source.options;
}

Programs::Programs(cl::Context context, cl::Device device, ProgramCache cache)
    : context_(std::move(context)), device_(std::move(device)), cache_(std::move(cache)) {
  const cl::Platform platform(device_.getInfo<CL_DEVICE_PLATFORM>());
  identity_ = join({device_.getInfo<CL_DEVICE_NAME>(), device_.getInfo<CL_DEVICE_VENDOR>(),
                    device_.getInfo<CL_DEVICE_VERSION>(), device_.getInfo<CL_DRIVER_VERSION>(),
                    platform.getInfo<CL_PLATFORM_NAME>(), platform.getInfo<CL_PLATFORM_VERSION>()},
                   "\n");
}

std::string Programs::key_of(const Source& source) const {
  std::string key = join({identity_, source.options, source.text}, "\n");
  for (const auto& [from, to] : source.binary_edits) key += fmt::format("\n{}\n{}", from, to);
  return key;
}

bool Programs::is_unclaimed(const Source& source) const { return cache_.is_unclaimed(key_of(source)); }

void Programs::claim(const Source& source) const { cache_.claim(key_of(source)); }

cl::Program Programs::get(const Source& source) {
  const std::string key = key_of(source);
  if (const auto built = built_.find(key); built != built_.end()) return built->second;
  if (const auto failed = failed_.find(key); failed != failed_.end()) throw BuildFailed(failed->second);
  try {
    cl::Program program = built_[key] = obtain(source, key);
    sources_.try_emplace(program(), source);
    return program;
  } catch (const BuildFailed& failure) {
    failed_.emplace(key, failure);
    throw;
  }
}

cl::Program Programs::obtain(const Source& source, const std::string& key) const {
  const std::string options = build_options(source);
  if (const std::optional<std::string> binary = cache_.load(key)) {
    try {
      return from_binary(*binary, options);
    } catch (const cl::Error&) {
      // The driver changed without changing its version. Build again, and replace the entry.
    }
  }
  cl::Program program = from_source(source, options);
  // Asked for even with no cache, since PoCL generates its machine code only then.
  std::string binary = binary_of(program);
  if (!source.binary_edits.empty()) {
    binary = edited(std::move(binary), source);
    try {
      program = from_binary(binary, options);
    } catch (const cl::Error& error) {
      throw BuildFailed(fmt::format("the {} kernels did not load", source.name), describe(error));
    }
  }
  cache_.store(key, binary);
  return program;
}

cl::Program Programs::from_source(const Source& source, const std::string& options) const {
  cl::Program program(context_, source.text);
  cl_device_id device = device_();
  const cl_int code = clBuildProgram(program(), 1, &device, options.c_str(), nullptr, nullptr);
  if (code == CL_SUCCESS) return program;
  constexpr std::size_t log_limit = 16384;
  cl_int ignored = CL_SUCCESS;
  std::string log;
  try {
    log = trim(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_, &ignored).substr(0, log_limit));
  } catch (const cl::Error& error) {
    log = "no build log: " + describe(error);
  }
  throw BuildFailed(fmt::format("the {} kernels did not build ({})", source.name, error_name(code)), log);
}

cl::Program Programs::from_binary(const std::string& binary, const std::string& options) const {
  cl::Program program(context_, {device_}, cl::Program::Binaries{{binary.begin(), binary.end()}});
  cl_device_id device = device_();
  require_success(clBuildProgram(program(), 1, &device, options.c_str(), nullptr, nullptr), "clBuildProgram");
  return program;
}

std::string Programs::binary_of(const cl::Program& program) const {
  try {
    const auto devices = program.getInfo<CL_PROGRAM_DEVICES>();
    const auto binaries = program.getInfo<CL_PROGRAM_BINARIES>();
    const auto ours = static_cast<std::size_t>(std::ranges::find(devices, device_) - devices.begin());
    return ours < binaries.size() ? std::string(binaries[ours].begin(), binaries[ours].end()) : "";
  } catch (const cl::Error&) {
    return "";
  }
}

}  // namespace gpuvet::opencl
