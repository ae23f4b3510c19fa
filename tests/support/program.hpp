// Runs the built program as a user would, on PoCL alone.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/report.hpp"
#include "support/scratch.hpp"

namespace gpuvet::test {

using Words = std::vector<std::string>;
// Changes to the environment; nothing unsets a variable.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Outcome {
  int exit_code = -1;  // minus the signal, where one killed it
  std::string out;
  std::string err;
  Seconds seconds{0};
  Seconds processor_time{0};
  Report report;  // where standard output was one

  [[nodiscard]] const DeviceReport& device(std::size_t index = 0) const { return report.devices.at(index); }
  [[nodiscard]] const CheckResult& check(const std::string& name, std::size_t device_index = 0) const;
  // The codes of all findings, the run's first.
  [[nodiscard]] Words codes() const;
};

class Child {
 public:
  explicit Child(const Words& command, const Environment& environment = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] int id() const { return id_; }
  // These return false if a minute passes first.
  [[nodiscard]] bool await_output_text(const std::string& text) const { return await_text("out", text); }
  [[nodiscard]] bool await_error_text(const std::string& text) const { return await_text("err", text); }
  [[nodiscard]] std::vector<int> children() const;
  Outcome wait();

 private:
  [[nodiscard]] bool await_text(const char* stream, const std::string& text) const;

  Scratch folder_;
  Seconds began_;
  int id_ = -1;
};

// Returns false if two minutes pass first.
bool eventually(const std::function<bool()>& holds);

std::string pocl_library();

// The environment in which the fault layer applies `faults`; tests/stand_ins/fault_layer/README.md has the
// language.
Environment with_faults(const std::string& faults, int devices = 1);

// gpuvet and the words of `arguments`, which are split at spaces.
Words gpuvet_command(const std::string& arguments);

Outcome run_gpuvet(const std::string& arguments, const Environment& environment = {});

// The same with `--device all --memory 8M --seed 1 --format json` before them, under the fault layer if
// asked.
Outcome run_checks(const std::string& arguments, const std::string& faults = "", int devices = 1);

}  // namespace gpuvet::test
