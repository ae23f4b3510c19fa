#include "engine/engine.hpp"

#include "analysis/causes.hpp"
#include "checks/catalog.hpp"
#include "device/cuda/driver.hpp"
#include "device/opencl/launch_tracker.hpp"
#include "gpuvet/blas.hpp"

namespace gpuvet {
namespace {

std::optional<Ending> run_step(DeviceSet& devices, std::size_t step) {
  StepContext& context = devices.context(step);
  std::optional<Ending> ending;
  context.start_clock();
  try {
    devices.run(step);
  } catch (...) {
    ending = explain_exception(context);
  }
  context.stop_clock();
  return ending;
}

std::optional<Ending> run_pass(DeviceSet& devices, const Plan& plan, const Position& start, const Emit& emit,
                               const std::function<bool()>& should_stop) {
  std::vector<StepContext::Assignment> steps;
  for (const Step& step : plan.steps) {
    const bool resumes = steps.size() == start.step;
    steps.push_back({check_named(step.check), step, plan, start.pass,
                     resumes ? start.after_case : std::nullopt, should_stop});
  }
  devices.begin_pass(std::move(steps));
  for (std::size_t step = start.step; step < plan.steps.size(); ++step) {
    if (should_stop()) return Ending::finished;
    const StepContext& context = devices.context(step);
    emit(event::CheckStarted{plan.steps[step].check, start.pass, context.parameters()});
    const std::optional<Ending> ending = run_step(devices, step);
    const event::CheckFinished outcome = context.outcome();
    emit(outcome);
    if (ending) return ending;
    if (!outcome.complete || (plan.stop_on_error && context.failed())) return Ending::finished;
    // A watch shares the card with a job.
    if (!plan.is_watch && !should_stop()) devices.follow_up(step);
  }
  return std::nullopt;
}

}  // namespace

Ending run_plan(DeviceSet& devices, const PlanRun& run, const Emit& emit,
                const std::function<bool()>& should_stop) {
  const auto is_wanted = [&](std::uint64_t pass) {
    return run.plan.wants_pass(pass, monotonic_now() - run.began);
  };
  for (Position at = run.start; is_wanted(at.pass) && devices.has_work();
       at = {.pass = at.pass + 1, .step = run.plan.opening_steps}) {
    const auto should_end_pass = [&] { return should_stop() || !is_wanted(at.pass); };
    if (const std::optional<Ending> ending = run_pass(devices, run.plan, at, emit, should_end_pass))
      return *ending;
  }
  return Ending::finished;
}

std::optional<Ending> explain_exception(StepContext& context) {
  try {
    throw;
  } catch (const Stopped&) {
    context.cut_short();
  } catch (const Unsupported& why) {
    context.skip(why.what());
  } catch (const Failure& failure) {
    context.conclude(failure.cause, failure.what());
  } catch (const opencl::DidNotRun& failure) {
    context.conclude(cause::did_not_run, failure.what());
  } catch (const opencl::BuildFailed& failure) {
    context.conclude(cause::build_failed, failure.what(), failure.log);
  } catch (const opencl::DeviceHung& failure) {
    context.conclude(cause::hang, failure.what());
    return Ending::finished;
  } catch (const cl::Error& error) {
    const bool lacks_memory = error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    context.conclude(lacks_memory ? cause::not_allocated : cause::api_error, opencl::describe(error));
    return Ending::after_error;
  } catch (const cuda::Error& error) {
    context.conclude(error.lacks_memory() ? cause::not_allocated : cause::api_error, error.what());
    return Ending::after_error;
  } catch (const blas::Error& error) {
    context.conclude(cause::api_error, error.what());
  } catch (const std::bad_alloc&) {
    context.conclude(cause::not_allocated, "the host ran out of memory");
  }
  return std::nullopt;
}

}  // namespace gpuvet
