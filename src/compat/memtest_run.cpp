// The transcript of cuda_memtest and ocl_memtest.
#include <fmt/format.h>

#include "base/text.hpp"
#include "compat/memtest.hpp"
#include "compat/tools.hpp"

namespace gpuvet::compat {
namespace {

constexpr std::size_t most_addresses = 10;
// More passes than any card will live for.
constexpr std::uint64_t endless_passes = std::uint64_t{1} << 52;

class MemtestRun {
 public:
  MemtestRun(const MemtestOptions& options, ToolSession& session, std::vector<NumberedDevice> devices)
      : options_(options),
        cuda_(options.dialect == Dialect::cuda),
        session_(session),
        devices_(std::move(devices)),
        host_(printable(split(os::host_name(), '.').front())) {
    const std::vector<Test> all = memtest_tests(options);
    for (std::size_t number = 0; number < all.size(); ++number) {
      if (options.enabled.at(number)) tests_.push_back(all[number]);
    }
    for (const NumberedDevice& device : devices_) states_.push_back({device, TestTracker(tests_, 0)});
  }

  int run() {
    introduce();
    const Plan plan{.steps = steps_of(tests_),
                    .memory = options_.memory,
                    .passes = options_.passes.value_or(endless_passes),
                    .stop_on_error = options_.exit_on_error};
    const Report report =
        session_.run(plan, devices_, !options_.device, std::bind_front(&MemtestRun::handle, this));
    // Scripts look for ERROR lines, so whatever kept a device from passing has one.
    for (const DeviceReport& device : report.devices) {
      if (device.verdict == Verdict::pass || (report.signal && device.verdict != Verdict::fail)) continue;
      error(states_.at(place_of(devices_, device.info.index)), device.findings.at(0).message);
    }
    session_.print_error(explain(report, devices_));
    if (!report.signal && !(options_.exit_on_error && report.verdict == Verdict::fail)) close(report);
    const ToolStatuses& statuses = cuda_ ? cuda_memtest_statuses : ocl_memtest_statuses;
    if (report.verdict == Verdict::fail) return statuses.fault;
    if (report.signal) return exit_for_signal(*report.signal);
    return report.verdict == Verdict::pass ? 0 : statuses.untested;
  }

 private:
  struct DeviceState {
    NumberedDevice device;
    TestTracker tracker;
    double celsius = 0;
    std::string serial = "unknown";
    std::uint64_t size_mib = 0;
    bool troubled = false;    // in the test that began last
    bool untestable = false;  // in the test that ended last
  };

  [[nodiscard]] std::string prefixed(const DeviceState& state, const std::string& text) const {
    return fmt::format("[{}][{}][{}]{}:{}", os::local_time("%m/%d/%Y %H:%M:%S"), host_, state.device.number,
                       options_.shows_temperature ? fmt::format("[{:.0f} C]", state.celsius) : "", text);
  }
  void line(const DeviceState& state, const std::string& text) {
    session_.print(prefixed(state, printable(text)) + "\n");
  }
  void error(const DeviceState& state, const std::string& text) {
    error_lines(prefixed(state, "ERROR: " + printable(text)) + "\n");
  }
  void error_lines(const std::string& lines) { cuda_ ? session_.print_error(lines) : session_.print(lines); }

  void introduce() {
    if (cuda_) {
      line(states_.front(), "Running cuda memtest, version gpuvet-" GPUVET_VERSION);
      return line(states_.front(), fmt::format("num_gpus={}", devices_.size()));
    }
    session_.print(fmt::format("hostname is {}\nCL_PLATFORM_NAME: \t{}\nCL_PLATFORM_VERSION: \t{}\n", host_,
                               printable(devices_[0].info.platform),
                               printable(devices_[0].info.opencl_version)));
    for (const NumberedDevice& device : devices_) {
      session_.print(fmt::format("{:18}\tDevice {} is CL_DEVICE_TYPE_{}, \"{}\"\n", "", device.number,
                                 device.info.kind == DeviceKind::gpu ? "GPU" : "ACCELERATOR",
                                 printable(device.info.name)));
    }
  }

