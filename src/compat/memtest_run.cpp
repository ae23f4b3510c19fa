// The transcript of cuda_memtest and ocl_memtest.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compat/memtest.hpp"
#include "model/text.hpp"
#include "sensors/host.hpp"

namespace gpuvet::compat {
namespace {

constexpr std::size_t most_addresses = 10;
// More passes than any card will live for.
constexpr std::uint64_t endless_passes = std::uint64_t{1} << 52;

class MemtestRun {
 public:
  MemtestRun(const MemtestOptions& options, Session& session, std::vector<Numbered> devices)
      : options_(options),
        cuda_(options.dialect == Dialect::cuda),
        session_(session),
        devices_(std::move(devices)),
        host_(printable(split(sensors::describe_host().name, '.').front())) {
    const std::vector<Test> all = memtest_tests(options);
    for (std::size_t number = 0; number < all.size(); ++number) {
      if (options.enabled.at(number)) tests_.push_back(all[number]);
    }
    for (const Numbered& device : devices_) lanes_.push_back({device, Follower(tests_, 0)});
  }

  int run() {
    introduce();
    const Plan plan{.steps = steps_of(tests_),
                    .memory = options_.memory,
                    .passes = options_.passes.value_or(endless_passes),
                    .stop_on_error = options_.exit_on_error};
    const Report report =
        session_.run(plan, devices_, !options_.device, [&](const Event& event, const Report&) {
          if (event.device) hear(lanes_.at(place_of(devices_, *event.device)), event.body);
        });
    // Scripts look for ERROR lines, so whatever kept a device from passing has one.
    for (const DeviceReport& device : report.devices) {
      if (device.verdict == Verdict::pass || (report.signal && device.verdict != Verdict::fail)) continue;
      error(lanes_.at(place_of(devices_, device.info.index)), device.findings.at(0).message);
    }
    session_.complain(explain(report, devices_));
    if (!report.signal && !(options_.exit_on_error && report.verdict == Verdict::fail)) close(report);
    if (report.verdict == Verdict::fail) return cuda_ ? 255 : 1;
    if (report.signal) return 128 + *report.signal;
    return report.verdict == Verdict::pass ? 0 : cuda_ ? 25 : 1;
  }

 private:
  struct Lane {
    Numbered device;
    Follower follower;
    double celsius = 0;
    std::string serial = "unknown";
    std::uint64_t size_mib = 0;
    bool troubled = false;    // in the test that began last
    bool untestable = false;  // in the test that ended last
  };

  [[nodiscard]] std::string prefixed(const Lane& lane, const std::string& text) const {
    return fmt::format("[{}][{}][{}]{}:{}", time_now("%m/%d/%Y %H:%M:%S"), host_, lane.device.number,
                       options_.shows_temperature ? fmt::format("[{:.0f} C]", lane.celsius) : "", text);
  }
  void line(const Lane& lane, const std::string& text) {
    session_.say(prefixed(lane, printable(text)) + "\n");
  }
  void error(const Lane& lane, const std::string& text) {
    error_lines(prefixed(lane, "ERROR: " + printable(text)) + "\n");
  }
  void error_lines(const std::string& lines) { cuda_ ? session_.complain(lines) : session_.say(lines); }

  void introduce() {
    if (cuda_) {
      line(lanes_.front(), "Running cuda memtest, version gpuvet-" GPUVET_VERSION);
      return line(lanes_.front(), fmt::format("num_gpus={}", devices_.size()));
    }
    session_.say(fmt::format("hostname is {}\nCL_PLATFORM_NAME: \t{}\nCL_PLATFORM_VERSION: \t{}\n", host_,
                             printable(devices_[0].info.platform),
                             printable(devices_[0].info.opencl_version)));
    for (const Numbered& device : devices_) {
      session_.say(fmt::format("{:18}\tDevice {} is CL_DEVICE_TYPE_{}, \"{}\"\n", "", device.number,
                               device.info.kind == DeviceKind::gpu ? "GPU" : "ACCELERATOR",
                               printable(device.info.name)));
    }
  }

