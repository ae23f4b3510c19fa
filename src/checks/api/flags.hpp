#pragma once

#include "checks/api/trial.hpp"

namespace gpuvet::api {

struct FlagMix {
  std::string name;
  cl_mem_flags flags = 0;
};

// Every valid mix of device access, host pointer and host access.
std::vector<FlagMix> flag_mixes();

// These reach the buffer directly where its flags allow, and otherwise by copies to or from `spare`, a
// plain buffer of the same size.
void write_pieces(Trial& trial, const Mirror& buffer, const Mirror& spare);
void read_pieces(Trial& trial, const Mirror& buffer, const Mirror& spare);

}  // namespace gpuvet::api
