// gpu_burn's command line and transcript.
#include <fmt/format.h>

#include "base/text.hpp"
#include "compat/test_tracker.hpp"
#include "compat/tool_session.hpp"
#include "compat/tools.hpp"

namespace gpuvet::compat {
namespace {

constexpr const char* gpu_burn_help =
    "Usage: gpu_burn [options] [SECONDS]     (gpuvet " GPUVET_VERSION
    " in gpu_burn's place)\n"
    "Burns every GPU with fp32 products, for 10 seconds by default, and verifies each.\n"
    "  -m MB, -m N%     spread the results over this much, or this share of free memory (90%)\n"
    "  -d               fp64\n"
    "  -tc              matrix units, where there are any\n"
    "  -l               list the GPUs\n"
    "  -i N             burn this GPU only, from 0\n"
    "  -stts SECONDS    a silent GPU's worker is killed after this long (30; at least 15)\n"
    "  -c FILE          accepted and not used\n";

constexpr int no_device_status = 19;

struct BurnOptions {
  Seconds time{10};
  std::optional<std::uint64_t> device;
  MemoryRequest memory{.percent_of_free = 90};
  Seconds grace{30};
  bool doubles = false;
  bool matrix_units = false;
};

class BurnRun {
 public:
  BurnRun(const BurnOptions& options, ToolSession& session, std::vector<NumberedDevice> devices)
      : options_(options), session_(session), devices_(std::move(devices)), states_(devices_.size()) {}

  int run() {
    session_.print(fmt::format("Burning for {:.0f} seconds.\n", options_.time.count()));
    for (const NumberedDevice& device : devices_) {
      session_.print(fmt::format("GPU {}: {} (UUID: GPU-{})\n", device.number, printable(device.info.name),
                                 device.info.uuid.value_or("unknown")));
    }
    const char* load = options_.doubles ? "dgemm" : options_.matrix_units ? "sgemm" : "fp32";
    Plan plan{.steps = {step_of("burn.power", {}, {{"time", options_.time}, {"load", load}})},
              .memory = options_.memory};
    plan.hang_timeout = std::max(plan.hang_timeout, options_.grace);
    return close(session_.run(plan, devices_, !options_.device, std::bind_front(&BurnRun::handle, this)));
  }

 private:
  struct DeviceState {
    double products = 0;
    double flops_per_second = 0;
    std::uint64_t errors = 0;
    std::optional<double> celsius;
    bool died = false;
    // Where the rate is measured from.
    double marked_operations = 0;
    std::optional<Seconds> marked_at;
  };

  void handle(std::size_t place, const Event& event) {
    DeviceState& state = states_.at(place);
    std::visit(Overloaded{
                   [&](const event::MemoryTaken& taken) { announce(devices_[place], taken.coverage); },
                   [&](const event::Sampled& sampled) { state.celsius = sampled.sample.celsius; },
                   [&](const event::FaultsFound& found) { state.errors += found.tally.words; },
                   [&](const event::Progress& progress) {
                     note_work(state, progress.rates, event.time);
                     if (event.time - shown_at_ < Seconds(1) || state.flops_per_second == 0) return;
                     shown_at_ = event.time;
                     show_progress(100 * progress.fraction);
                   },
                   [&](const event::CheckFinished& end) {
                     state.died = state.died || could_not_run(end);
                     if (!end.metrics.operations) return;
                     state.products = end.metrics.products.value_or(0);
                     if (state.flops_per_second == 0)
                       state.flops_per_second = *end.metrics.operations / end.seconds.count();
                   },
                   [](const auto&) {},
               },
               event.body);
  }

  void announce(const NumberedDevice& device, const Coverage& coverage) {
    session_.print(fmt::format(
        "Initialized device {} with {} MB of memory ({} MB available, using {} MB of it), using {}{}\n",
        device.number, coverage.total_bytes / mib, coverage.free_bytes.value_or(coverage.total_bytes) / mib,
        coverage.tested_bytes / mib, options_.doubles ? "DOUBLES" : "FLOATS",
        options_.matrix_units ? ", using Tensor Cores" : ""));
  }

  // The rate is that of the last two seconds or so, so that throttling shows.
  static void note_work(DeviceState& state, const Rates& rates, Seconds time) {
    if (!rates.operations) return;
    state.products = rates.products.value_or(0);
    const double operations = *rates.operations;
    if (state.marked_at && time - *state.marked_at < Seconds(state.flops_per_second == 0 ? 0.5 : 2)) return;
    if (state.marked_at)
      state.flops_per_second = (operations - state.marked_operations) / (time - *state.marked_at).count();
    state.marked_operations = operations;
    state.marked_at = time;
  }