  void handle(std::size_t place, const Event& event) {
    DeviceState& state = states_.at(place);
    const TestTracker::Change change = state.tracker.follow(event.body);
    if (change.began) state.troubled = false;
    // The first test's label waits for the memory, whose size comes before it.
    if (change.began && state.size_mib > 0) line(state, label(state));
    std::visit(Overloaded{
                   [&](const event::SensorsFound& found) {
                     state.serial = found.properties.serial.value_or(state.serial);
                   },
                   [&](const event::Sampled& sampled) {
                     state.celsius = sampled.sample.celsius.value_or(state.celsius);
                   },
                   [&](const event::MemoryTaken& taken) { announce(state, taken.coverage); },
                   [&](const event::Progress& progress) { show_progress(state, progress.fraction); },
                   [&](const event::FaultsFound& found) { list_faults(state, found); },
                   [](const auto&) {},
               },
               event.body);
    const TestResult& result = state.tracker.result();
    if (result.trouble && !std::exchange(state.troubled, true)) {
      error(state, fmt::format("{} could not be carried out: {}", short_label(state), *result.trouble));
      state.untestable = true;
      const bool none_is_left = std::ranges::all_of(states_, &DeviceState::untestable);
      // Without an end to the passes, devices that cannot be tested would say so for ever.
      if (options_.exit_on_error || (!options_.passes && none_is_left)) session_.stop();
    }
    if (!change.ended || state.troubled) return;
    state.untestable = false;
    if (const Metric rate = result.metrics.bytes_per_second; options_.verbosity > 0 && rate) {
      line(state, fmt::format("{}: bandwidth={:f} GB/s", short_label(state), *rate / 1e9));
    }
    line(state, fmt::format("{} finished in {:.1f} seconds", short_label(state), result.time.count()));
  }

  [[nodiscard]] const std::string& label(const DeviceState& state) const {
    return tests_.at(state.tracker.test()).label;
  }
  [[nodiscard]] std::string short_label(const DeviceState& state) const {
    return split(label(state), ' ').front();
  }

  void announce(DeviceState& state, const Coverage& coverage) {
    if (state.size_mib > 0) return;
    state.size_mib = sum_of(coverage.buffer_bytes, std::identity()) / mib;
    if (cuda_) {
      line(state, fmt::format("Device name={}, global memory size={}, serial={}", state.device.info.name,
                              state.device.info.memory_bytes, state.serial));
      line(state, fmt::format("Attached to device {} successfully.", state.device.number));
      line(state, fmt::format("Allocated {} MB", state.size_mib));
    } else {
      session_.print(
          fmt::format("allocated {} Mbytes from device {}\n", state.size_mib, state.device.number));
    }
    line(state, label(state));
  }

  void show_progress(const DeviceState& state, double fraction) {
    if (options_.verbosity < 2) return;
    const std::string text = fmt::format("{}: {:.0f} out of {} blocks finished", short_label(state),
                                         fraction * static_cast<double>(state.size_mib), state.size_mib);
    session_.print(prefixed(state, text) + (options_.interactive ? "\r" : "\n"));
  }

  // An address is an offset in the tested memory, since OpenCL shows no other.
  void list_faults(const DeviceState& state, const event::FaultsFound& found) {
    const auto listed = std::span(found.faults).first(std::min(found.faults.size(), most_addresses));
    std::string lines;
    const auto add = [&](const std::string& text) {
      lines += prefixed(state, fmt::format("ERROR: {}\n", text));
    };
    add(cuda_ ? fmt::format("({}) {} errors found in block {}", to_lower(short_label(state)),
                            found.tally.words, found.tally.lowest_offset.value_or(0) / mib)
              : fmt::format("error_count={}", found.tally.words));
    std::string addresses = fmt::format("the last {} error addresses are:\t", listed.size());
    for (const Fault& fault : listed)
      addresses += fmt::format("{:#x}\t", fault.region_offset.value_or(fault.offset));
    if (!listed.empty()) add(addresses);
    for (std::size_t index = 0; index < listed.size(); ++index) {
      const Fault& fault = listed[index];
      const std::uint32_t expected = fault.expected.bits;
      const std::uint32_t second = fault.reread.value_or(fault.actual).bits;
      add(fmt::format("{}th error, expected value={:#x}, current value={:#x}, diff={:#x}{}", index, expected,
                      fault.actual.bits, expected ^ fault.actual.bits,
                      cuda_
                          ? fmt::format(" (second_read={:#x}, expect={:#x}, diff with expected value={:#x})",
                                        second, expected, expected ^ second)
                          : ""));
    }
    error_lines(lines);
  }

  void close(const Report& report) {
    session_.print(cuda_ ? "main thread: Program exits\n"
                         : fmt::format("OpenCL memtest: {} GPU(s) run {:.1f} seconds with {} passes\n",
                                       devices_.size(), report.seconds.count(), options_.passes.value_or(0)));
  }

  const MemtestOptions& options_;
  bool cuda_;
  ToolSession& session_;
  std::vector<NumberedDevice> devices_;
  std::string host_;
  std::vector<Test> tests_;
  std::vector<DeviceState> states_;
};

}  // namespace

int run_memtest(const MemtestOptions& options, ToolSession& session) {
  std::vector<NumberedDevice> devices = session.gpus(options.device);
  if (devices.empty()) throw std::runtime_error("no GPUs found. " + session.explain_absence());
  return MemtestRun(options, session, std::move(devices)).run();
}

}  // namespace gpuvet::compat
