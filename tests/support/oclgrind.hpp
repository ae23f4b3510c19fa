#pragma once

#include <gtest/gtest.h>

#include "support/program.hpp"

namespace gpuvet::test {

// Runs checks on Oclgrind's simulated device, which reports races, accesses out of bounds and misuse of the
// API.
inline void expect_clean_under_oclgrind(const std::string& arguments) {
  std::string library;
  for (const char* folder : {"/usr/lib/oclgrind", "/usr/lib/x86_64-linux-gnu/oclgrind", "/usr/local/lib"}) {
    const std::string path = std::string(folder) + "/liboclgrind-rt-icd.so";
    if (std::filesystem::exists(path)) library = path;
  }
  if (library.empty()) GTEST_SKIP() << "Oclgrind is not installed";
  // Oclgrind deletes its own images as if they were of its smaller type for buffers.
  const char* inherited = std::getenv("ASAN_OPTIONS");
  const std::string sanitizer =
      std::string(inherited != nullptr ? inherited : "") + ":new_delete_type_mismatch=0";
  const Outcome outcome = run_gpuvet("--device all --seed 1 --hang-timeout 5m --format json " + arguments,
                                     {{"OCL_ICD_VENDORS", library},
                                      {"ASAN_OPTIONS", sanitizer},
                                      {"OCLGRIND_DATA_RACES", "1"},
                                      {"OCLGRIND_UNIFORM_WRITES", "1"},
                                      {"OCLGRIND_CHECK_API", "1"}});
  EXPECT_EQ(outcome.codes(), Words{});
  EXPECT_EQ(outcome.device().info.name, "Oclgrind Simulator");
  EXPECT_EQ(outcome.device().driver_output.value_or(""), "");
}

}  // namespace gpuvet::test
