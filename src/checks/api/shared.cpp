// One buffer in a context of all the platform's devices: each writes, and the next reads. It is in no level,
// since the other devices may be full, under test or somebody else's.
#include "analysis/cause.hpp"
#include "checks/api/cases.hpp"
#include "checks/api/flags.hpp"

namespace gpuvet::api {
namespace {

struct OpenedPlatform {
  std::vector<opencl::Device> devices;
  std::optional<std::string> refusal;
};

OpenedPlatform open_platform_of(const cl::Device& own) {
  try {
    const std::vector<cl::Device> all = platform_devices(own);
    if (all.size() < 2) return {.refusal = "the platform has only one device"};
    const cl::Context context(all);
    OpenedPlatform platform;
    for (const cl::Device& device : all)
      platform.devices.emplace_back(device, opencl::ProgramCache{}, context);
    return platform;
  } catch (const cl::Error& error) {
    return {.refusal = "the platform's devices could not be opened together: " + opencl::describe(error)};
  }
}

void pass_round(ApiCase& api_case, const std::vector<opencl::Device>& devices, cl_mem_flags flags) {
  const ShadowBuffer buffer = api_case.create(usual_bytes, flags);
  const ShadowBuffer spare = api_case.create(usual_bytes);
  for (std::size_t next = 1; next <= devices.size(); ++next) {
    write_pieces(api_case, buffer, spare);
    api_case.move_to(devices[next % devices.size()]);
    read_pieces(api_case, buffer, spare);
  }
}

void share(CheckContext& context, const std::vector<opencl::Device>& devices, const FlagMix& mix) {
  try {
    run_case_rounds(context, mix.name, devices.front(),
                    [&](ApiCase& api_case) { pass_round(api_case, devices, mix.flags); });
  } catch (const cl::Error& error) {
    if (!opencl::is_out_of_memory(error)) throw;
    throw Unsupported("one of the platform's devices has no room: " + opencl::describe(error));
  }
}

void run_shared(CheckContext& context) {
  const std::vector<FlagMix> mixes = flag_mixes();
  std::optional<OpenedPlatform> platform;  // opened when the first case wants it, and tried only once
  run_cases(context, [&](std::size_t index) {
    // Many large cards may take longer to open than the hang timeout.
    if (!platform) context.on_host([&] { platform = open_platform_of(context.device().handle()); });
    if (platform->refusal) throw Unsupported(*platform->refusal);
    share(context, platform->devices, mixes[index]);
  });
}

}  // namespace

Check shared_check() {
  return {.name = "api.shared",
          .summary = "a buffer shared by all the platform's devices, selected or not",
          .levels = no_level,
          .seconds = {2, 4, 20},
          .parameters = {rounds_parameter()},
          .run = run_shared,
          .cases = [] { return transformed(flag_mixes(), &FlagMix::name); }};
}

}  // namespace gpuvet::api
