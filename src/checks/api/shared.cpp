// One buffer in a context of all the platform's devices: each writes, and the next reads. It is in no level,
// since the other devices may be full, under test or somebody else's.
#include "analysis/cause.hpp"
#include "checks/api/cases.hpp"
#include "checks/api/flags.hpp"

namespace gpuvet::api {
namespace {

// Opens the devices when the first case wants them, and tries only once.
class PlatformDevices {
 public:
  const std::vector<opencl::Device>& devices(CheckContext& context) {
    if (devices_.empty() && refusal_.empty()) {
      // Many large cards may take longer to open than the hang timeout.
      context.on_host([&] { open(context.device().handle()); });
    }
    if (!refusal_.empty()) throw Unsupported(refusal_);
    return devices_;
  }

 private:
  void open(const cl::Device& own) {
    try {
      const std::vector<cl::Device> all = platform_devices(own);
      if (all.size() < 2) {
        refusal_ = "the platform has only one device";
        return;
      }
      const cl::Context context(all);
      for (const cl::Device& device : all) devices_.emplace_back(device, opencl::ProgramCache{}, context);
    } catch (const cl::Error& error) {
      refusal_ = "the platform's devices could not be opened together: " + opencl::describe(error);
    }
  }

  std::vector<opencl::Device> devices_;
  std::string refusal_;
};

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

}  // namespace

Check shared_check() {
  return {.name = "api.shared",
          .summary = "a buffer shared by all the platform's devices, selected or not",
          .levels = no_level,
          .seconds = {2, 4, 20},
          .parameters = {rounds_parameter()},
          .run =
              [](CheckContext& context) {
                const std::vector<FlagMix> mixes = flag_mixes();
                PlatformDevices platform_devices;
                context.each(mixes.size(), [&](std::uint64_t index) {
                  run_alone(context, mixes[index].name,
                            [&] { share(context, platform_devices.devices(context), mixes[index]); });
                });
              },
          .cases = [] { return transformed(flag_mixes(), [](const auto& one) { return one.name; }); }};
}

}  // namespace gpuvet::api
