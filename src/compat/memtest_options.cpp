// The command lines of cuda_memtest and ocl_memtest.
#include <fmt/format.h>

#include "base/text.hpp"
#include "compat/memtest.hpp"
#include "compat/tools.hpp"

namespace gpuvet::compat {
namespace {

constexpr const char* shared_flags_help =
    "  --device N       test this GPU only, from 0\n"
    "  --num_passes N   stop after this many passes; the default is never\n"
    "  --num_iterations N\n"
    "                   sweeps of test 10, and in cuda_memtest rounds of test 0\n"
    "  --exit_on_error  stop at the first fault\n";

constexpr const char* cuda_flags_help =
    "  --disable_all, --enable_test N, --disable_test N\n"
    "                   choose tests, from left to right; --list_tests names them\n"
    "  --stress         test 10 alone, with --exit_on_error\n"
    "  --max_num_blocks MIB\n"
    "                   test at most this much\n"
    "  --pattern HEX    for tests 4, 8 and 10\n"
    "  --mappedMem      test host memory mapped to the device\n"
    "  --monitor_temp SECONDS\n"
    "                   put the temperature before each line\n"
    "  --verbose N, --silent, --interactive, --noninteractive\n"
    "                   1 adds rates and 2 progress, which --interactive keeps on one line\n";

MemtestOptions usual_options(Dialect dialect) {
  MemtestOptions options{.dialect = dialect, .iterations = dialect == Dialect::cuda ? 1000U : 100U};
  options.enabled.fill(true);
  options.enabled[fade_test] = false;
  return options;
}

std::string memtest_help(const char* name) {
  return fmt::format("Usage: {0} [options]     (gpuvet {1} in {0}'s place)\n{2}", name, GPUVET_VERSION,
                     shared_flags_help);
}

std::vector<Flag> shared_flags(Arguments& arguments, MemtestOptions& options) {
  return {
      {"--device", [&] { options.device = arguments.number(); }},
      {"--num_passes", [&] { options.passes = arguments.number(1); }},
      {"--num_iterations", [&] { options.iterations = arguments.number(1); }},
      {"--exit_on_error", [&] { options.exit_on_error = true; }},
  };
}

std::uint64_t read_pattern(Arguments& arguments) {
  std::string digits = to_lower(arguments.text());
  if (digits.starts_with("0x")) digits.erase(0, 2);
  if (digits.empty() || digits.size() > 16 ||
      digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    arguments.refuse_value("expected up to 16 hexadecimal digits, as in 0xa5a5a5a5");
  }
  return parse_count("0x" + digits);
}

[[noreturn]] void refuse_mail() {
  throw UsageError(
      "--emails and --report_interval are not offered; write a file with --report FILE, and mail that");
}

[[noreturn]] void list_tests(const MemtestOptions& options, ToolSession& session) {
  const std::vector<Test> tests = memtest_tests(options);
  for (std::size_t number = 0; number < tests.size(); ++number) {
    session.print(fmt::format("{} {}\n", tests[number].label,
                              options.enabled.at(number) ? "" : " ==disabled by default=="));
  }
  throw Answered{};
}

}  // namespace

// In both, --help has the status of a bad argument, as in the originals.
int run_cuda_memtest(Arguments& arguments, ToolSession& session) {
  MemtestOptions options = usual_options(Dialect::cuda);
  const std::string help = memtest_help("cuda_memtest") + cuda_flags_help;
  const auto choose_stress = [&] {
    options.enabled.fill(false);
    options.enabled[stress_test] = options.exit_on_error = true;
  };
  const auto limit_memory = [&] {
    const std::uint64_t blocks = arguments.number();
    options.memory.is_cap = blocks > 0;
    options.memory.bytes = blocks > 0 ? std::optional(blocks * mib) : std::nullopt;
  };
  const auto show_temperature = [&] {
    arguments.number();  // the sensors are read all the time anyway
    options.shows_temperature = true;
  };
  std::vector<Flag> flags{
      {"--help", [&] { session.help(help, cuda_memtest_statuses.bad_argument); }},
      {"--list_tests", [&] { list_tests(options, session); }},
      {"--enable_test", [&] { options.enabled.at(arguments.number(0, memtest_test_count - 1)) = true; }},
      {"--disable_test", [&] { options.enabled.at(arguments.number(0, memtest_test_count - 1)) = false; }},
      {"--disable_all", [&] { options.enabled.fill(false); }},
      {"--stress", choose_stress},
      {"--max_num_blocks", limit_memory},
      {"--pattern", [&] { options.pattern = read_pattern(arguments); }},
      {"--mappedMem", [&] { options.memory.in_host = true; }},
      {"--verbose", [&] { options.verbosity = arguments.number(); }},
      {"--silent", [&] { options.verbosity = 0; }},
      {"--interactive", [&] { options.interactive = true; }},
      {"--noninteractive", [&] { options.interactive = false; }},
      {"--monitor_temp", show_temperature},
      {"--emails", refuse_mail},
      {"--report_interval", refuse_mail},
      {"--disable_serial_number", [] {}},
  };
  std::ranges::move(shared_flags(arguments, options), std::back_inserter(flags));
  session.read(arguments, flags);
  if (std::ranges::count(options.enabled, true) == 0) {
    throw UsageError("every test is disabled; add --enable_test N after --disable_all");
  }
  return run_memtest(options, session);
}

int run_ocl_memtest(Arguments& arguments, ToolSession& session) {
  MemtestOptions options = usual_options(Dialect::ocl);
  std::vector<Flag> flags = shared_flags(arguments, options);
  flags.push_back(
      {"--help", [&] { session.help(memtest_help("ocl_memtest"), ocl_memtest_statuses.bad_argument); }});
  session.read(arguments, flags);
  return run_memtest(options, session);
}

}  // namespace gpuvet::compat
