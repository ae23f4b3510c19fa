// Runs a drop-in on mock GPUs, and reads its output as a script would.
#pragma once

#include <regex>

#include "support/program.hpp"

namespace gpuvet::test {

// Whatever the pattern, and however many launches it takes, a word is wrong after each sweep that writes.
inline constexpr const char* bad_writes =
    "wrong:kernel=*_write*,offset=64,word=0x0f0f0f0f;wrong:kernel=sweep_invert,offset=64,word=0x0f0f0f0f";

inline Outcome run_tool(const std::string& arguments, const std::string& faults = "", int devices = 1) {
  return run_gpuvet("compat " + arguments, with_faults("gpu:memory=32M,buffer=16M;" + faults, devices));
}

// The first group of each match.
inline Words matches(const std::string& text, const std::string& pattern) {
  const std::regex shape(pattern);
  Words found;
  for (auto match = std::sregex_iterator(text.begin(), text.end(), shape); match != std::sregex_iterator();
       ++match) {
    found.push_back((*match)[1]);
  }
  return found;
}

}  // namespace gpuvet::test
