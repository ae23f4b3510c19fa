#include "os/signals.hpp"

#include <atomic>

#include "base/detached_thread.hpp"
#include "os/windows/win32.hpp"

namespace gpuvet::os {
namespace {

// Linux's numbers, so that the exit statuses are the same.
enum Ending { window_closed = 1, control_c = 2, control_break = 3 };

struct ConsoleEvents {
  std::atomic<int> collectors = 0;
  std::atomic<int> waiting = 0;
  std::atomic<bool> held = false;
  std::atomic<void (*)(int)> handler = nullptr;
};

ConsoleEvents console_events;

// The system runs it on a thread of its own.
BOOL WINAPI on_console_event(DWORD event) {
  const int number = event == CTRL_C_EVENT       ? control_c
                     : event == CTRL_BREAK_EVENT ? control_break
                                                 : window_closed;
  if (console_events.collectors == 0 && !console_events.held) {
    if (const auto handler = console_events.handler.load()) handler(number);
    exit_now(128 + number);
  }
  console_events.waiting = number;
  // The process ends when this returns, or after five seconds, which is time enough for a report.
  if (number == window_closed) ::Sleep(INFINITE);
  return TRUE;
}

}  // namespace

// A crash must end a worker, and not open a dialog.
void prepare_process() {
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
}

void handle_ending_signals(void (*handler)(int)) { console_events.handler = handler; }

void hold_signals() { console_events.held = true; }

void start_thread_without_signals(std::function<void()> work) { start_detached(std::move(work)); }

// A machine that fell asleep in a long test would end it.
Signals::Signals() {
  ++console_events.collectors;
  ::SetThreadExecutionState(ES_CONTINUOUS | ES_SYSTEM_REQUIRED);
}

Signals::~Signals() {
  ::SetThreadExecutionState(ES_CONTINUOUS);
  --console_events.collectors;
  take();
}

std::optional<int> Signals::take() {  // NOLINT(readability-convert-member-functions-to-static)
  const int number = console_events.waiting.exchange(0);
  return number != 0 ? std::optional(number) : std::nullopt;
}

std::string signal_name(int number) {
  return number == control_c       ? "Ctrl-C"
         : number == control_break ? "Ctrl-Break"
                                   : "the closing of its window";
}

// ExitProcess would let a driver that hangs have its say.
void exit_now(int status) {
  for (;;) ::TerminateProcess(::GetCurrentProcess(), static_cast<UINT>(status));
}

}  // namespace gpuvet::os
