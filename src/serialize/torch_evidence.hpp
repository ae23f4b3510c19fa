// Reads what gpuvet.torch gathered. Only the package and the program of one release exchange it.
#pragma once

#include "model/torch_evidence.hpp"

namespace gpuvet::torch {

// Throws a FormatError that names the field.
Evidence evidence_from_json(std::string_view text);

}  // namespace gpuvet::torch
