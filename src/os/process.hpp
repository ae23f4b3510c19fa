// Child processes. Process is the only code that starts one.
#pragma once

#include <functional>

#include "base/quantity.hpp"
#include "os/files.hpp"

namespace gpuvet::os {

// It is killed when this object goes, and ends when this program dies.
class Process {
 public:
  struct Exit {
    int status = 0;  // 128+n where signal n ended it
    std::string text;
  };

  // The status of a program that could not be started.
  static constexpr int not_found = 127;

  // It is asked of each NAME=VALUE in our environment.
  using Hides = std::function<bool(std::string_view)>;

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // Never blocks. Nothing while it runs.
  const std::optional<Exit>& exit();
  void terminate();
  void kill();
  [[nodiscard]] bool is_suspended() const;
  [[nodiscard]] int id() const { return id_; }

 protected:
  enum class Role {
    worker,  // keeps our blocked signals, and is killed if we die
    client,  // gets no Ctrl-C of its own, and is asked to end if we die, which makes srun cancel its job
  };

  Process() = default;
  ~Process() { kill(); }

  // `descriptors` become the child's from 1 up, and it keeps no other of ours. Throws std::system_error.
  void start(const std::string& program, const std::vector<std::string>& arguments,
             const std::vector<std::string>& added_variables, std::vector<int> descriptors, Role role,
             const Hides& hides = {});
  // The same on Windows, where a program has one line of arguments, and gets descriptors under their own
  // numbers.
  void start(const std::wstring& line, const std::vector<std::string>& added_variables,
             const std::vector<int>& descriptors);

 private:
  int id_ = -1;
  std::optional<Exit> exit_;
  Descriptor handle_;  // these two on Windows
  Descriptor job_;
};

// A program from PATH, started without a shell. What it prints is kept in memory, so it never waits for us.
class CapturedProcess : public Process {
 public:
  // `added` are NAME=VALUE for its environment. Throws std::system_error.
  CapturedProcess(const std::vector<std::string>& command, const Hides& hides,
                  const std::vector<std::string>& added = {});

  // All so far, up to a limit.
  [[nodiscard]] std::string output() const { return read_at(output_, 0, most_bytes); }
  [[nodiscard]] std::string errors() const { return read_at(errors_, 0, most_bytes); }
  [[nodiscard]] bool wrote_too_much() const {
    return size_of(output_) > most_bytes || size_of(errors_) > mib;
  }

 private:
  static constexpr std::size_t most_bytes = 64 * mib;

  Descriptor output_ = make_memory_file("gpuvet-output");
  Descriptor errors_ = make_memory_file("gpuvet-errors");
};

// A line for the system's shell, with these NAME=VALUE added to its environment. What it prints goes to our
// standard error.
class ShellProcess : public Process {
 public:
  // Throws std::system_error.
  ShellProcess(const std::string& line, const std::vector<std::string>& added);

  // With all that it has started.
  void kill_all();
};

}  // namespace gpuvet::os
