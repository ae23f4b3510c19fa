#include "checks/logic/job_runner.hpp"

#include <fmt/format.h>

namespace gpuvet::search {
namespace {

// A race in gpuvet's own code would strike any unit. A fault of the card keeps to one or two.
bool keeps_to_few_units(Job& job, const std::set<std::uint32_t>& dissenting) {
  constexpr std::size_t most_units = 2;
  constexpr int least_launches = 3;
  bool recurs = false;
  for (const std::uint32_t unit : dissenting) recurs = ++job.dissents[unit] >= least_launches || recurs;
  return recurs && job.dissents.size() <= most_units;
}

}  // namespace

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
  if (!launcher_.teams_agree() &&
      (!job.batch.is_unproven() || keeps_to_few_units(job, launcher_.dissenting_units())))
    faults_.add_dissent(job);
  context_.verified(4 * work * window.words * target_.teams * target_.group_size);
}

Shares JobRunner::shares() const {
  Shares shares;
  for (const auto& [one, work] : work_in_)
    shares[one] = static_cast<double>(work) / static_cast<double>(work_);
  return shares;
}

}  // namespace gpuvet::search
