// Turns one line of the catalogue into OpenCL C.
#pragma once

#include "search/forms/form.hpp"

namespace gpuvet::search {

// Statements that read the entries a0, b0, c0 and those after them, and declare the result's words r0, r1 and
// so on.
std::string form_code(const Form& form);

}  // namespace gpuvet::search
