#include "supervisor/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "model/text.hpp"

namespace gpuvet {
namespace {

// A worker's descriptors, after the standard three.
constexpr int events_slot = 3;
constexpr int control_slot = 4;
constexpr int job_slot = 5;
constexpr int slot_count = 6;

Descriptor checked(int descriptor, const char* call) {
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), call);
  return Descriptor(descriptor);
}

struct PipeEnds {
  Descriptor reading;
  Descriptor writing;
};

PipeEnds make_pipe() {
  std::array<int, 2> ends{-1, -1};
  const int result = ::pipe2(ends.data(), O_CLOEXEC);
  return {checked(result == 0 ? ends[0] : -1, "pipe"), Descriptor(ends[1])};
}

constexpr std::array ending_numbers{SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};

bool is_ignored(int number) {
  struct sigaction action {};
  ::sigaction(number, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

sigset_t ending_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : ending_numbers) sigaddset(&set, number);
  if (is_ignored(SIGHUP)) sigdelset(&set, SIGHUP);  // as under nohup
  return set;
}

// Returns the mask that the thread had.
sigset_t block_all_signals() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  return before;
}

// Takes what is waiting, up to a limit that keeps one talkative worker from starving the others.
std::string drain(Descriptor& pipe) {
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

// Runs between fork and exec, so it makes only system calls.
[[noreturn]] void become_worker(pid_t supervisor, std::array<int, slot_count> descriptors,
                                const char* program) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != supervisor) ::_exit(126);
  for (int& descriptor : descriptors) descriptor = ::fcntl(descriptor, F_DUPFD_CLOEXEC, slot_count);
  for (int slot = 0; slot < slot_count; ++slot) ::dup2(descriptors[slot], slot);
  // Whatever our own parent left open, such as a lock or a pipe, must not be held by a worker that is stuck.
  if (::syscall(SYS_close_range, slot_count, ~0U, 0) != 0) {
    for (int descriptor = slot_count; descriptor < 1024; ++descriptor) ::close(descriptor);
  }
  const std::array<const char*, 3> arguments{"gpuvet", worker_argument.data(), nullptr};
  ::execv(program, const_cast<char* const*>(arguments.data()));
  ::_exit(127);
}

}  // namespace

void prepare_process() {
  for (int slot = 0; slot <= STDERR_FILENO; ++slot) {
    // Read-only, so that a write to a stream that was closed still fails.
    if (::fcntl(slot, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
}

void handle_ending_signals(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  sigfillset(&action.sa_mask);
  for (const int number : ending_numbers) {
    if (!is_ignored(number)) ::sigaction(number, &action, nullptr);
  }
}

void hold_signals() { block_all_signals(); }

void start_deaf_thread(std::function<void()> work) {
  const sigset_t before = block_all_signals();
  std::thread(std::move(work)).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Signals::Signals() {
  const sigset_t set = ending_signals();
  queue_ = checked(::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC), "signalfd");
  ::sigprocmask(SIG_BLOCK, &set, nullptr);
}

Signals::~Signals() {
  while (take()) {
  }
  const sigset_t set = ending_signals();
  ::sigprocmask(SIG_UNBLOCK, &set, nullptr);
}

std::optional<int> Signals::take() {
  signalfd_siginfo info{};
  if (::read(queue_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  return static_cast<int>(info.ssi_signo);
}

std::string signal_name(int number) { return fmt::format("signal {} ({})", number, ::strsignal(number)); }

Process::Process(const std::string& job) {
  PipeEnds events = make_pipe();
  PipeEnds output = make_pipe();
  PipeEnds control = make_pipe();
  const Descriptor nothing = checked(::open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null");
  const Descriptor job_file = checked(::memfd_create("gpuvet-job", MFD_CLOEXEC), "memfd_create");
  if (!write_all(job_file.get(), job)) throw std::system_error(errno, std::generic_category(), "write");
  ::lseek(job_file.get(), 0, SEEK_SET);
  const pid_t supervisor = ::getpid();
  id_ = ::fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ == 0) {
    // This name holds even if the file has been replaced or removed since we started.
    become_worker(supervisor,
                  {nothing.get(), output.writing.get(), output.writing.get(), events.writing.get(),
                   control.reading.get(), job_file.get()},
                  "/proc/self/exe");
  }
  events_ = std::move(events.reading);
  output_ = std::move(output.reading);
  control_ = std::move(control.writing);
  for (const Descriptor* end : {&events_, &output_, &control_}) ::fcntl(end->get(), F_SETFL, O_NONBLOCK);
}

Process::~Process() { kill(); }

std::vector<std::string> Process::read_lines() {
  std::vector<std::string> lines = split(partial_line_ + drain(events_), '\n');
  partial_line_ = lines.back();
  lines.pop_back();
  return lines;
}

std::string Process::read_output() { return drain(output_); }

void Process::ask_to_stop() { write_all(control_.get(), "stop\n"); }

void Process::kill() {
  if (!exit()) ::kill(id_, SIGKILL);
}

const std::optional<Process::Exit>& Process::exit() {
  int status = 0;
  if (exit_ || ::waitpid(id_, &status, WNOHANG) != id_) return exit_;
  exit_ = WIFEXITED(status) ? Exit{WEXITSTATUS(status), fmt::format("exit status {}", WEXITSTATUS(status))}
                            : Exit{std::nullopt, signal_name(WTERMSIG(status))};
  return exit_;
}

bool Process::is_suspended() const {
  const std::string facts = read_small_file(fmt::format("/proc/{}/stat", id_)).value_or("");
  const std::size_t name_end = facts.rfind(") ");
  return name_end != std::string::npos && to_lower(facts.substr(name_end + 2, 1)) == "t";
}

void Process::wait_for_any(std::span<Process* const> processes, const Signals& signals, Seconds limit) {
  std::vector<pollfd> watched{{signals.descriptor(), POLLIN, 0}};
  for (const Process* process : processes) {
    watched.push_back({process->events_.get(), POLLIN, 0});
    watched.push_back({process->output_.get(), POLLIN, 0});
    // Its pipes are closed, so it is about to exit, and nothing will announce that.
    if (!process->events_) limit = std::min(limit, Seconds(0.004));
  }
  ::poll(watched.data(), watched.size(), static_cast<int>(limit.count() * 1000));
}

SupervisorLink::SupervisorLink() {
  const bool supervised = ::fcntl(job_slot, F_GET_SEALS) >= 0;
  const std::optional<std::string> job = supervised ? read_all(job_slot, 16 * mib) : std::nullopt;
  if (!job) throw UsageError(fmt::format("{} is for gpuvet's own use; see gpuvet --help", worker_argument));
  job_ = *job;
  ::close(job_slot);
  // Drivers start compilers and linkers, which must not keep these open.
  for (const int slot : {events_slot, control_slot}) ::fcntl(slot, F_SETFD, FD_CLOEXEC);
  ::prctl(PR_SET_NAME, "gpuvet-worker");
}

void SupervisorLink::send(std::string_view line) {
  if (!write_all(events_slot, line)) exit(1);
}

// The request is never read, so it stays visible. A supervisor that is gone counts as one.
bool SupervisorLink::stop_requested() {
  pollfd control{control_slot, POLLIN, 0};
  return ::poll(&control, 1, 0) > 0;
}

void SupervisorLink::exit(int code) { ::_exit(code); }

}  // namespace gpuvet
