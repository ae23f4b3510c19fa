// Hands output to programs that read it as its consumers do.
#pragma once

#include <gmock/gmock.h>

#include "support/program.hpp"

namespace gpuvet::test {

inline constexpr const char* ocp_schema_folder = GPUVET_SOURCE_DIR "/../shared/ocp-schema";

#define SKIP_WITHOUT_OCP_SCHEMA()                  \
  if (!std::filesystem::exists(ocp_schema_folder)) \
  GTEST_SKIP() << "the OCP schema is not in " << ocp_schema_folder

// What read_format.py finds in the text.
inline std::string facts_in(const std::string& format, const std::string& text) {
  const Scratch scratch;
  scratch.write("output", text);
  const std::string script = GPUVET_SOURCE_DIR "/tests/output/read_format.py";
  const Outcome outcome =
      Child({"/usr/bin/python3", script, format, scratch / "output", ocp_schema_folder}).wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err << text;
  return outcome.out;
}

}  // namespace gpuvet::test
