#include "checks/logic/search.hpp"

#include <bit>
#include <set>

#include "analysis/cause.hpp"
#include "base/seed.hpp"
#include "checks/logic/search_report.hpp"
#include "memory/allocation.hpp"

namespace gpuvet::search {
namespace {

// From a lane in a round. The host draws as many operands.
constexpr std::uint64_t most_results = 1 << 21;

bool is_cpu(const CheckContext& context) { return context.device().info().kind == DeviceKind::cpu; }

std::uint64_t results_for(const CheckContext& context) {
  if (context.is_set("results") || !is_cpu(context)) return context.count("results");
  const std::uint64_t on_cpu = context.count("results") / 1024;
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

// Company that reads memory brings a card to its power limit, and about halves the search's rate. With
// products too, the search has a third of it. At the limit the clock falls, so some rounds have no company,
// and each change is a sudden step in the load.
std::set<Circumstance> company_in(std::uint64_t round) {
  if (round % 8 == 0) return {};
  if (round % 16 == 1) return {Circumstance::products, Circumstance::memory_traffic};
  return {Circumstance::memory_traffic};
}

}  // namespace

// The card idles between two launches and while it gets a table, so the longer levels have longer rounds.
Parameter results_parameter() {
  return Parameter::count("results", "of a cheap form, from each lane in a round",
                          {quick_results, 4 * quick_results, 4 * quick_results}, 1, most_results);
}

std::vector<std::string> names_of(const Forms& forms) { return transformed(forms, &Form::name); }

Search::Search(CheckContext& context, const Forms& forms)
    : context_(context),
      runner_(context, context.device(), context.tracker(), swept_bytes_for(context), results_for(context)) {
  runner_.jobs().add(forms);
  require_jobs();
}

Search::Search(CheckContext& context, const Program& sequences, std::uint64_t results)
    : context_(context),
      runner_(context, context.device(), context.tracker(), swept_bytes_for(context),
              std::min(is_cpu(context) ? divide_up(results, 128) : results, most_results)) {
  if (!sequences.empty()) runner_.jobs().add(sequences);
  require_jobs();
}

Search::Search(CheckContext& context, const Forms& forms, opencl::Device& device,
               opencl::LaunchTracker& tracker)
    : context_(context), runner_(context, device, tracker, mib, results_for(context)) {
  runner_.jobs().add(filtered(forms, [](const Form* form) { return !form->needs.cluster; }));
  if (runner_.jobs().all().empty()) throw Unsupported("no form can run yet");
  put_off_ = filtered(forms, [](const Form* form) { return form->needs.cluster; });
}

void Search::take_whole_device() {
  runner_.launcher().inputs().sweep_over(swept_bytes_for(context_));
  runner_.jobs().add(std::exchange(put_off_, {}));
}

void Search::require_jobs() {
  if (!runner_.jobs().all().empty()) return;
  const std::vector<FormGroup>& left_out = runner_.jobs().left_out();
  context_.tried({runner_.target().lanes, left_out});
  throw Unsupported(left_out.empty() ? "no form was selected"
                                     : "no form can run here: " + left_out.front().left_out.value_or(""));
}

void Search::run(const std::function<void()>& rounds) {
  try {
    rounds();
  } catch (...) {
    report_search(context_, runner_, doubted_);
    throw;
  }
  if (report_search(context_, runner_, doubted_) > 0 || doubted_.empty() || context_.failed()) return;
  context_.forget_verified();
  throw Unsupported(doubt_about(**doubted_.begin()));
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
  const std::vector<TableDraw> draws = runner_.tables_of(number);
  std::optional<TableDraw> first_of_next_round;
  if (number + 1 < context_.count("rounds")) first_of_next_round = runner_.tables_of(number + 1).front();
  auto next_draw = draws.begin();
  auto job = runner_.jobs().all().begin();
  OperandTable table;
  SampleJudge samples(runner_, doubted_);
  const auto run_job = [&](std::size_t index) {
    if (samples.is_settled()) {
      const TableDraw& draw = *next_draw++;
      table = runner_.load(draw, next_draw != draws.end() ? *next_draw : first_of_next_round);
    }
    const std::uint64_t seed = derive_seed(context_.seed(number), index);
    samples.add(*job, table, runner_.steps_in(number, *job), seed);
    try_everywhere(*job, number, static_cast<std::uint32_t>(seed));
    if (job->has_dissent) doubted_.insert(job->batch.forms.begin() + 1, job->batch.forms.end());
    const bool table_goes_on = ++job != runner_.jobs().all().end() && job->batch.table == table.kind;
    table_goes_on ? samples.count_rejected(/*waits=*/false) : samples.settle();
  };
  try {
    context_.each(runner_.jobs().all().size(), run_job);
  } catch (const Stopped&) {
    samples.settle();
    throw;
  } catch (...) {
    samples.count_rejected(/*waits=*/true);
    throw;
  }
  runner_.faults().narrow_new();
}

void Search::try_everywhere(Job& job, std::uint64_t round, std::uint32_t turn) {
  const auto in_every_seat = [&](const std::set<Circumstance>& company) {
    return company.empty() ? std::vector{Circumstances{}}
                           : std::vector<Circumstances>{{company, turn % 2}, {company, turn % 2 + 2}};
  };
  const std::uint32_t steps = runner_.steps_of(job.batch);
  const bool can_mix = !job.batch.runs_in_clusters() && job.batch.forms.back()->needs.registers <= 64;
  if (round >= job.hidden_rounds) {
    const bool has_company = can_mix && job.batch.fills_units();
    job.steps_done += runner_.compare_teams(
        job, steps, in_every_seat(has_company ? company_in(round) : std::set<Circumstance>{}));
  }
  if ((round - first_round_) % 4 != 0) return;
  const std::uint32_t few_steps = runner_.few_steps_of(job.batch);
  if (can_mix)
    runner_.compare_teams(job, few_steps,
                          in_every_seat({Circumstance::products, Circumstance::memory_traffic}));
  // Forms of several work-items need all their lanes.
  if (job.batch.block == 1) runner_.compare_teams(job, few_steps, {Circumstances::divergent()});
}

}  // namespace gpuvet::search
