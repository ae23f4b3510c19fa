#include "os/desktop.hpp"

namespace gpuvet::os {

std::optional<VideoMemory> video_memory(const Adapter& /*adapter*/) { return std::nullopt; }
std::optional<std::uint64_t> free_host_bytes() { return std::nullopt; }
std::vector<std::string> reset_drivers(Seconds /*within*/) { return {}; }
std::optional<std::filesystem::path> folder_for_double_click() { return std::nullopt; }
void await_enter() {}
std::optional<std::string> driver_advice() { return std::nullopt; }

}  // namespace gpuvet::os
