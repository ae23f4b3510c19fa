// Reads a command line from left to right. The older tools' flags (-tc, -m50%, --disable_all before
// --enable_test) do not fit an option parser.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

namespace gpuvet::compat {

// The most that the older tools' counts hold.
inline constexpr std::uint64_t largest_count = 1'000'000'000;

struct Flag {
  std::string name;  // with * at its end where a value may be attached
  std::function<void()> take;
};

// Every refusal is a UsageError that names the flag.
class Arguments {
 public:
  explicit Arguments(std::deque<std::string> words) : words_(std::move(words)) {}

  // Takes every word. Each that is no flag is the value of the next of the operands.
  void read(const std::vector<Flag>& flags, const std::vector<Flag>& operands);

  // The value of the flag that is being taken.
  std::string text();
  std::uint64_t number(std::uint64_t least = 0, std::uint64_t most = largest_count) {
    return number_in(text(), least, most);
  }
  [[nodiscard]] std::uint64_t number_in(const std::string& digits, std::uint64_t least,
                                        std::uint64_t most) const;

  [[noreturn]] void refuse_value(const std::string& cause) const;

 private:
  std::deque<std::string> words_;  // that are left
  std::string taken_;
  std::string value_;
};

}  // namespace gpuvet::compat
