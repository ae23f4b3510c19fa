// memtestCL's command line and transcript.
#include <fmt/format.h>

#include "base/text.hpp"
#include "compat/test_tracker.hpp"
#include "compat/tool_session.hpp"
#include "compat/tools.hpp"

namespace gpuvet::compat {
namespace {

constexpr const char* memtestcl_help =
    "Usage: memtestCL [flags] [MB [ITERATIONS]]     (gpuvet " GPUVET_VERSION
    " in memtestCL's place)\n"
    "Tests 128 MiB 50 times by default, on the first GPU. MB is rounded up to even.\n"
    "  -p, --platform N the platform, from 0\n"
    "  -g, --gpu N      the device in that platform, from 0\n"
    "  -l, --license    print the licence first\n";

constexpr const char* licence =
    "This is gpuvet " GPUVET_VERSION ", under the MIT licence. It has none of memtestCL's code.\n\n";

constexpr std::uint64_t bandwidth_rounds = 10;

// memtestCL follows this many generators for each of its buffers, then writes and verifies all memory.
std::vector<Step> logic_steps(const char* check, std::uint64_t periods, const DeviceInfo& device,
                              std::uint64_t size_bytes) {
  constexpr std::uint64_t generators = 1024 * 512;
  const std::uint64_t buffers = divide_up(size_bytes, std::max(device.buffer_limit_bytes, mib));
  return {step_of(check, {{"rounds", 1}, {"repeats", periods}, {"generators", generators * buffers}},
                  {{"period", "1024"}}),
          step_of("memory.random", {{"rounds", 1}})};
}

// The bandwidth test, then the thirteen of an iteration.
std::vector<Test> memtestcl_tests(const DeviceInfo& device, std::uint64_t size_bytes) {
  const auto logic = [&](const char* check, std::uint64_t periods) {
    return logic_steps(check, periods, device, size_bytes);
  };
  return {
      {"bandwidth", {step_of("memory.copy", {{"rounds", bandwidth_rounds}})}},
      {"Moving Inversions (ones and zeros)", {step_of("memory.inversions.solid", {{"rounds", 1}})}},
      {"Moving Inversions (random)", {step_of("memory.inversions.random", {{"rounds", 1}})}},
      {"Memtest86 Walking 8-bit", {step_of("memory.walking.8bit", {{"shifts", 8}})}},
      {"True Walking zeros (8-bit)", {step_of("memory.walking.zeros8", {{"shifts", 8}})}},
      {"True Walking ones (8-bit)", {step_of("memory.walking.ones8", {{"shifts", 8}})}},
      {"Memtest86 Walking zeros (32-bit)", {step_of("memory.walking.zeros32", {{"shifts", 32}})}},
      {"Memtest86 Walking ones (32-bit)", {step_of("memory.walking.ones32", {{"shifts", 32}})}},
      {"Random blocks", {step_of("memory.random", {{"rounds", 1}})}},
      {"Memtest86 Modulo-20",
       {step_of("memory.modulo", {{"modulus", 20}, {"shifts", 20}, {"polarities", 2}, {"overwrites", 2}},
                {{"unit", "word"}})}},
      {"Logic (one iteration)", logic("logic.lcg.registers", 1)},
      {"Logic (4 iterations)", logic("logic.lcg.registers", 4)},
      {"Logic (local memory, one iteration)", logic("logic.lcg.local", 1)},
      {"Logic (local memory, 4 iterations)", logic("logic.lcg.local", 4)},
  };
}

// The summary has names and an order of its own; each is given with the test's place above.
constexpr std::array<std::pair<const char*, std::size_t>, 13> summary_rows{{
    {"Moving inversions (ones and zeros)", 1},
    {"Memtest86 walking 8-bit", 3},
    {"True walking zeros (8-bit)", 4},
    {"True walking ones (8-bit)", 5},
    {"Moving inversions (random)", 2},
    {"True walking zeros (32-bit)", 6},
    {"True walking ones (32-bit)", 7},
    {"Random blocks", 8},
    {"Memtest86 Modulo-20", 9},
    {"Integer logic", 10},
    {"Integer logic (4 loops)", 11},
    {"Integer logic (local memory)", 12},
    {"Integer logic (4 loops, local memory)", 13},
}};

class MemtestclRun {
 public:
  MemtestclRun(ToolSession& session, NumberedDevice device, std::uint64_t size_mib, std::uint64_t iterations)
      : session_(session),
        device_(std::move(device)),
        name_(printable(device_.info.name)),
        size_mib_(size_mib),
        iterations_(iterations),
        tests_(memtestcl_tests(device_.info, size_mib * mib)),
        tracker_(tests_, 1),
        totals_(tests_.size()) {}

