// A running gpuvet watch, whose card's readings a test changes.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/text.hpp"
#include "serialize/json_document.hpp"
#include "support/sensed.hpp"

namespace gpuvet::test {

class Watching {
 public:
  explicit Watching(const std::string& arguments = "", const std::string& readings = "",
                    const std::string& faults = "", int devices = 1, const Words& more = {}) {
    set(readings);
    Words command =
        gpuvet_command(fmt::format("watch --format json --interval 0.05 --report {}{}{}",
                                   folder / "watch.prom", arguments.empty() ? "" : " ", arguments));
    command.insert(command.end(), more.begin(), more.end());
    Environment environment = with_nvml("file=" + folder / "readings", faults, devices);
    environment["FAULT_LAYER_LOG"] = folder / "calls";
    environment["FOLDER"] = folder.path().string();
    child_ = std::make_unique<Child>(command, environment);
    EXPECT_TRUE(tells("started"));
  }

  void set(const std::string& readings) const {
    folder.write("draft", readings);
    std::filesystem::rename(folder / "draft", folder / "readings");
  }

  // Each waits for such a line.
  [[nodiscard]] bool tells(const std::string& kind) const {
    return names(fmt::format(R"("kind":"{}")", kind));
  }
  [[nodiscard]] bool finds(const std::string& code, const std::string& severity) const {
    return names(fmt::format(R"("finding":{{"code":"{}","severity":"{}")", code, severity));
  }
  [[nodiscard]] bool names(const std::string& value) const { return child_->await_output_text(value); }

  [[nodiscard]] std::string metrics() const { return folder.read("watch.prom"); }
  [[nodiscard]] bool shows(const std::string& pattern) const {
    return eventually([&] { return testing::Value(metrics(), testing::ContainsRegex(pattern)); });
  }
  [[nodiscard]] Child& child() const { return *child_; }

  Outcome stop() {
    ::kill(child_->id(), SIGTERM);
    return child_->wait();
  }

  Scratch folder;

 private:
  std::unique_ptr<Child> child_;
};

// The kind of each line, with the code of its finding if it has one: "cleared not-watched".
inline Words notices_in(const std::string& lines) {
  return transformed(split(trim(lines), '\n'), [](const std::string& line) {
    const JsonDocument notice(line);
    const json::Node& finding = notice.root()["finding"];
    const std::string kind = notice.root()["kind"].GetString();
    return finding.IsNull() ? kind : kind + " " + finding["code"].GetString();
  });
}

inline std::size_t times_in(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

}  // namespace gpuvet::test
