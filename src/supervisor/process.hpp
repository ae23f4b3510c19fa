// Processes, pipes and signals. Another operating system needs only a twin of process.cpp.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/files.hpp"
#include "model/quantity.hpp"

namespace gpuvet {

// The argument that starts this executable as a worker.
inline constexpr std::string_view worker_argument = "--as-worker";

// Makes a closed or broken standard stream harmless. Call it first.
void prepare_process();

// While it lives, the signals that ask a program to end are collected instead. Workers started meanwhile
// ignore them, so that a signal sent to the whole group still ends in a report.
class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  // The next one that has come.
  std::optional<int> take();
  [[nodiscard]] int descriptor() const { return queue_.get(); }

 private:
  Descriptor queue_;
};

std::string signal_name(int number);

// From now on, those signals call this, unless they are being collected or were ignored.
void handle_ending_signals(void (*handler)(int));

// For a last line, so that no handler can follow it with a second.
void hold_signals();

// Starts a detached thread that takes no signal away from the supervisor.
void start_deaf_thread(std::function<void()> work);

// This executable, started again as a worker. It dies with us, and holds none of our standard streams.
class Process {
 public:
  // Throws std::system_error.
  explicit Process(const std::string& job);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Neither blocks.
  std::vector<std::string> read_lines();
  std::string read_output();

  void ask_to_stop();
  void kill();

  struct Exit {
    std::optional<int> code;  // nothing where a signal ended it
    std::string text;
  };
  const std::optional<Exit>& exit();

  [[nodiscard]] bool is_suspended() const;
  [[nodiscard]] int id() const { return id_; }

  // Sleeps until one of them or a signal needs attention, or for `limit`.
  static void wait_for_any(std::span<Process* const> processes, const Signals& signals, Seconds limit);

 private:
  int id_ = -1;
  Descriptor events_;
  Descriptor output_;
  Descriptor control_;
  std::string partial_line_;
  std::optional<Exit> exit_;
};

// A worker's end of the pipes.
class SupervisorLink {
 public:
  // Throws a UsageError unless a supervisor started this process.
  SupervisorLink();

  [[nodiscard]] const std::string& job() const { return job_; }
  static void send(std::string_view line);
  static bool stop_requested();

  // Skips destructors and the drivers' exit handlers: the system frees everything sooner, and cannot be asked
  // to wait for a device that does not answer.
  [[noreturn]] static void exit(int code);

 private:
  std::string job_;
};

}  // namespace gpuvet
