#include "checks/logic/job_runner.hpp"

#include <fmt/format.h>

namespace gpuvet::search {

JobRunner::JobRunner(CheckContext& context, opencl::Device& device, opencl::LaunchTracker& tracker,
                     std::uint64_t swept_bytes, std::uint64_t results)
    : context_(context),
      target_(Target::of(device)),
      launcher_(device, tracker, target_, swept_bytes, context.seed()),
      results_(results) {
  context.units().expect_all();
  if (target_.device.largest_group < target_.group_size) {
    throw Unsupported(fmt::format("the device has no work-groups of {}", target_.group_size));
  }
}

std::uint32_t JobRunner::steps_of(const Batch& batch) const {
  return static_cast<std::uint32_t>(
      divide_up(results_ * target_.lanes, std::uint64_t{target_.span()} * batch.cost));
}

std::uint32_t JobRunner::few_steps_of(const Batch& batch) const {
  return std::max(steps_of(batch) / 256, 1U);
}

// One whose steps of the round are done needs only a few more, in other circumstances.
std::uint32_t JobRunner::steps_in(std::uint64_t round, const Job& job) const {
  return round < job.hidden_rounds ? few_steps_of(job.batch) : steps_of(job.batch);
}

std::vector<TableDraw> JobRunner::tables_of(std::uint64_t round) {
  std::vector<TableDraw> tables;
  for (const Job& job : jobs_.all()) {
    if (tables.empty() || tables.back().kind != job.batch.table)
      tables.push_back({job.batch.table, 0, context_.seed(round)});
    const std::size_t windows = divide_up(steps_in(round, job), target_.lanes);
    tables.back().entries =
        std::max(tables.back().entries, (windows + 2) * target_.span() + OperandTable::most_registers);
  }
  return tables;
}

OperandTable JobRunner::load(const TableDraw& draw, const std::optional<TableDraw>& next) {
  OperandTable table = tables_.take(draw);
  if (next) tables_.begin(*next);
  launcher_.load(table);
  faults_.expect_table(draw);
  return table;
}

std::uint32_t JobRunner::compare_teams(Job& job, std::uint32_t steps,
                                       const std::vector<Circumstances>& launches) {
  // On a slow device, unless the user asked for a number of results.
  const Seconds most_time = Seconds(0.1) * divide_up(results_, quick_results);
  Seconds time{0};
  std::uint32_t done = 0;
  while (done < steps && (time < most_time || context_.is_set("results"))) {
    Window window{.first_step = done,
                  .steps = static_cast<std::uint32_t>(
                      std::min<std::uint64_t>(job.sizer_for(launches.front()).launch_work(), steps - done)),
                  .words = job.batch.words()};
    for (const Circumstances& circumstances : launches) {
      window.circumstances = circumstances;
      context_.checkpoint();
      const Seconds taken = launcher_.launch(job, window);
      compare_latest(job, taken);
      time += taken;
    }
    done += window.steps;
  }
  return done;
}

void JobRunner::compare_latest(Job& job, Seconds taken) {
  const Window& window = launcher_.window();
  job.sizer_for(window.circumstances).record(window.steps, taken);
  const std::vector<std::uint32_t> units = launcher_.units();
  for (const std::uint32_t unit : units) context_.units().add(unit, 0);
  if (!window.circumstances.leaves_room) {
    if (!units.empty()) fewest_units_ = std::min(fewest_units_, units.size());
    // The card waits while they are counted, and a kernel that never fills them would be counted always.
    constexpr int most_counts = 8;
    if (job.warp_slots < target_.device.warp_slots() && job.slot_counts++ < most_counts)
      job.warp_slots = std::max(job.warp_slots, launcher_.warp_slots());
  }
  const std::uint64_t work =
      std::uint64_t{window.steps} * window.circumstances.searching_seats(target_.seats);
  work_ += work;
  for (const Circumstance one : window.circumstances.all) work_in_[one] += work;
  if (!launcher_.teams_agree())
    job.batch.is_unproven() ? weigh_unproven_dissent(job) : faults_.add_dissent(job);
  context_.verified(4 * work * window.words * target_.teams * target_.group_size);
}

// A fault that depends on the operands comes again in the same launch. The company's code is proven, so its
// errors count at once.
void JobRunner::weigh_unproven_dissent(Job& job) {
  constexpr int most_repeats = 8;
  const Window window = launcher_.window();
  for (int repeats = 0;; ++repeats) {
    const std::set<std::uint32_t> units = launcher_.dissenting_units();
    job.has_dissent = job.has_dissent || !units.empty();
    job.is_erratic = job.is_erratic || units.size() > UnprovenDissent::most_faulty_units;
    if (!job.is_erratic) unproven_dissent_.add(units);
    if (!job.is_erratic && !units.empty() && unproven_dissent_.blames_a_unit())
      return faults_.add_dissent(job);
    faults_.add_company_errors();
    const bool is_settled = !job.has_dissent || job.is_erratic || unproven_dissent_.is_scattered();
    if (is_settled || repeats == most_repeats) return;
    launcher_.launch(job, window);
  }
}

Shares JobRunner::shares() const {
  Shares shares;
  for (const auto& [one, work] : work_in_)
    shares[one] = static_cast<double>(work) / static_cast<double>(work_);
  return shares;
}

}  // namespace gpuvet::search
