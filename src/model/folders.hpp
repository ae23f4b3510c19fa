// Opening folders so that another user, by links or by owning part of the path, cannot choose the place.
#pragma once

#include <sys/types.h>

#include "model/files.hpp"

namespace gpuvet {

// Ourselves or root. In a user namespace root goes by the number that owns /.
bool is_trusted(uid_t owner);

// Opens a folder for the *at calls. Another user's link on the way is followed only if the path ends in a
// folder of that user's. With `create`, missing folders are made with that mode. Throws std::runtime_error.
Descriptor open_folder(const std::filesystem::path& path, std::optional<unsigned> create = std::nullopt);

// Whether the folder exists and nobody else can change where its path leads. That is what it takes to give
// the path to other code, such as a driver.
bool is_guarded(const std::filesystem::path& path);

}  // namespace gpuvet
