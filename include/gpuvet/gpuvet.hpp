// Checks a device from inside your own process. Needs C++17. docs/reference/library.md is the manual, and
// says what such a run cannot survive.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "export.h"

namespace gpuvet::library {

// Such as "0.2.0".
GPUVET_API const char* version() noexcept;

struct Device {
  cl_device_id id = nullptr;
  std::string name;
  std::string kind;  // gpu, accelerator or cpu
  std::string uuid;  // empty where unknown
  std::string pci;   // likewise
  std::uint64_t memory_bytes = 0;
};

// What this process's OpenCL loader offers. Throws std::runtime_error if a driver fails.
GPUVET_API std::vector<Device> list_devices();

// The first that matches: gpu, cpu, an index in list_devices(), a UUID or a PCI address. Throws
// std::invalid_argument for a malformed selector, and std::runtime_error if there is no such device.
GPUVET_API Device find_device(const std::string& selector = "gpu");

// An option of the command line without its dashes, as in {"memory", "4G"}. A flag takes "true" or "false".
struct Option {
  std::string name;
  std::string value;
};
using Options = std::vector<Option>;

// Later releases may add fields at the end.
struct Progress {
  std::string check;         // the one that is running, or has just ended
  std::uint64_t pass = 0;    // from 0
  double fraction = 0;       // of that pass, from 0 to 1
  std::uint64_t errors = 0;  // wrong words so far, in all checks
};

// Called on the thread that called run(). An exception ends the run, and leaves run() after the clean-up.
using OnProgress = std::function<void(const Progress&)>;

// The numbers are the program's exit statuses.
enum class Verdict { pass = 0, fail = 1, inconclusive = 3 };
enum class Status { skip, pass, error, fail, hung };
enum class Severity { warning, inconclusive, fail };

struct CheckResult {
  std::string name;
  Status status = Status::skip;
  std::string reason;        // for any status but a pass
  std::uint64_t errors = 0;  // wrong words
  double seconds = 0;
};

struct Finding {
  std::string code;  // stable; docs/reference/findings.md lists them
  Severity severity = Severity::warning;
  std::string message;
  std::string next_step;
  std::string command;  // a shell line that repeats the check, or empty
};

// Never changes, so threads may share it. A copy is cheap.
class Report {
 public:
  struct State;
  explicit Report(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  [[nodiscard]] GPUVET_API Verdict verdict() const;
  [[nodiscard]] bool passed() const { return verdict() == Verdict::pass; }
  // In the order of the run.
  [[nodiscard]] GPUVET_API std::vector<CheckResult> checks() const;
  // The heaviest first. Every verdict but a pass has one.
  [[nodiscard]] GPUVET_API std::vector<Finding> findings() const;
  // What to do with the device: none, retest, change-driver, check-cooling, reseat, reset, reboot or replace.
  [[nodiscard]] GPUVET_API std::string action() const;

  // As `gpuvet --format NAME` writes it. Throws std::invalid_argument for an unknown name.
  [[nodiscard]] GPUVET_API std::string render(const std::string& format) const;
  [[nodiscard]] std::string json() const { return render("json"); }

 private:
  std::shared_ptr<const State> state_;
};

// Checks the device on a context that the run makes for itself. Any thread, a signal handler or `on_progress`
// may set `*cancel`; the run then ends soon, and does not pass.
//
// A bad argument throws std::invalid_argument, and nothing is run. Whatever goes wrong with the device is in
// the report.
[[nodiscard]] GPUVET_API Report run(cl_device_id device, const Options& options = {},
                                    const OnProgress& on_progress = {},
                                    const std::atomic<bool>* cancel = nullptr);

// The same on your context, with queues and buffers of the run's own. Let your work on the device end first.
[[nodiscard]] GPUVET_API Report run(cl_context context, cl_device_id device, const Options& options = {},
                                    const OnProgress& on_progress = {},
                                    const std::atomic<bool>* cancel = nullptr);

}  // namespace gpuvet::library
