#include "checks/logic/search_report.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace gpuvet::search {

const char* doubt_about(const Form& form) {
  if (form.needs.is_unproven)
    return "not exercised, since its answers were unexpected and no one unit was to blame, which may be "
           "gpuvet's own mistake";
  return "not exercised, since all units agree on answers that gpuvet did not expect, which may be its own "
         "mistake";
}

std::size_t report_search(CheckContext& context, JobRunner& runner, const DoubtedForms& doubted) {
  const Target& target = runner.target();
  Jobs& jobs = runner.jobs();
  FormResults results{target.lanes};
  std::map<const Form*, std::uint64_t> tries;
  Forms tried;  // a form may be in several sequences
  for (const Job& job : jobs.all()) {
    const std::uint64_t per_lane = job.steps_done * target.span() / target.lanes;
    tries[job.batch.forms.front()] += per_lane;
    Metric& fewest_slots = context.metrics().warp_slots;
    if (job.warp_slots > 0 && job.batch.fills_units() && !job.batch.runs_in_clusters())
      fewest_slots = std::min(fewest_slots.value_or(job.warp_slots), job.warp_slots);
    for (const Form* form : std::span(job.batch.forms).subspan(1)) {
      if (per_lane > 0 && tries[form] == 0) tried.push_back(form);
      tries[form] += per_lane;
    }
  }
  std::size_t forms = 0;
  std::map<std::string, std::size_t> doubts;
  for (const Form* form : tried) {
    const bool is_blamed = form->needs.is_unproven && runner.faults().has_dissent(*form);
    if (doubted.contains(form) && !is_blamed) {
      jobs.leave_out(*form, doubt_about(*form));
      ++doubts[doubt_about(*form)];
      continue;
    }
    group_like(results.groups, {.results_per_lane = tries[form], .part = form->part})
        .names.push_back(form->name);
    ++forms;
  }
  std::ranges::stable_sort(results.groups, std::greater(), &FormGroup::results_per_lane);
  context.metrics().forms = static_cast<double>(forms);
  if (!results.groups.empty())
    context.metrics().results_per_lane = static_cast<double>(results.groups.front().results_per_lane);
  for (const auto& [doubt, count] : doubts)
    context.note(fmt::format("For {}: {}.", format_count(count, "form"), doubt));
  if (target.device.instruction_set != InstructionSet::portable && !target.device.is_confirmed()) {
    context.note("gpuvet's makers have not run the vendor's own forms on a card like this.");
  }
  if (runner.fewest_units() < target.units && numbers_all_units(context.device().info())) {
    context.note(
        fmt::format("Some launches reached only {} of {} compute units, so the others gave fewer results.",
                    runner.fewest_units(), target.units));
  }
  results.groups.insert(results.groups.end(), jobs.left_out().begin(), jobs.left_out().end());
  results.faulty = runner.faults().conclude(tries, runner.shares());
  context.tried(std::move(results));
  return forms;
}

}  // namespace gpuvet::search
