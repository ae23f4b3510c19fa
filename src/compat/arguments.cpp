#include "compat/arguments.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/quantity.hpp"
#include "base/text.hpp"

namespace gpuvet::compat {

void Arguments::read(const std::vector<Flag>& flags, const std::vector<Flag>& operands) {
  for (auto operand = operands.begin(); !words_.empty();) {
    std::string& word = words_.front();
    const auto flag =
        std::ranges::find_if(flags, [&](const Flag& one) { return glob_matches(one.name, word); });
    if (flag != flags.end()) {
      taken_ = flag->name.substr(0, flag->name.find('*'));
      word.erase(0, taken_.size());  // which leaves an attached value
      if (word.empty()) words_.pop_front();
      flag->take();
    } else if (!word.starts_with('-') && operand != operands.end()) {
      taken_ = operand->name;
      (operand++)->take();
    } else {
      throw UsageError(word + ": no such argument; --help lists them");
    }
  }
}

std::string Arguments::text() {
  if (words_.empty()) throw UsageError(taken_ + " needs a value");
  value_ = words_.front();
  words_.pop_front();
  return value_;
}

std::uint64_t Arguments::number_in(const std::string& digits, std::uint64_t least, std::uint64_t most) const {
  std::uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const std::from_chars_result read = std::from_chars(digits.data(), end, value);
  if (read.ec != std::errc{} || read.ptr != end || value < least || value > most) {
    refuse_value(fmt::format("expected a whole number from {} to {}", least, most));
  }
  return value;
}

void Arguments::refuse_value(const std::string& cause) const {
  throw UsageError(fmt::format("{} {}: {}", taken_, value_, cause));
}

}  // namespace gpuvet::compat
