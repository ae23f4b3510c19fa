#include "engine/single_device.hpp"

namespace gpuvet {

SingleDevice::SingleDevice(const cl::Device& handle, const Plan& plan, const Emit& emit,
                           const Options& options)
    : device_(handle, opencl::ProgramCache::for_user(), options.context),
      device_context_(device_, plan.memory, emit) {
  device_.supervise(options.wait_limit, [emit](Activity activity) { emit(event::Working{activity}); });
  device_context_.use_sensors(options.sensors);
  if (plan.injection == Injection::bit_flip) device_context_.arm_flip();
}

void SingleDevice::require_answer() const {
  cl_uint word = 0;
  const cl::Buffer buffer = device_.allocate(sizeof word);
  device_.write(buffer, 0, sizeof word, &word);
  device_.read(buffer, 0, sizeof word, &word);
}

void SingleDevice::begin_pass(std::vector<StepContext::Assignment> steps) {
  device_context_.share_with(nullptr);
  contexts_.clear();
  for (StepContext::Assignment& step : steps) contexts_.emplace_back(device_context_, std::move(step));
  device_context_.reopen_region();
}

void SingleDevice::run(std::size_t step) {
  CheckContext& context = contexts_.at(step);
  try {
    try {
      prepare(step);
      context.start_clock();
      context.check().run(context);
    } catch (const Stopped&) {
      context.cut_short();
    }
    // Whether the check ended or was stopped, what it has queued must come back and must have run.
    device_context_.tracker().confirm();
    context.side_work().reset();
  } catch (...) {
    context.side_work().reset();
    device_context_.tracker().abandon();
    throw;
  }
}

// After the last memory check, when the sample is at its largest and nothing that is to be read again lies in
// the region.
void SingleDevice::follow_up(std::size_t step) {
  const bool has_next = step + 1 < contexts_.size();
  if (!has_next || !contexts_[step + 1].check().needs.region)
    device_context_.time_faults(contexts_[step].seed());
}

void SingleDevice::prepare(std::size_t step) {
  const Check& check = contexts_[step].check();
  // A check that watches memory holds a slice of it until its own turn is over.
  if (step > 0 && contexts_[step - 1].check().watch) device_context_.reopen_region();
  if (contexts_[step].side_work()) device_context_.share_with(nullptr);
  if (check.needs.fp64 && !device_.info().fp64) throw Unsupported("the device has no fp64");
  if (check.needs.images && !device_.info().images) throw Unsupported("the device has no images");
  if (!keeps_region(step)) device_context_.make_room();
  if (check.needs.region) device_context_.region();
  start_side_work(step);
  if (check.needs.region && !check.needs.whole_region) call_watchers(step);
  // These may all be over between two samples, and only they show the link under load.
  if (check.traits.subject == Subject::link) device_context_.sensors()->sample_soon();
}

// A check that needs little does not make the next one take the region again.
bool SingleDevice::keeps_region(std::size_t step) const {
  const Needs& needs = contexts_[step].check().needs;
  return needs.region || (needs.little && step + 1 < contexts_.size() && keeps_region(step + 1));
}

// Only with the first memory check, so that a worker which the side work brought down is not followed by
// another.
void SingleDevice::start_side_work(std::size_t step) {
  const auto here = contexts_.begin() + static_cast<std::ptrdiff_t>(step);
  const auto uses_region = [](const CheckContext& one) { return one.check().needs.region; };
  if (std::ranges::find_if(contexts_, uses_region) != here) return;
  const auto later = std::find_if(here, contexts_.end(),
                                  [](const CheckContext& one) { return one.check().side_work != nullptr; });
  if (later == contexts_.end()) return;
  later->start_clock();
  later->side_work() = later->check().side_work(*later);
  later->stop_clock();
  device_context_.share_with(later->side_work().get());
}

void SingleDevice::call_watchers(std::size_t step) {
  for (std::size_t later = step + 1; later < contexts_.size(); ++later) {
    CheckContext& context = contexts_[later];
    if (!context.check().watch) continue;
    context.start_clock();
    context.show_progress(false);
    try {
      context.check().watch(context);
    } catch (...) {
      device_context_.reopen_region();  // what it holds may be half written, so it must start again
      throw;
    }
    context.show_progress(true);
    context.stop_clock();
  }
}

}  // namespace gpuvet
