#include "output/sinks/async_writer.hpp"

#include <condition_variable>
#include <mutex>
#include <system_error>

#include "os/signals.hpp"

namespace gpuvet::output {

struct AsyncWriter::State {
  Write write;
  std::size_t backlog_limit_bytes = 0;
  std::mutex mutex;
  std::condition_variable changed;
  std::string backlog;
  bool writing = false;
  bool closed = false;
  std::optional<std::string> failure;

  // What comes during one write goes out together in the next, so a slow sync costs no more than its time.
  void write_until_closed() {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return closed || !backlog.empty(); });
      if (closed) return;
      const std::string batch = std::exchange(backlog, {});
      writing = true;
      lock.unlock();
      const bool written = write(batch);
      const int cause = errno;
      lock.lock();
      writing = false;
      if (!written) {
        failure = std::generic_category().message(cause);
        backlog.clear();
      }
      changed.notify_all();
    }
  }
};

AsyncWriter::AsyncWriter(Write write, std::size_t backlog_limit_bytes) : state_(std::make_shared<State>()) {
  state_->write = std::move(write);
  state_->backlog_limit_bytes = backlog_limit_bytes;
  os::start_thread_without_signals([state = state_] { state->write_until_closed(); });
}

AsyncWriter::~AsyncWriter() {
  const std::lock_guard lock(state_->mutex);
  state_->closed = true;
  state_->changed.notify_all();
}

void AsyncWriter::send(std::string_view text) {
  if (text.empty()) return;
  const std::lock_guard lock(state_->mutex);
  if (!state_->failure && state_->backlog.size() > state_->backlog_limit_bytes) {
    state_->failure = "writing fell too far behind";
  }
  if (!state_->failure) state_->backlog += text;
  state_->changed.notify_all();
}

std::optional<std::string> AsyncWriter::flush(std::optional<Seconds> until) {
  std::unique_lock lock(state_->mutex);
  const auto idle = [&] { return state_->backlog.empty() && !state_->writing; };
  if (!until) {
    state_->changed.wait(lock, idle);
  } else if (!state_->changed.wait_for(lock, *until - monotonic_now(), idle)) {
    return "writing did not end in time";
  }
  return state_->failure;
}

}  // namespace gpuvet::output
