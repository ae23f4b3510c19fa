// Lists of hosts, as Slurm writes them.
#pragma once

#include <string>
#include <vector>

namespace gpuvet::fleet {

inline constexpr std::size_t host_limit = 1'000'000;

// Names such as `rack[1-2]n[01-04,09]`, parted by commas or blanks; `#` starts a comment. Throws a
// UsageError.
std::vector<std::string> expand_hosts(std::string_view list);

// Those of `expected` that are not `present`, once each. Case does not count, nor a domain that only one of
// two names has.
std::vector<std::string> absent_hosts(const std::vector<std::string>& expected,
                                      const std::vector<std::string>& present);

}  // namespace gpuvet::fleet
