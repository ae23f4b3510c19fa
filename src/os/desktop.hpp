// What Windows knows and does as the owner of the screen. Linux has no such part, and answers each with
// nothing.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/quantity.hpp"

namespace gpuvet::os {

// Of a card's memory, for this process. What goes beyond the budget is paged out to the host.
struct VideoMemory {
  std::uint64_t budget_bytes = 0;
  std::uint64_t used_bytes = 0;
};

// Without its LUID, the card must be its vendor's only one.
struct Adapter {
  std::optional<std::array<unsigned char, 8>> luid;
  std::uint32_t vendor = 0;
};

std::optional<VideoMemory> video_memory(const Adapter& adapter);

std::optional<std::uint64_t> free_host_bytes();

// The display drivers, such as nvlddmkm, that the system has reset in that last stretch of time.
std::vector<std::string> reset_drivers(Seconds within);

// The user's documents, if this program was started by a double click, so that its window closes when it
// ends.
std::optional<std::filesystem::path> folder_for_double_click();
void await_enter();

// How to get an OpenCL driver.
std::optional<std::string> driver_advice();

}  // namespace gpuvet::os
