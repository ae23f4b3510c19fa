#include "os/signals.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

namespace gpuvet::os {
namespace {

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

void start_thread_without_signals(std::function<void()> work) {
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

void exit_now(int status) { ::_exit(status); }

}  // namespace gpuvet::os