  void show_progress(double percent) {
    percent_ = std::max(percent_, percent);
    std::array<std::vector<std::string>, 3> fields;
    for (const DeviceState& state : states_) {
      fields[0].push_back(fmt::format("{:.0f} ({:.0f} Gflop/s) ", state.died ? -1 : state.products,
                                      state.flops_per_second / 1e9));
      fields[1].push_back(fmt::format("{} {}", state.errors,
                                      state.died         ? " (DIED!)"
                                      : state.errors > 0 ? " (WARNING!)"
                                                         : ""));
      fields[2].push_back(state.celsius ? fmt::format("{:.0f} C ", *state.celsius) : "-- ");
    }
    session_.print(fmt::format("\r{:.1f}%  proc'd: {}  errors: {}  temps: {}", percent_,
                               join(fields[0], "- "), join(fields[1], "- "), join(fields[2], "- ")));
    if (percent_ <= next_summary_) return;
    next_summary_ = percent_ + 10;
    session_.print(fmt::format("\n\tSummary at:   {}\n\n", os::local_time("%a %b %e %H:%M:%S %Z %Y")));
  }

  int close(const Report& report) {
    for (const DeviceReport& device : report.devices) {
      DeviceState& state = states_.at(place_of(devices_, device.info.index));
      state.died = state.died || (device.verdict == Verdict::inconclusive && !report.signal);
    }
    const bool all_died = std::ranges::all_of(states_, [](const DeviceState& state) { return state.died; });
    show_progress(report.signal || all_died ? percent_ : 100);
    session_.print("\n");
    session_.print_error(explain(report, devices_));
    if (report.signal && report.verdict != Verdict::fail) return exit_for_signal(*report.signal);
    if (all_died) session_.print_error("\nNo clients are alive!  Aborting\n");
    // With no sign of a fault in any card, none is called faulty.
    if (all_died && report.verdict != Verdict::fail) return gpu_burn_statuses.untested;
    session_.print(fmt::format("done\n\nTested {} GPUs:\n", report.devices.size()));
    for (const DeviceReport& device : report.devices) {
      session_.print(fmt::format("\tGPU {}: {}\n", devices_.at(place_of(devices_, device.info.index)).number,
                                 device.verdict == Verdict::pass   ? "OK"
                                 : device.verdict == Verdict::fail ? "FAULTY"
                                                                   : "NOT TESTED"));
    }
    return all_died                          ? gpu_burn_statuses.untested
           : report.verdict == Verdict::pass ? 0
                                             : gpu_burn_statuses.fault;
  }

  const BurnOptions& options_;
  ToolSession& session_;
  std::vector<NumberedDevice> devices_;
  std::vector<DeviceState> states_;
  Seconds shown_at_{0};
  double percent_ = 0;
  double next_summary_ = 10;
};

MemoryRequest read_burn_memory(Arguments& arguments) {
  const std::string text = arguments.text();
  if (!text.ends_with('%')) return {.bytes = arguments.number_in(text, 1, largest_count) * mib};
  return {.percent_of_free =
              static_cast<double>(arguments.number_in(text.substr(0, text.size() - 1), 1, 100))};
}

int refuse_without_gpu(ToolSession& session) {
  session.print_error(fmt::format("No GPU was found. {}\n", session.explain_absence()));
  return no_device_status;
}

int list_gpus(ToolSession& session) {
  const std::vector<NumberedDevice> devices = session.gpus(std::nullopt);
  for (const NumberedDevice& device : devices) {
    session.print(fmt::format("ID {}: {}, {}MB\n", device.number, printable(device.info.name),
                              device.info.memory_bytes / 1'000'000));
  }
  return devices.empty() ? refuse_without_gpu(session) : 0;
}

}  // namespace

int run_gpu_burn(Arguments& arguments, ToolSession& session) {
  BurnOptions options;
  const auto choose_device = [&] {
    const std::uint64_t number = arguments.number();
    if (options.device && options.device != number) {
      session.print_error(fmt::format(
          "gpuvet: GPU {} is not tested: as in gpu_burn, only the last -i counts.\n", *options.device));
    }
    options.device = number;
  };
  const std::vector<Flag> flags{
      {"-h", [&] { session.help(gpu_burn_help); }},
      {"--help", [&] { session.help(gpu_burn_help); }},
      {"-l", [&] { throw Answered{list_gpus(session)}; }},
      {"-d", [&] { options.doubles = true; }},
      {"-tc", [&] { options.matrix_units = true; }},
      {"-m*", [&] { options.memory = read_burn_memory(arguments); }},
      {"-i*", choose_device},
      {"-stts*", [&] { options.grace = Seconds(arguments.number()); }},
      {"-c*", [&] { arguments.text(); }},
  };
  session.read(arguments, flags, {{"SECONDS", [&] { options.time = Seconds(arguments.number(1)); }}});
  std::vector<NumberedDevice> devices = session.gpus(options.device);
  if (devices.empty()) return refuse_without_gpu(session);
  return BurnRun(options, session, std::move(devices)).run();
}

}  // namespace gpuvet::compat
