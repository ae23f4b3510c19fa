#include "output/sinks/failure_copy.hpp"

#include "base/seed.hpp"
#include "output/sinks/earlier_failure.hpp"

namespace gpuvet::output {

FailureCopy::FailureCopy(const std::vector<std::string>& files, FailureNames failures)
    : failures_(std::move(failures)) {
  const Seconds now = since_1970();
  const auto id =
      static_cast<std::uint32_t>(derive_seed(0, join({failures_.begin(), failures_.end()}, "\n")));
  for (const std::filesystem::path file : files) {
    const FailureFileName name(file, now, fmt::format("-{:08x}{}", id, file.extension().string()));
    sinks_.add(name.path().string(), [name](const Report& report) {
      OutputFile(name.path().string())
          .write_text(format_for_file(name.path()).render(report, {.verbose = true}));
      name.remove_spares(/*kept_first=*/1, /*kept_latest=*/3);
    });
  }
}

}  // namespace gpuvet::output
