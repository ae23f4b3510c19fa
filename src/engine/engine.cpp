#include "engine/engine.hpp"

#include "analysis/causes.hpp"
#include "checks/catalog.hpp"
#include "gpuvet/blas.hpp"

namespace gpuvet {
namespace {

void require_support(const Needs& needs, const DeviceInfo& device) {
  if (needs.fp64 && !device.fp64) throw Unsupported("the device has no fp64");
  if (needs.images && !device.images) throw Unsupported("the device has no images");
}

// A check that needs little does not make the next one take the region again.
bool keeps_region(const std::vector<Step>& steps, std::size_t step) {
  const Needs& needs = check_named(steps[step].check).needs;
  return needs.region || (needs.little && step + 1 < steps.size() && keeps_region(steps, step + 1));
}

// Turns the exception in flight into the check's end. Returns the run's ending, if it cannot go on.
std::optional<Engine::Ending> explain_exception(CheckContext& context) {
  try {
    throw;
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
    return Engine::Ending::finished;
  } catch (const cl::Error& error) {
    context.conclude(
        error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE ? cause::not_allocated : cause::api_error,
        opencl::describe(error));
    return Engine::Ending::after_error;
  } catch (const blas::Error& error) {
    context.conclude(cause::api_error, error.what());
  } catch (const std::bad_alloc&) {
    context.conclude(cause::not_allocated, "the host ran out of memory");
  }
  return std::nullopt;
}

}  // namespace

Engine::Engine(opencl::Device& device, Plan plan, Seconds wait_limit, Emit emit,
               std::function<bool()> should_stop)
    : plan_(std::move(plan)),
      should_stop_(std::move(should_stop)),
      device_context_(device, plan_.memory, emit) {
  device.supervise(wait_limit,
                   [emit = std::move(emit)](Activity activity) { emit(event::Working{activity}); });
}

Engine::Ending Engine::run(const Position& start, Seconds began) {
  // Not after a restart: a compiler that crashes would then cost every check, and not only its own.
  if (!prebuilder_ && start.pass == 0 && start.step == 0 && !start.after_case)
    prebuilder_.emplace(device_context_.device(), plan_);
  for (Position at = start; plan_.wants_pass(at.pass, monotonic_now() - began);
       at = {.pass = at.pass + 1, .step = plan_.opening_steps}) {
    if (const std::optional<Ending> ending = run_pass(at, began)) return *ending;
  }
  return Ending::finished;
}

std::optional<Engine::Ending> Engine::run_pass(const Position& start, Seconds began) {
  const auto should_stop = [&] {
    return should_stop_() || !plan_.wants_pass(start.pass, monotonic_now() - began);
  };
  Contexts contexts;
  for (const Step& step : plan_.steps) {
    const bool resumes = contexts.size() == start.step;
    contexts.push_back(std::make_unique<CheckContext>(
        device_context_, CheckContext::Assignment{check_named(step.check), step, plan_, start.pass,
                                                  resumes ? start.after_case : std::nullopt, should_stop}));
  }
  device_context_.reopen_region();
  for (std::size_t step = start.step; step < contexts.size(); ++step) {
    if (should_stop()) return Ending::finished;
    device_context_.emit(
        event::CheckStarted{plan_.steps[step].check, start.pass, contexts[step]->parameters()});
    const std::optional<Ending> ending = run_step(contexts, step);
    device_context_.emit(contexts[step]->outcome());
    if (ending) return ending;
    if (plan_.stop_on_error && contexts[step]->failed()) return Ending::finished;
  }
  return std::nullopt;
}

std::optional<Engine::Ending> Engine::run_step(Contexts& contexts, std::size_t step) {
  CheckContext& context = *contexts[step];
  const Check& check = check_named(plan_.steps[step].check);
  Seconds start = monotonic_now();
  std::optional<Ending> ending;
  try {
    try {
      require_support(check.needs, device_context_.device().info());
      if (!keeps_region(plan_.steps, step)) device_context_.make_room();
      if (check.needs.region) device_context_.region();
      if (check.needs.region && !check.needs.whole_region) call_watchers(contexts, step);
      start = monotonic_now();
      // These may all be over between two samples, and only they show the link under load.
      if (check.traits.subject == Subject::link) device_context_.sensors()->sample_soon();
      check.run(context);
    } catch (const Stopped&) {
      context.cut_short();
      ending = Ending::finished;
    }
    // Whether the check ended or was stopped, what it has queued must come back and must have run.
    device_context_.tracker().confirm();
  } catch (...) {
    device_context_.tracker().abandon();
    ending = explain_exception(context);
  }
  context.add_time(monotonic_now() - start);
  if (check.watch) device_context_.reopen_region();
  return ending;
}

void Engine::call_watchers(Contexts& contexts, std::size_t step) {
  for (std::size_t later = step + 1; later < contexts.size(); ++later) {
    const Check& check = check_named(plan_.steps[later].check);
    if (!check.watch) continue;
    CheckContext& context = *contexts[later];
    const Seconds start = monotonic_now();
    context.show_progress(false);
    try {
      check.watch(context);
    } catch (...) {
      device_context_.reopen_region();  // what it holds may be half written, so it must start again
      throw;
    }
    context.show_progress(true);
    context.add_time(monotonic_now() - start);
  }
}

}  // namespace gpuvet
