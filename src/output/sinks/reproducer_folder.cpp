#include "output/sinks/reproducer_folder.hpp"

#include <fmt/format.h>

#include "os/folders.hpp"
#include "output/sinks/console.hpp"

namespace gpuvet::output {

ReproducerFolder::ReproducerFolder(const std::string& path) : path_(path) {
  try {
    folder_ = os::open_folder(path_, 0755);
    os::require_writable(folder_);
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("cannot write there: {}", error.what()));
  }
}

// With the host in the name, the nodes of a cluster can share one folder.
void ReproducerFolder::follow(const Event& event, const Report& so_far) {
  const auto* reproduced = std::get_if<event::Reproduced>(&event.body);
  if (reproduced == nullptr) return;
  std::string name = fmt::format("{}-device{}-{}{}", so_far.host.name, event.device.value_or(0),
                                 reproduced->check, extension);
  std::ranges::replace(name, '/', '_');
  programs_.try_emplace(name, reproduced->program);
}

void ReproducerFolder::write() {
  for (const auto& [name, program] : std::exchange(programs_, {})) {
    os::replace_file(folder_, name, program, 0644, true);
    print_error("wrote the reproducer " + (path_ / name).string());
  }
}

}  // namespace gpuvet::output
