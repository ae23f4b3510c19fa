// Keeps the reports of earlier failures beside a file that is written again and again.
#pragma once

#include "base/quantity.hpp"
#include "os/files.hpp"

namespace gpuvet::output {

// The name STEM-failed-TIME and then `tail`, beside `file`. TIME is like 20250131T140000Z.
class FailureFileName {
 public:
  FailureFileName(const std::filesystem::path& file, Seconds since_1970, std::string tail);

  [[nodiscard]] std::filesystem::path path() const { return folder_ / (head_ + time_ + tail_); }

  // Of the files whose names differ only in TIME, this one included, it leaves the first and the latest few.
  // So a service that fails at every start cannot fill the disk.
  void remove_spares(std::size_t kept_first, std::size_t kept_latest) const;

 private:
  std::filesystem::path folder_;
  std::string head_;
  std::string time_;
  std::string tail_;
};

// For a file that is about to be replaced, in its open `folder`. If it is the report of a failure, as JSON, a
// page or text, it is copied to STEM-failed-TIME.EXTENSION.old. That ending keeps the copy out of merges and
// globs. Throws std::system_error.
void keep_earlier_failure(const os::Descriptor& folder, const std::filesystem::path& file);

}  // namespace gpuvet::output
