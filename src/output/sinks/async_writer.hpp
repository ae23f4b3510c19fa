// Writes on a thread of its own, so that a slow disk or reader cannot stall the watchdog.
#pragma once

#include <functional>
#include <memory>

#include "base/quantity.hpp"

namespace gpuvet::output {

class AsyncWriter {
 public:
  // Returns false on an error, with its cause in errno. It may outlive the writer.
  using Write = std::function<bool(const std::string&)>;

  explicit AsyncWriter(Write write, std::size_t backlog_limit_bytes = 64 * mib);
  AsyncWriter(const AsyncWriter&) = delete;
  AsyncWriter& operator=(const AsyncWriter&) = delete;
  ~AsyncWriter();

  // Never waits for a write. After a failure nothing more is taken, so what was written has no gap.
  void send(std::string_view text);

  // Waits until all is written, or until that time by monotonic_now(). Returns the cause of a failure.
  std::optional<std::string> flush(std::optional<Seconds> until);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gpuvet::output
