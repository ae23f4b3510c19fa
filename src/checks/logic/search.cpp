#include "checks/logic/search.hpp"

#include <fmt/format.h>

#include <bit>
#include <set>

#include "analysis/cause.hpp"
#include "base/seed.hpp"
#include "base/text.hpp"
#include "memory/allocation.hpp"

namespace gpuvet::search {
namespace {

constexpr const char* doubt =
    "not exercised, since all units agree on answers that gpuvet did not expect, which may be its own "
    "mistake";

// From a lane in a round. The host draws as many operands.
constexpr std::uint64_t most_results = 1 << 21;

bool is_cpu(const CheckContext& context) { return context.device().info().kind == DeviceKind::cpu; }

std::uint64_t results_for(const CheckContext& context) {
  if (context.is_set("results") || !is_cpu(context)) return context.count("results");
  constexpr std::uint64_t on_cpu = 256;
  context.adapt("results", on_cpu);
  return on_cpu;
}

// Larger than any card's caches, where there is room. A watch leaves the memory to the job.
std::uint64_t swept_bytes_for(CheckContext& context) {
  const opencl::Device& device = context.device();
  if (device.capabilities().runs_items_in_turn || device.pacer().is_on()) return mib;
  const memory::FreeMemory room = memory::survey(context.device(), context.device_context().sensors());
  const std::uint64_t free_bytes = room.free_bytes.value_or(device.info().memory_bytes / 4);
  const std::uint64_t allowed_bytes = context.device_context().request().bytes.value_or(free_bytes);
  return std::bit_floor(std::clamp(std::min(free_bytes / 8, allowed_bytes / 2), mib, 512 * mib));
}

std::uint32_t few_of(std::uint32_t steps) { return std::max(steps / 256, 1U); }

// Company that reads memory brings a card to its power limit and costs the search little. With products too,
// the search has a third of its rate. At the limit the clock falls, so some rounds have no company, and each
// change is a sudden step in the load.
std::set<Circumstance> company_in(std::uint64_t round) {
  if (round % 8 == 0) return {};
  if (round % 16 == 1) return {Circumstance::products, Circumstance::memory_traffic};
  return {Circumstance::memory_traffic};
}

}  // namespace

Parameter results_parameter() {
  constexpr std::uint64_t results = 1 << 18;
  return Parameter::count("results", "of a cheap form, from each lane in a round",
                          {results, results, results}, 1, most_results);
}

std::vector<std::string> names_of(const Forms& forms) { return transformed(forms, &Form::name); }

Search::Search(CheckContext& context, opencl::Device& device, opencl::LaunchTracker& tracker,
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

Search::Search(CheckContext& context, const Forms& forms)
    : Search(context, context.device(), context.tracker(), swept_bytes_for(context), results_for(context)) {
  jobs_.add(forms);
  require_jobs();
}

Search::Search(CheckContext& context, const Program& sequences, std::uint64_t results)
    : Search(context, context.device(), context.tracker(), swept_bytes_for(context),
             std::min(is_cpu(context) ? divide_up(results, 128) : results, most_results)) {
  if (!sequences.empty()) jobs_.add(sequences);
  require_jobs();
}

Search::Search(CheckContext& context, const Forms& forms, opencl::Device& device,
               opencl::LaunchTracker& tracker)
    : Search(context, device, tracker, mib, results_for(context)) {
  jobs_.add(filtered(forms, [](const Form* form) { return !form->needs.cluster; }));
  if (jobs_.all().empty()) throw Unsupported("no form can run yet");
  put_off_ = filtered(forms, [](const Form* form) { return form->needs.cluster; });
}

void Search::take_whole_device() {
  launcher_.inputs().sweep_over(swept_bytes_for(context_));
  jobs_.add(std::exchange(put_off_, {}));
}

void Search::require_jobs() {
  if (!jobs_.all().empty()) return;
  const std::vector<FormGroup>& left_out = jobs_.left_out();
  context_.tried({target_.lanes, left_out});
  throw Unsupported(left_out.empty() ? "no form was selected"
                                     : "no form can run here: " + left_out.front().left_out.value_or(""));
}

void Search::run(const std::function<void()>& rounds) {
  try {
    rounds();
  } catch (...) {
    report();
    throw;
  }
  if (report() > 0 || doubted_.empty() || context_.failed()) return;
  context_.forget_verified();
  throw Unsupported(doubt);
}

std::uint32_t Search::steps_of(const Batch& batch) const {
  return static_cast<std::uint32_t>(
      divide_up(results_ * target_.lanes, std::uint64_t{target_.span()} * batch.cost));
}

// One whose steps of the round are done needs only a few more, in other circumstances.
std::uint32_t Search::steps_in(std::uint64_t round, const Job& job) const {
  return round < job.hidden_rounds ? few_of(steps_of(job.batch)) : steps_of(job.batch);
}

std::vector<TableDraw> Search::tables_of(std::uint64_t round) {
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

OperandTable Search::load(const TableDraw& draw, const std::optional<TableDraw>& next) {
  OperandTable table = tables_.take(draw);
  if (next) tables_.begin(*next);
  launcher_.load(table);
  faults_.expect_table(draw);
  return table;
}

void Search::run_rounds() {
  run([&] { do_rounds_from(0); });
}

void Search::do_rounds_from(std::uint64_t first) {
  first_round_ = first;
  context_.rounds(
      "rounds", [&](std::uint64_t number) { round(number); }, first);
}

void Search::round(std::uint64_t number) {
  const std::vector<TableDraw> draws = tables_of(number);
  std::optional<TableDraw> first_of_next_round;
  if (number + 1 < context_.count("rounds")) first_of_next_round = tables_of(number + 1).front();
  auto next_draw = draws.begin();
  auto job = jobs_.all().begin();
  OperandTable table;
  Samples samples;
  const auto run_job = [&](std::size_t index) {
    if (samples.empty()) {
      const TableDraw& draw = *next_draw++;
      table = load(draw, next_draw != draws.end() ? *next_draw : first_of_next_round);
    }
    const std::uint64_t seed = derive_seed(context_.seed(number), index);
    samples.emplace_back(launcher_, *job, table, steps_in(number, *job), seed);
    try_everywhere(*job, number, static_cast<std::uint32_t>(seed));
    const bool table_goes_on = ++job != jobs_.all().end() && job->batch.table == table.kind;
    table_goes_on ? count_rejected(samples, /*waits=*/false) : settle(samples);
  };
  try {
    context_.each(jobs_.all().size(), run_job);
  } catch (const Stopped&) {
    settle(samples);
    throw;
  } catch (...) {
    count_rejected(samples, /*waits=*/true);
    throw;
  }
  faults_.narrow_new();
}

// Where gpuvet itself may be mistaken, a rejected result counts only once the teams are seen to differ.
void Search::count_rejected(Samples& samples, bool waits) {
  std::uint64_t results = 0;
  for (HostSample& sample : samples) {
    for (const Rejected& rejected : sample.rejected(waits)) {
      if (target_.confirms(*sample.built.batch.forms.at(rejected.form), sample.built.batch.is_sequence()))
        results += rejected.sightings.size();
    }
  }
  faults_.await_cause_of(results);
}

void Search::settle(Samples& samples) {
  count_rejected(samples, /*waits=*/true);
  while (!samples.empty()) {
    HostSample& sample = samples.front();
    const std::vector<Rejected>& all = sample.rejected(/*waits=*/true);
    // Operands that the memory spoiled are no fault of a form.
    if (!all.empty() && faults_.holds_operands(sample.built.batch, sample.table)) {
      for (const Rejected& rejected : all) blame_or_doubt(sample, rejected);
    }
    samples.pop_front();
    count_rejected(samples, /*waits=*/true);
  }
}

void Search::blame_or_doubt(const HostSample& sample, const Rejected& rejected) {
  const Form& form = *sample.built.batch.forms.at(rejected.form);
  const bool alike = !faults_.has_dissent(form) && sample.all_teams_give(rejected);
  if (alike && !target_.confirms(form, sample.built.batch.is_sequence())) {
    doubted_.insert(&form);
  } else {
    faults_.add_rejected(sample.built, rejected.form, rejected.sightings, alike);
  }
}

void Search::try_everywhere(Job& job, std::uint64_t round, std::uint32_t turn) {
  const auto in_every_seat = [&](const std::set<Circumstance>& company) {
    return company.empty() ? std::vector{Circumstances{}}
                           : std::vector<Circumstances>{{company, turn % 2}, {company, turn % 2 + 2}};
  };
  const std::uint32_t steps = steps_of(job.batch);
  const bool can_mix = !job.batch.runs_in_clusters() && job.batch.forms.back()->needs.registers <= 64;
  if (round >= job.hidden_rounds) {
    const bool has_company = can_mix && job.batch.fills_units();
    job.steps_done +=
        compare_teams(job, steps, in_every_seat(has_company ? company_in(round) : std::set<Circumstance>{}));
  }
  // A fault that needs a circumstance, and is then always there, shows in a few steps of it.
  if ((round - first_round_) % 4 != 0) return;
  const std::uint32_t few_steps = few_of(steps);
  if (can_mix)
    compare_teams(job, few_steps, in_every_seat({Circumstance::products, Circumstance::memory_traffic}));
  // Forms of several work-items need all their lanes.
  if (job.batch.block == 1) compare_teams(job, few_steps, {Circumstances::divergent()});
}

std::uint32_t Search::compare_teams(Job& job, std::uint32_t steps,
                                    const std::vector<Circumstances>& launches) {
  constexpr Seconds most_time{0.1};  // on a slow device, unless the user asked for a number of results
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

void Search::compare_latest(Job& job, Seconds taken) {
  const Window& window = launcher_.window();
  job.sizer_for(window.circumstances).record(window.steps, taken);
  const std::vector<std::uint32_t> units = launcher_.units();
  for (const std::uint32_t unit : units) context_.units().add(unit, 0);
  if (!window.circumstances.leaves_room) {
    if (!units.empty()) fewest_units_ = std::min(fewest_units_, units.size());
    if (job.warp_slots < target_.device.warp_slots())
      job.warp_slots = std::max(job.warp_slots, launcher_.warp_slots());
  }
  const std::uint64_t work =
      std::uint64_t{window.steps} * window.circumstances.searching_seats(target_.seats);
  work_ += work;
  for (const Circumstance one : window.circumstances.all) work_in_[one] += work;
  if (!launcher_.teams_agree()) faults_.add_dissent(job);
  context_.verified(4 * work * window.words * target_.teams * target_.group_size);
}

Shares Search::shares() const {
  Shares shares;
  for (const auto& [one, work] : work_in_)
    shares[one] = static_cast<double>(work) / static_cast<double>(work_);
  return shares;
}

std::size_t Search::report() {
  FormResults results{target_.lanes};
  std::map<const Form*, std::uint64_t> tries;
  Forms tried;  // a form may be in several sequences
  for (const Job& job : jobs_.all()) {
    const std::uint64_t per_lane = job.steps_done * target_.span() / target_.lanes;
    tries[job.batch.forms.front()] += per_lane;
    Metric& fewest_slots = context_.metrics().warp_slots;
    if (job.warp_slots > 0 && job.batch.fills_units() && !job.batch.runs_in_clusters())
      fewest_slots = std::min(fewest_slots.value_or(job.warp_slots), job.warp_slots);
    for (const Form* form : std::span(job.batch.forms).subspan(1)) {
      if (per_lane > 0 && tries[form] == 0) tried.push_back(form);
      tries[form] += per_lane;
    }
  }
  std::size_t forms = 0;
  for (const Form* form : tried) {
    if (doubted_.contains(form)) {
      jobs_.leave_out(*form, doubt);
      continue;
    }
    group_like(results.groups, {.results_per_lane = tries[form], .part = form->part})
        .names.push_back(form->name);
    ++forms;
  }
  std::ranges::stable_sort(results.groups, std::greater(), &FormGroup::results_per_lane);
  context_.metrics().forms = static_cast<double>(forms);
  if (!results.groups.empty())
    context_.metrics().results_per_lane = static_cast<double>(results.groups.front().results_per_lane);
  if (!doubted_.empty())
    context_.note(fmt::format("For {}: {}.", format_count(doubted_.size(), "form"), doubt));
  if (target_.device.instruction_set != InstructionSet::portable && !target_.device.is_confirmed()) {
    context_.note("gpuvet's makers have not run the vendor's own forms on a card like this.");
  }
  if (fewest_units_ < target_.units && numbers_all_units(context_.device().info())) {
    context_.note(
        fmt::format("Some launches reached only {} of {} compute units, so the others gave fewer results.",
                    fewest_units_, target_.units));
  }
  results.groups.insert(results.groups.end(), jobs_.left_out().begin(), jobs_.left_out().end());
  results.faulty = faults_.conclude(tries, shares());
  context_.tried(std::move(results));
  return forms;
}

}  // namespace gpuvet::search
