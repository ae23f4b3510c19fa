#include "checks/logic/search_jobs.hpp"

#include <fmt/format.h>

namespace gpuvet::search {
namespace {

// Of a launch whose time nobody knows yet. Each step of an unproven kernel may wait for as long as it can.
std::uint64_t first_steps_of(const Batch& batch, const Target& target, const opencl::Pacer& pacer) {
  if (batch.is_unproven()) return 1;
  if (!target.device.has_ptx()) return 4;
  // On NVIDIA a unit has one team, so these take some hundredths of a second on any card.
  const std::uint64_t steps = divide_up(16384, batch.cost);
  return pacer.is_on() ? std::min<std::uint64_t>(steps, 2048) : steps;
}

}  // namespace

std::vector<opencl::Source> programs_for(Forms forms, const opencl::Device& device, Level level) {
  const Target target = Target::of(device);
  std::erase_if(forms, [&](const Form* form) {
    return target.reason_to_leave_out(*form) || target.first_level_of(*form) > level;
  });
  std::vector sources{swept_source()};
  for (const Program& program : plan_programs(forms, target)) sources.push_back(source_of(program, target));
  return sources;
}

FormGroup& group_like(std::vector<FormGroup>& groups, const FormGroup& wanted) {
  const auto found = std::ranges::find_if(groups, [&](const FormGroup& group) {
    return group.results_per_lane == wanted.results_per_lane && group.left_out == wanted.left_out &&
           group.part == wanted.part;
  });
  return found != groups.end() ? *found : groups.emplace_back(wanted);
}

void Jobs::add(const Forms& forms) {
  Forms wanted;
  for (const Form* form : forms) {
    if (!context_.wants_case(form->name) || !target_.concerns(*form)) continue;
    const std::optional<std::string> reason = reason_to_leave_out(*form);
    reason ? leave_out(*form, *reason) : wanted.push_back(form);
  }
  for (const Program& program : plan_programs(wanted, target_)) add(program);
}

std::optional<std::string> Jobs::reason_to_leave_out(const Form& form) {
  std::optional<std::string> reason = context_.reason_to_skip(form.name);
  if (!reason) reason = target_.reason_to_leave_out(form);
  if (reason) return reason;
  if (!context_.wants_case(form.name, target_.first_level_of(form)))
    return "it is tried from the standard level on";
  if (!form.needs.cluster) return std::nullopt;
  if (context_.device().pacer().is_on()) return "it needs a second context, whose memory a job may want";
  try {
    context_.device_context().make_room();
    launcher_.open_clusters();
  } catch (const cuda::Error& error) {
    return fmt::format("only the CUDA driver launches clusters, and it did not open: {}", error.what());
  }
  return std::nullopt;
}

// An old driver may refuse some optional forms. If it refuses many, or one that every device must offer, too
// little is left for a pass.
void Jobs::add(const Program& program) {
  try {
    const cl::Program built = context_.device().build(source_of(program, target_));
    for (std::size_t index = 0; index < program.size(); ++index) {
      const opencl::Pacer& pacer = context_.device().pacer();
      const opencl::LaunchSizer sizer(first_steps_of(program[index], target_, pacer), pacer.launch_time());
      Job job{{program[index], {built, kernel_name(index).c_str()}}, sizer, sizer};
      if (!job.batch.runs_in_clusters() || launcher_.gets_clusters(job)) {
        jobs_.push_back(std::move(job));
        continue;
      }
      for (const Form* form : std::span(job.batch.forms).subspan(1))
        leave_out(*form, "the driver did not launch clusters");
    }
    jobs_.sort([](const Job& one, const Job& other) { return one.batch.table < other.batch.table; });
  } catch (const opencl::BuildFailed& failure) {
    Forms forms;
    for (const Batch& batch : program) forms.insert(forms.end(), batch.forms.begin() + 1, batch.forms.end());
    constexpr int most_refused = 24;
    if (forms.size() == 1 && target_.confirms(*forms.front()) &&
        (forms.front()->needs == Requirements{} || ++refused_ > most_refused))
      throw;
    if (forms.size() == 1) {
      context_.note("The driver's compiler refused some forms, which the JSON and HTML reports list.");
      context_.log(failure.log);
      return leave_out(*forms.front(), "the driver's compiler refused it");
    }
    const auto middle = forms.begin() + std::ssize(forms) / 2;
    for (const Forms& half : {Forms(forms.begin(), middle), Forms(middle, forms.end())}) {
      context_.checkpoint();
      for (const Program& part : plan_programs(half, target_)) add(part);
    }
  }
}

void Jobs::leave_out(const Form& form, const std::string& reason) {
  group_like(left_out_, {.left_out = reason, .part = form.part}).names.push_back(form.name);
}

}  // namespace gpuvet::search