  void hear(Lane& lane, const EventBody& body) {
    const Follower::Turn turn = lane.follower.follow(body);
    if (turn.began) lane.troubled = false;
    // The first test's label waits for the memory, whose size comes before it.
    if (turn.began && lane.size_mib > 0) line(lane, label(lane));
    std::visit(Overloaded{
                   [&](const event::SensorsFound& found) {
                     lane.serial = found.nameplate.serial.value_or(lane.serial);
                   },
                   [&](const event::Sampled& sampled) {
                     lane.celsius = sampled.sample.celsius.value_or(lane.celsius);
                   },
                   [&](const event::MemoryTaken& taken) { announce(lane, taken.coverage); },
                   [&](const event::Progress& progress) { show_progress(lane, progress.fraction); },
                   [&](const event::FaultsFound& found) { list_faults(lane, found); },
                   [](const auto&) {},
               },
               body);
    const TestResult& result = lane.follower.result();
    if (result.trouble && !std::exchange(lane.troubled, true)) {
      error(lane, fmt::format("{} could not be carried out: {}", short_label(lane), *result.trouble));
      lane.untestable = true;
      // Without an end to the passes, devices that cannot be tested would say so for ever.
      if (options_.exit_on_error || (!options_.passes && all_untestable())) session_.stop();
    }
    if (!turn.ended || lane.troubled) return;
    lane.untestable = false;
    if (const auto rate = result.metrics.find("bytes_per_second");
        options_.verbosity > 0 && rate != result.metrics.end()) {
      line(lane, fmt::format("{}: bandwidth={:f} GB/s", short_label(lane), rate->second / 1e9));
    }
    line(lane, fmt::format("{} finished in {:.1f} seconds", short_label(lane), result.time.count()));
  }

  [[nodiscard]] bool all_untestable() const {
    return std::all_of(lanes_.begin(), lanes_.end(), [](const Lane& lane) { return lane.untestable; });
  }
  [[nodiscard]] const std::string& label(const Lane& lane) const {
    return tests_.at(lane.follower.test()).label;
  }
  [[nodiscard]] std::string short_label(const Lane& lane) const { return split(label(lane), ' ').front(); }

  void announce(Lane& lane, const Coverage& coverage) {
    if (lane.size_mib > 0) return;
    lane.size_mib =
        std::accumulate(coverage.buffer_bytes.begin(), coverage.buffer_bytes.end(), std::uint64_t{0}) / mib;
    if (cuda_) {
      line(lane, fmt::format("Device name={}, global memory size={}, serial={}", lane.device.info.name,
                             lane.device.info.memory_bytes, lane.serial));
      line(lane, fmt::format("Attached to device {} successfully.", lane.device.number));
      line(lane, fmt::format("Allocated {} MB", lane.size_mib));
    } else {
      session_.say(fmt::format("allocated {} Mbytes from device {}\n", lane.size_mib, lane.device.number));
    }
    line(lane, label(lane));
  }

  void show_progress(const Lane& lane, double fraction) {
    if (options_.verbosity < 2) return;
    const std::string text = fmt::format("{}: {:.0f} out of {} blocks finished", short_label(lane),
                                         fraction * static_cast<double>(lane.size_mib), lane.size_mib);
    session_.say(prefixed(lane, text) + (options_.interactive ? "\r" : "\n"));
  }

  // An address is an offset in the tested memory, since OpenCL shows no other.
  void list_faults(const Lane& lane, const event::FaultsFound& found) {
    const std::size_t listed = std::min(found.faults.size(), most_addresses);
    std::string lines;
    const auto add = [&](const std::string& text) {
      lines += prefixed(lane, fmt::format("ERROR: {}\n", text));
    };
    add(cuda_ ? fmt::format("({}) {} errors found in block {}", to_lower(short_label(lane)),
                            found.tally.words, found.tally.lowest_offset.value_or(0) / mib)
              : fmt::format("error_count={}", found.tally.words));
    std::string addresses = fmt::format("the last {} error addresses are:\t", listed);
    for (std::size_t index = 0; index < listed; ++index) {
      addresses +=
          fmt::format("{:#x}\t", found.faults[index].region_offset.value_or(found.faults[index].offset));
    }
    if (listed > 0) add(addresses);
    for (std::size_t index = 0; index < listed; ++index) {
      const Fault& fault = found.faults[index];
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
    session_.say(cuda_ ? "main thread: Program exits\n"
                       : fmt::format("OpenCL memtest: {} GPU(s) run {:.1f} seconds with {} passes\n",
                                     devices_.size(), report.seconds.count(), options_.passes.value_or(0)));
  }

  const MemtestOptions& options_;
  bool cuda_;
  Session& session_;
  std::vector<Numbered> devices_;
  std::string host_;
  std::vector<Test> tests_;
  std::vector<Lane> lanes_;
};

}  // namespace

int run_memtest(const MemtestOptions& options, Session& session) {
  std::vector<Numbered> devices = session.gpus(options.device);
  if (devices.empty()) throw std::runtime_error("no GPUs found. " + session.explain_absence());
  return MemtestRun(options, session, std::move(devices)).run();
}

}  // namespace gpuvet::compat
