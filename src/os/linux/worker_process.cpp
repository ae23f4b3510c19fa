#include "os/worker_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "os/folders.hpp"
#include "os/system.hpp"

namespace gpuvet::os {
namespace {

// A worker's descriptors, after the standard three.
constexpr int events_slot = 3;
constexpr int control_slot = 4;
constexpr int job_slot = 5;

struct PipeEnds {
  Descriptor reading;
  Descriptor writing;
};

PipeEnds make_pipe() {
  std::array<int, 2> ends{-1, -1};
  const int result = ::pipe2(ends.data(), O_CLOEXEC);
  return {checked(result == 0 ? ends[0] : -1, "pipe"), Descriptor(ends[1])};
}

// Kubernetes' device plugins mount NVIDIA's libraries where the dynamic linker does not look, and those load
// one another by name.
std::string library_path() {
  const std::filesystem::path mounted = system_root() / "usr/local/nvidia/lib64";
  std::string given = variable("LD_LIBRARY_PATH");
  if (!is_guarded(mounted)) return given;
  return given.empty() ? mounted.string() : given + ":" + mounted.string();
}

}  // namespace

WorkerProcess::WorkerProcess(const std::string& job) {
  PipeEnds events = make_pipe();
  PipeEnds output = make_pipe();
  PipeEnds control = make_pipe();
  const Descriptor job_file = make_memory_file("gpuvet-job");
  if (!write_all(job_file.get(), job)) throw std::system_error(errno, std::generic_category(), "write");
  ::lseek(job_file.get(), 0, SEEK_SET);
  std::string libraries = "LD_LIBRARY_PATH=" + library_path();
  std::vector<char*> variables{libraries.data()};
  for (char** next = environ; *next != nullptr; ++next) {
    if (!std::string_view(*next).starts_with("LD_LIBRARY_PATH=")) variables.push_back(*next);
  }
  variables.push_back(nullptr);
  // This name holds even if the file has been replaced or removed since we started.
  start("/proc/self/exe", {"gpuvet", std::string(worker_argument)}, variables.data(),
        {output.writing.get(), output.writing.get(), events.writing.get(), control.reading.get(),
         job_file.get()},
        Role::worker);
  events_ = std::move(events.reading);
  output_ = std::move(output.reading);
  control_ = std::move(control.writing);
  for (const Descriptor* end : {&events_, &output_, &control_}) ::fcntl(end->get(), F_SETFL, O_NONBLOCK);
}

// Takes what is waiting, up to a limit that keeps one talkative worker from starving the others.
std::string WorkerProcess::drain(Descriptor& pipe) {
  std::string text;
  std::array<char, 16384> block{};
  while (pipe && text.size() < mib) {
    const ssize_t got = ::read(pipe.get(), block.data(), block.size());
    if (got == 0) pipe = Descriptor();
    if (got <= 0) break;
    text.append(block.data(), static_cast<std::size_t>(got));
  }
  return text;
}

void WorkerProcess::wait_for_any(std::span<WorkerProcess* const> processes, const Signals& signals,
                                 Seconds limit) {
  std::vector<pollfd> watched{{signals.descriptor(), POLLIN, 0}};
  for (const WorkerProcess* process : processes) {
    watched.push_back({process->events_.get(), POLLIN, 0});
    watched.push_back({process->output_.get(), POLLIN, 0});
    // Its pipes are closed, so it is about to exit, and nothing will announce that.
    if (!process->events_) limit = std::min(limit, Seconds(0.004));
  }
  ::poll(watched.data(), watched.size(), static_cast<int>(limit.count() * 1000));
}

SupervisorLink::SupervisorLink() {
  const bool supervised = ::fcntl(job_slot, F_GET_SEALS) >= 0;
  const std::optional<std::string> job = supervised ? read_all(Descriptor(job_slot), 16 * mib) : std::nullopt;
  if (!job) throw UsageError(fmt::format("{} is for gpuvet's own use; see gpuvet --help", worker_argument));
  job_ = *job;
  // Drivers start compilers and linkers, which must not keep these open.
  for (const int slot : {events_slot, control_slot}) ::fcntl(slot, F_SETFD, FD_CLOEXEC);
  ::prctl(PR_SET_NAME, "gpuvet-worker");
}

void SupervisorLink::send(std::string_view line) {
  if (!write_all(events_slot, line)) exit_now(1);
}

// The request is never read, so it stays visible. A supervisor that is gone counts as one.
bool SupervisorLink::await_stop(Seconds limit) {
  pollfd control{control_slot, POLLIN, 0};
  return ::poll(&control, 1, static_cast<int>(std::ceil(limit.count() * 1000))) > 0;
}

// A byte at a time, so that a request behind it stays in the pipe.
std::optional<std::string> SupervisorLink::take_line() {
  std::string line;
  for (char letter = 0; ::read(control_slot, &letter, 1) == 1 && letter != '\n';) line += letter;
  return line.starts_with(':') ? std::optional(line.substr(1)) : std::nullopt;
}

}  // namespace gpuvet::os
