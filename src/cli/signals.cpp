#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "model/files.hpp"

namespace gpuvet::cli {
namespace {

template <output::ExitStyle Style>
void exit_unknown(int /*signal*/) {
  write_all(STDOUT_FILENO, Style == output::ExitStyle::nagios ? "GPUVET UNKNOWN: stopped by a signal\n"
                                                              : "UNKNOWN: stopped by a signal\n");
  ::_exit(output::unknown_exit_code(Style));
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

void answer_signals_as(output::ExitStyle style) {
  using output::ExitStyle;
  struct sigaction action {};
  action.sa_handler =
      style == ExitStyle::nagios ? exit_unknown<ExitStyle::nagios> : exit_unknown<ExitStyle::npd>;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM}) {
    struct sigaction before {};
    ::sigaction(number, nullptr, &before);
    if (before.sa_handler != SIG_IGN) ::sigaction(number, &action, nullptr);
  }
}

void hold_signals() { block_all_signals(); }

void start_deaf_thread(std::function<void()> work) {
  const sigset_t before = block_all_signals();
  std::thread(std::move(work)).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace gpuvet::cli
