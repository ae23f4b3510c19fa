// Reads a command line from left to right. The older tools' flags (-tc, -m50%, --disable_all before
// --enable_test) do not fit an option parser.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpuvet::compat {

// Every refusal is a UsageError that names the flag.
class Arguments {
 public:
  explicit Arguments(std::vector<std::string> words) : words_(std::move(words)) {}

  [[nodiscard]] bool done() const { return next_ == words_.size(); }

  // Takes the next word if it is this flag.
  bool take(std::string_view flag);
  // The same for a flag whose value may be attached to it.
  bool take_attached(std::string_view flag);
  // Takes the next word, unless it is a flag, as the value that messages call `name`.
  bool take_positional(std::string_view name);

  // The value of what was taken last.
  std::string text();
  std::uint64_t number(std::uint64_t least, std::uint64_t most);
  [[nodiscard]] std::uint64_t number_in(const std::string& digits, std::uint64_t least,
                                        std::uint64_t most) const;

  [[noreturn]] void refuse_value(const std::string& cause) const;
  [[noreturn]] void refuse_next() const;

 private:
  std::vector<std::string> words_;
  std::size_t next_ = 0;
  std::string taken_;
  std::optional<std::string> attached_;
  std::string value_;
};

// The most that the older tools' counts hold.
inline constexpr std::uint64_t largest_count = 1'000'000'000;

}  // namespace gpuvet::compat
