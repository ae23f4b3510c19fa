#include "library/visit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/engine.hpp"
#include "engine/framing.hpp"
#include "opencl/abandon.hpp"

namespace gpuvet {
namespace {

// Checks that judge the driver do so by wrong calls, at which real drivers crash or never return.
void leave_out_hazards(Plan& plan, Journal& journal) {
  const auto is_hazard = [](const Step& step) { return check_named(step.check).case_cause.has_value(); };
  for (const Step& step : plan.steps) {
    if (!is_hazard(step)) continue;
    journal.hear(event::CheckFinished{
        .check = step.check,
        .status = Status::skip,
        .reason = "left out by the library: its wrong calls can crash the process; run the gpuvet program"});
  }
  std::erase_if(plan.steps, is_hazard);
}

// All that a run holds of the device, from one opening to the next.
struct Tenancy {
  Tenancy(const cl::Device& handle, const cl::Context& context)
      : device(handle, opencl::ProgramCache::for_user(), context) {}

  opencl::Device device;
  std::optional<Engine> engine;
};

class Visit {
 public:
  Visit(cl::Context context, cl::Device device, const DeviceInfo& info, Plan plan, Journal& journal)
      : context_(std::move(context)),
        device_(std::move(device)),
        plan_(std::move(plan)),
        journal_(journal),
        emit_([this](EventBody body) { hear(std::move(body)); }),
        monitor_(std::make_shared<sensors::Monitor>([info] { return sensors::open_source(info); }, emit_)) {}

  void run() {
    Position at;
    // A driver's error may leave the queue or the context unusable, so the next check gets fresh ones.
    while (run_from(at)) at = after_latest_check();
    monitor_->read_now();
  }

 private:
  void hear(EventBody body) {
    if (std::holds_alternative<event::Injected>(body)) plan_.injection.reset();
    journal_.hear(std::move(body));
  }

  // Returns whether the plan should go on.
  bool run_from(const Position& start) {
    bool again = false;
    try {
      open();
      again = tenancy_->engine->run(start, journal_.began()) == Engine::Ending::after_error;
      hung_ = journal_.saw_hang();
    } catch (const opencl::DeviceHung& failure) {
      record_hang(failure);
    } catch (const std::exception&) {
      record_error(describe_exception());
    }
    vacate();
    return again && !hung_ && !journal_.should_stop();
  }

  void open() {
    tenancy_ = std::make_unique<Tenancy>(device_, context_);
    Engine& engine = tenancy_->engine.emplace(tenancy_->device, plan_, plan_.hang_timeout, emit_,
                                              [this] { return journal_.should_stop(); });
    engine.station().use_sensors(monitor_);
    if (plan_.injection) engine.station().arm_flip();
    require_answer(tenancy_->device);
    monitor_->await_first();
    ever_ready_ = true;
    emit_(event::DeviceReady{});
  }

  void vacate() {
    if (!tenancy_) return;
    try {
      if (!hung_) tenancy_->device.finish();
    } catch (const opencl::DeviceHung& failure) {
      record_hang(failure);
    } catch (const cl::Error& error) {
      record_error(opencl::describe(error));
    }
    if (!hung_) return tenancy_.reset();
    // A release may wait for the hung work, and then the caller would never get its report.
    if (tenancy_->engine) tenancy_->engine->station().use_sensors(nullptr);
    opencl::abandon(tenancy_.release());
  }

  void record_hang(const opencl::DeviceHung& failure) {
    hung_ = true;
    emit_(event::Found{make_finding(cause::hang, fmt::format("Outside the checks, {}.", failure.what()))});
  }

  // Never `device-lost`: only a fresh process could tell a lost card from a context that is spoiled.
  void record_error(const std::string& reason) {
    if (const std::optional<std::string> check = journal_.running()) {
      emit_(event::CheckFinished{.check = *check,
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
    const library::Progress latest = journal_.latest();
    const auto step = std::find_if(plan_.steps.begin(), plan_.steps.end(),
                                   [&](const Step& one) { return one.check == latest.check; });
    return {.pass = latest.pass, .step = static_cast<std::uint64_t>(step - plan_.steps.begin()) + 1};
  }

  cl::Context context_;
  cl::Device device_;
  Plan plan_;
  Journal& journal_;
  Emit emit_;
  std::shared_ptr<sensors::Monitor> monitor_;
  std::unique_ptr<Tenancy> tenancy_;
  bool ever_ready_ = false;
  bool hung_ = false;
};

}  // namespace

void visit_device(const cl::Context& context, const cl::Device& device, const DeviceInfo& info, Plan plan,
                  Journal& journal) {
  leave_out_hazards(plan, journal);
  if (plan.steps.empty() || journal.should_stop()) return;
  Visit(context, device, info, std::move(plan), journal).run();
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