  int run() {
    const Plan plan{.steps = steps_of(tests_),
                    .opening_steps = 1,
                    .memory = {.bytes = size_mib_ * mib},
                    .passes = iterations_};
    const Report report = session_.run(plan, {device_}, false, [&](std::size_t, const Event& event) {
      if (!quit_) handle(event.body);
    });
    const bool unfinished = quit_ || finished_iterations_ < iterations_;
    const bool set_up_failed = !has_memory_ && report.verdict != Verdict::fail;
    // Its last line must never say "0 errors" of a card that did not pass.
    const bool has_summary = !unfinished && (report.verdict == Verdict::pass || errors_ > 0);
    if (set_up_failed && !report.signal) {
      session_.print(
          fmt::format("Error: unable to allocate {} MiB of memory to test, bailing!\n", size_mib_));
    } else if (!has_summary && !quit_ && !report.signal) {
      quit();
    }
    session_.print_error(explain(report, {device_}));
    if (has_summary) summarise();
    if (report.signal && report.verdict != Verdict::fail) return exit_for_signal(*report.signal);
    return set_up_failed                     ? memtestcl_statuses.untested
           : report.verdict == Verdict::pass ? 0
                                             : memtestcl_statuses.fault;
  }

 private:
  struct Total {
    std::uint64_t failed_iterations = 0;
    std::uint64_t bits = 0;
  };

  void handle(const EventBody& body) {
    if (const auto* taken = std::get_if<event::MemoryTaken>(&body); taken != nullptr && !has_memory_) {
      return announce(taken->coverage);
    }
    const TestTracker::Change change = tracker_.follow(body);
    if (change.began && tracker_.test() == 1) {
      session_.print(
          fmt::format("Test iteration {} on {} MiB of memory on device {} ({}): {} errors so far\n",
                      tracker_.pass() + 1, size_mib_, device_.number, name_, errors_));
    }
    if (tracker_.result().trouble) return quit();
    if (change.ended) close_test(tracker_.test(), tracker_.result());
  }

  void announce(const Coverage& coverage) {
    if (coverage.tested_bytes < size_mib_ * mib) return quit();
    has_memory_ = true;
    session_.print(fmt::format("Running {} iterations of tests over {} MB of memory on device {}: {}\n\n",
                               iterations_, size_mib_, device_.number, name_));
    session_.print(fmt::format("Running memory bandwidth test over {} iterations of {} MB transfers...\n",
                               2 * bandwidth_rounds, size_mib_ / 2));
  }

  void close_test(std::size_t test, const TestResult& result) {
    const std::uint64_t bits = result.tally.bits();
    errors_ += bits;
    totals_[test].bits += bits;
    totals_[test].failed_iterations += bits > 0 ? 1 : 0;
    if (bits > 0) failed_iterations_.insert(finished_iterations_);
    if (test == 0) {
      return session_.print(fmt::format("\tEstimated bandwidth {:.2f} MB/s\n\n",
                                        result.metrics.bytes_per_second.value() / mib));
    }
    session_.print(
        fmt::format("\t{}: {} errors ({:.0f} ms)\n", tests_[test].label, bits, 1000 * result.time.count()));
    if (test + 1 < tests_.size()) return;
    session_.print("\n");
    ++finished_iterations_;
  }

  void quit() {
    quit_ = true;
    session_.stop();
    if (has_memory_)
      session_.print(fmt::format("Could not execute test {}; quitting\n", tests_[tracker_.test()].label));
  }

  void summarise() {
    session_.print(fmt::format("Test summary:\n{:-<41}\n{} iterations over {} MiB of memory on device {}\n",
                               "", iterations_, size_mib_, name_));
    for (const auto& [name, test] : summary_rows) {
      session_.print(fmt::format("{:>40}: {} failed iterations\n{:41}({} total incorrect bits)\n", name,
                                 totals_[test].failed_iterations, "", totals_[test].bits));
    }
    session_.print(
        errors_ == 0
            ? "Final error count: 0 errors\n"
            : fmt::format("Final error count: {} test iterations with at least one error; {} errors total\n",
                          failed_iterations_.size(), errors_));
  }

  ToolSession& session_;
  NumberedDevice device_;
  std::string name_;
  std::uint64_t size_mib_;
  std::uint64_t iterations_;
  std::vector<Test> tests_;
  TestTracker tracker_;
  std::vector<Total> totals_;
  std::uint64_t errors_ = 0;
  std::uint64_t finished_iterations_ = 0;
  std::set<std::uint64_t> failed_iterations_;
  bool has_memory_ = false;
  bool quit_ = false;
};

}  // namespace

int run_memtestcl(Arguments& arguments, ToolSession& session) {
  std::optional<std::uint64_t> platform;
  std::optional<std::uint64_t> device;
  std::uint64_t size_mib = 128;
  std::uint64_t iterations = 50;
  std::vector<Flag> flags;
  const auto add = [&](const char* letter, const char* name, const std::function<void()>& take) {
    flags.insert(flags.end(), {{letter, take}, {name, take}});
  };
  add("-h", "--help", [&] { session.help(memtestcl_help); });
  add("-p", "--platform", [&] { platform = arguments.number(); });
  add("-g", "--gpu", [&] { device = arguments.number(); });
  add("-l", "--license", [&] { session.print(licence); });
  session.read(arguments, flags,
               {{"MB", [&] { size_mib = arguments.number(1); }},
                {"ITERATIONS", [&] { iterations = arguments.number(1); }}});
  const NumberedDevice chosen = choose_memtestcl_device(session, platform, device);
  return MemtestclRun(session, chosen, round_up(size_mib, 2), iterations).run();
}

}  // namespace gpuvet::compat
