// The man page, written from the command line's own definition.
#pragma once

#include <string>

namespace gpuvet::manual {

std::string man_page();

}  // namespace gpuvet::manual
