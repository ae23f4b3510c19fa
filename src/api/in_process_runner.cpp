#include "api/parts.hpp"

#include "checks/catalog.hpp"
#include "device/opencl/abandon.hpp"
#include "device/opencl/exceptions.hpp"
#include "engine/single_device.hpp"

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

// What a worker process does for the program. Nobody can kill this one, so its own waits are bounded.
class InProcessWorker {
 public:
  InProcessWorker(const DeviceInfo& info, RunRecorder& recorder)
      : recorder_(recorder),
        emit_([&recorder](EventBody body) { recorder.handle(std::move(body)); }),
        monitor_(std::make_shared<sensors::Monitor>(info, emit_)) {}

  WorkerEnd run(const cl::Context& context, const cl::Device& handle, const PlanRun& run) {
    const WorkerEnd end = end_of([&] { return test(context, handle, run); });
    const WorkerEnd closed = close(end.kind == WorkerEnd::Kind::hung || recorder_.saw_hang());
    sensors::read_now({monitor_}, run.plan.hang_timeout);
    // After one error, the next says nothing new.
    const bool went_well = end.kind == WorkerEnd::Kind::finished || end.kind == WorkerEnd::Kind::stopped;
    const bool has_news =
        closed.kind == WorkerEnd::Kind::hung || (went_well && closed.kind == WorkerEnd::Kind::died);
    return has_news ? closed : end;
  }

 private:
  static WorkerEnd end_of(const std::function<WorkerEnd::Kind()>& work) {
    try {
      return {work()};
    } catch (const opencl::DeviceHung& failure) {
      return {WorkerEnd::Kind::hung, failure.what()};
    } catch (const std::exception&) {
      return {WorkerEnd::Kind::died, opencl::describe_exception()};
    }
  }

  WorkerEnd::Kind test(const cl::Context& context, const cl::Device& handle, const PlanRun& run) {
    card_ = std::make_unique<SingleDevice>(handle, run.plan, emit_,
                                           SingleDevice::Options{context, run.plan.hang_timeout, monitor_});
    card_->require_answer();
    monitor_->await_reading();
    emit_(event::DeviceReady{});
    const Ending ending = run_plan(*card_, run, emit_, [this] { return recorder_.should_stop(); });
    if (recorder_.should_stop()) return WorkerEnd::Kind::stopped;
    return ending == Ending::after_error ? WorkerEnd::Kind::restart : WorkerEnd::Kind::finished;
  }

  WorkerEnd close(bool is_hung) {
    WorkerEnd end = end_of([&] {
      if (card_ && !is_hung) card_->device().finish();
      return WorkerEnd::Kind::finished;
    });
    if (card_ && (is_hung || end.kind == WorkerEnd::Kind::hung)) {
      // A release may wait for the hung work, and then the caller would never get its report.
      card_->release_sensors();
      opencl::abandon(card_.release());
    }
    card_.reset();
    return end;
  }

  RunRecorder& recorder_;
  Emit emit_;
  std::shared_ptr<sensors::Monitor> monitor_;
  std::unique_ptr<SingleDevice> card_;
};

}  // namespace

void run_in_process(const cl::Context& context, const cl::Device& device, const DeviceInfo& info, Plan plan,
                    RunRecorder& recorder) {
  leave_out_hazards(plan, recorder);
  if (plan.steps.empty() || recorder.should_stop()) return;
  PlanTracker& tracker = recorder.track(info, std::move(plan));
  for (bool again = true; again;) {
    const PlanRun run = tracker.begin_worker();
    const WorkerEnd end = InProcessWorker(info, recorder).run(context, device, run);
    again = tracker.after_worker(end).has_value();
  }
}

}  // namespace gpuvet
