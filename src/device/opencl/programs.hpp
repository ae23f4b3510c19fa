// Builds each program once for a device: from memory, else from the cache, else from source.
#pragma once

#include <map>

#include "device/opencl/cl.hpp"
#include "device/opencl/program_cache.hpp"

namespace gpuvet::opencl {

using BinaryEdits = std::vector<std::pair<std::string, std::string>>;

struct Source {
  std::string name;  // for messages
  std::string text;
  std::string options;
  // Replacements in the built binary, which is then loaded in its place. For NVIDIA's, which is PTX text.
  BinaryEdits binary_edits;

  bool operator==(const Source&) const = default;
};

// NVIDIA's OpenCL compiler does not choose a target such as sm_90a. So the instructions that need one start
// as comments, and these uncover them and change the target.
inline BinaryEdits own_target_edits(std::uint32_t sm) {
  const std::string usual = ".target sm_" + std::to_string(sm);
  return {{usual, usual + "a"}, {"//hidden ", ""}};
}

// As the compiler gets them.
std::string build_options(const Source& source);

struct BuildFailed : std::runtime_error {
  BuildFailed(const std::string& what, std::string build_log)
      : std::runtime_error(what), log(std::move(build_log)) {}
  std::string log;
};

class Programs {
 public:
  Programs(cl::Context context, cl::Device device, ProgramCache cache);

  // A source that failed once throws the same BuildFailed again without another attempt.
  cl::Program get(const Source& source);
  // As in ProgramCache.
  [[nodiscard]] bool is_unclaimed(const Source& source) const;
  void claim(const Source& source) const;
  // Of a program that get() has given.
  [[nodiscard]] const Source& source_of(const cl::Program& program) const { return sources_.at(program()); }
  // Empty where the driver gives none.
  [[nodiscard]] std::string binary_of(const cl::Program& program) const;

 private:
  [[nodiscard]] std::string key_of(const Source& source) const;
  [[nodiscard]] cl::Program obtain(const Source& source, const std::string& key) const;
  [[nodiscard]] cl::Program from_source(const Source& source, const std::string& options) const;
  [[nodiscard]] cl::Program from_binary(const std::string& binary, const std::string& options) const;

  cl::Context context_;
  cl::Device device_;
  ProgramCache cache_;
  std::string identity_;
  std::map<std::string, cl::Program> built_;
  std::map<std::string, BuildFailed> failed_;
  std::map<cl_program, Source> sources_;
};

}  // namespace gpuvet::opencl
