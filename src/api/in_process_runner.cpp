#include "api/in_process_runner.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "checks/catalog.hpp"
#include "device/opencl/abandon.hpp"
#include "engine/engine.hpp"
#include "engine/run_rules.hpp"

namespace gpuvet {
namespace {

// Checks that judge the driver do so by wrong calls, at which real drivers crash or never return.
void leave_out_hazards(Plan& plan, RunRecorder& recorder) {
  const auto is_hazard = [](const Step& step) { return check_named(step.check).case_cause.has_value(); };
  for (const Step& step : plan.steps) {
    if (!is_hazard(step)) continue;
    recorder.handle(event::CheckFinished{
        .check = step.check,
        .status = Status::skip,
        .reason = "left out by the library: its wrong calls can crash the process; run the gpuvet program"});
  }
  std::erase_if(plan.steps, is_hazard);
}

// All that a run holds of the device, from one opening to the next.
struct OpenDevice {
  OpenDevice(const cl::Device& handle, const cl::Context& context)
      : device(handle, opencl::ProgramCache::for_user(), context) {}

  opencl::Device device;
  std::optional<Engine> engine;
};

class InProcessRunner {
 public:
  InProcessRunner(cl::Context context, cl::Device device, const DeviceInfo& info, Plan plan,
                  RunRecorder& recorder)
      : context_(std::move(context)),
        device_(std::move(device)),
        plan_(std::move(plan)),
        recorder_(recorder),
        emit_([this](EventBody body) { handle(std::move(body)); }),
        monitor_(std::make_shared<sensors::Monitor>([info] { return sensors::open_source(info); }, emit_)) {}

  void run() {
    Position at;
    // A driver's error may leave the queue or the context unusable, so the next check gets fresh ones.
    while (run_from(at)) at = after_latest_check();
    monitor_->read_now();
  }

 private:
  void handle(EventBody body) {
    if (std::holds_alternative<event::Injected>(body)) plan_.injection.reset();
    recorder_.handle(std::move(body));
  }

  // Returns whether the plan should go on.
  bool run_from(const Position& start) {
    bool again = false;
    try {
      open();
      again = open_device_->engine->run(start, recorder_.began()) == Engine::Ending::after_error;
      hung_ = recorder_.saw_hang();
    } catch (const opencl::DeviceHung& failure) {
      record_hang(failure);
    } catch (const std::exception&) {
      record_error(describe_exception());
    }
    close();
    return again && !hung_ && !recorder_.should_stop();
  }

  void open() {
    open_device_ = std::make_unique<OpenDevice>(device_, context_);
    Engine& engine = open_device_->engine.emplace(open_device_->device, plan_, plan_.hang_timeout, emit_,
                                                  [this] { return recorder_.should_stop(); });
    engine.device_context().use_sensors(monitor_);
    if (plan_.injection) engine.device_context().arm_flip();
    require_answer(open_device_->device);
    monitor_->await_first();
    ever_ready_ = true;
    emit_(event::DeviceReady{});
  }

  void close() {
    if (!open_device_) return;
    try {
      if (!hung_) open_device_->device.finish();
    } catch (const opencl::DeviceHung& failure) {
      record_hang(failure);
    } catch (const cl::Error& error) {
      record_error(opencl::describe(error));
    }
    if (!hung_) return open_device_.reset();
    // A release may wait for the hung work, and then the caller would never get its report.
    if (open_device_->engine) open_device_->engine->device_context().use_sensors(nullptr);
    opencl::abandon(open_device_.release());
  }

  void record_hang(const opencl::DeviceHung& failure) {
    hung_ = true;
    emit_(event::Found{make_finding(cause::hang, fmt::format("Outside the checks, {}.", failure.what()))});
  }

  // Never `device-lost`: only a fresh process could tell a lost card from a context that is spoiled.
  void record_error(const std::string& reason) {
    if (const DeviceProgress progress = recorder_.progress(); progress.running) {
      emit_(event::CheckFinished{.check = progress.check,
                                 .status = Status::error,
                                 .reason = reason,
                                 .finding = make_finding(cause::worker_died, reason)});
    } else if (ever_ready_) {
      Finding finding =
          make_finding(cause::api_error, fmt::format("The device stopped answering: {}.", reason));
      finding.next_step = "Run the gpuvet program, which can tell a lost card from a spoiled context.";
      emit_(event::Found{finding});
    } else {
      emit_(event::Found{
          make_finding(cause::not_opened, fmt::format("The device could not be opened: {}.", reason))});
    }
  }

  [[nodiscard]] Position after_latest_check() const {
    const DeviceProgress latest = recorder_.progress();
    const auto step =
        std::ranges::find_if(plan_.steps, [&](const Step& one) { return one.check == latest.check; });
    return {.pass = latest.pass, .step = static_cast<std::uint64_t>(step - plan_.steps.begin()) + 1};
  }

  cl::Context context_;
  cl::Device device_;
  Plan plan_;
  RunRecorder& recorder_;
  Emit emit_;
  std::shared_ptr<sensors::Monitor> monitor_;
  std::unique_ptr<OpenDevice> open_device_;
  bool ever_ready_ = false;
  bool hung_ = false;
};

}  // namespace

void run_in_process(const cl::Context& context, const cl::Device& device, const DeviceInfo& info, Plan plan,
                    RunRecorder& recorder) {
  leave_out_hazards(plan, recorder);
  if (plan.steps.empty() || recorder.should_stop()) return;
  InProcessRunner(context, device, info, std::move(plan), recorder).run();
}

std::string describe_exception() {
  try {
    throw;
  } catch (const cl::Error& error) {
    return opencl::describe(error);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

}  // namespace gpuvet
