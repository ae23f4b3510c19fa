// An OpenCL layer that makes a good device misbehave. README.md has its language. It shares no code with the
// product, and knows nothing of checks or of what they expect.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace fault_layer {

// One term of $FAULT_LAYER.
class Rule {
 public:
  explicit Rule(const std::string& text);

  [[nodiscard]] const std::string& kind() const { return kind_; }
  [[nodiscard]] const std::string& written() const { return written_; }
  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }
  [[nodiscard]] std::string text(const std::string& key, const std::string& otherwise = "") const;
  [[nodiscard]] std::uint64_t number(const std::string& key, std::uint64_t otherwise) const;
  // The key's number, or one below `limit` that is drawn from the rule's seed.
  [[nodiscard]] std::uint64_t drawn(const std::string& key, std::uint64_t limit) const;
  // Whether the key is absent or is a glob that matches.
  [[nodiscard]] bool matches(const std::string& key, const std::string& name) const;

  // By `device` and `after`.
  [[nodiscard]] bool is_active() const;
  [[nodiscard]] bool is_for(int device) const;
  // Counts an occasion, and says whether to act on it, by `nth`, `from`, `every` and `once`.
  bool fires();

 private:
  std::string written_;
  std::string kind_;
  std::map<std::string, std::string> values_;
  std::uint64_t occasions_ = 0;
};

std::vector<Rule>& rules();
std::vector<Rule*> active_rules(const std::string& kind);

// Appends a line to $FAULT_LAYER_LOG.
void log(const std::string& line);

// A digest of the program's frames on this thread's stack, which is the same in every run of one build.
std::string call_site();

// The driver's own functions.
cl_icd_dispatch& driver();

// The device of the first context, by its place in its platform; -1 before there is one.
int& current_device();
void note_context(cl_device_id device);

struct Buffer {
  cl_mem handle = nullptr;
  std::uint64_t size_bytes = 0;
  std::uint64_t start = 0;  // among the live large buffers, in the order of their creation
  int references = 1;
};
// Memory faults live in buffers of this size or more.
inline constexpr std::uint64_t large_bytes = 2 << 20;
std::vector<Buffer> large_buffers();
// By argument index.
std::map<cl_uint, Buffer> buffers_of(cl_kernel kernel);

// Brackets a command that may change memory. With memory faults, commands become synchronous.
void before_command(cl_command_queue queue, bool is_launch);
void after_command(cl_command_queue queue);

// Each puts its functions in `table`.
void install_buffers(cl_icd_dispatch& table);
void install_cells(cl_icd_dispatch& table);
void install_launches(cl_icd_dispatch& table);
void install_builds(cl_icd_dispatch& table);
void install_identity(cl_icd_dispatch& table);
// These wrap what is there.
void install_transfers(cl_icd_dispatch& table);
void install_peers(cl_icd_dispatch& table);
void install_calls(cl_icd_dispatch& table);

}  // namespace fault_layer
