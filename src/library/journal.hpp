// Folds the events of one in-process run, tells the caller of its progress, and knows when it is to stop.
#pragma once

#include <mutex>

#include "gpuvet/gpuvet.hpp"
#include "model/report.hpp"

namespace gpuvet {

// The sensors' thread may call hear() with its own events. All else is for the thread of the run.
class Journal {
 public:
  Journal(library::OnProgress on_progress, const std::atomic<bool>* cancel)
      : on_progress_(std::move(on_progress)), cancel_(cancel) {}

  // Events after DeviceFound are that device's.
  void hear(EventBody body);

  // Also shows the progress: the checks ask this often, and at points where a pause does no harm.
  bool should_stop();

  [[nodiscard]] Seconds began() const { return began_; }
  [[nodiscard]] bool saw_hang() const;
  // The check that has started and not finished.
  [[nodiscard]] std::optional<std::string> running() const;
  // The check that started last, and its pass.
  [[nodiscard]] library::Progress latest() const;

  // Gives the verdict, or throws what the callback threw.
  Report close();

 private:
  void follow(const EventBody& body);
  void show();
  [[nodiscard]] bool is_cancelled();

  library::OnProgress on_progress_;
  const std::atomic<bool>* cancel_;
  Seconds began_ = monotonic_now();
  Seconds shown_{0};
  std::exception_ptr thrown_;
  bool cancelled_ = false;  // kept, since the caller may clear its flag again

  mutable std::mutex mutex_;  // for what follows; never held during the callback
  Report report_;
  library::Progress progress_;
  bool running_ = false;
  bool hung_ = false;
  bool faulty_ = false;
  std::optional<Finding> too_hot_;
};

}  // namespace gpuvet
