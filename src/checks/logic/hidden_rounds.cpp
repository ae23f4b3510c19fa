#include "checks/logic/hidden_rounds.hpp"

#include <fmt/format.h>

namespace gpuvet::search {
namespace {

enum class Overlap : std::uint8_t { automatic, on, off };

// How a driver shares a unit between two queues is known only for the cards that have run this. And one that
// the sweeps alone take to its power limit gains nothing: its clock falls, and the memory's rate with it.
bool should_overlap(CheckContext& context) {
  constexpr double least_limit_watts = 600;
  // The run would end at a wrong result before the check's turn, in which it is explained.
  if (context.stops_on_error()) return false;
  const auto choice = static_cast<Overlap>(context.choice_index("overlap"));
  if (choice != Overlap::automatic) return choice == Overlap::on;
  const opencl::Device& device = context.device();
  return device.capabilities().is_confirmed() && !device.pacer().is_on() &&
         context.device_context().sensors()->limit_watts() >= least_limit_watts;
}

}  // namespace

Parameter overlap_parameter() {
  return Parameter::choice("overlap", "whether the first rounds run beside the memory checks",
                           {"auto", "on", "off"});
}

// The check meets any such error again in its own turn, when it has room, and reports it then.
std::unique_ptr<SideWork> HiddenRounds::open(CheckContext& context, const Forms& forms) {
  if (!should_overlap(context)) return nullptr;
  try {
    return std::make_unique<HiddenRounds>(context, forms);
  } catch (const Unsupported&) {
    return nullptr;
  } catch (const opencl::BuildFailed&) {
    return nullptr;
  } catch (const cl::Error& error) {
    if (!opencl::is_out_of_memory(error)) throw;
    return nullptr;
  }
}

// The last quarter of the rounds is left for the top clock and for full power.
HiddenRounds::HiddenRounds(CheckContext& context, const Forms& forms)
    : context_(context),
      device_(context.device().with_own_queue()),
      search_(context, forms, device_, tracker_),
      most_rounds_(context.count("rounds") - context.count("rounds") / 4),
      job_(runner_.jobs().all().begin()),
      tables_to_come_(runner_.tables_of(0)) {
  std::ranges::reverse(tables_to_come_);
  // All its memory is taken now, and used once, since a driver may look for it only then.
  runner_.launcher().reserve(std::ranges::max(transformed(tables_to_come_, &TableDraw::row_words)));
  load_next_table();
  runner_.launcher().launch(*job_, {.parts = 0});
}

void HiddenRounds::load_next_table() {
  const TableDraw draw = tables_to_come_.back();
  tables_to_come_.pop_back();
  if (tables_to_come_.empty()) {
    tables_to_come_ = runner_.tables_of(round_ + 1);
    std::ranges::reverse(tables_to_come_);
  }
  runner_.load(draw, tables_to_come_.back());
  needs_table_ = false;
}

std::uint32_t HiddenRounds::start(const Circumstances& circumstances, std::uint64_t most_steps) {
  if (needs_table_) load_next_table();
  const std::uint64_t steps_left = runner_.steps_of(job_->batch) - steps_done_;
  const auto steps = static_cast<std::uint32_t>(
      std::min({most_steps, steps_left, job_->sizer_for(circumstances).launch_work()}));
  runner_.launcher().start(*job_, {.first_step = steps_done_,
                                   .steps = steps,
                                   .words = job_->batch.words(),
                                   .circumstances = circumstances});
  is_running_ = true;
  return steps;
}

// The sweeps that follow wait for a launch that takes too long, so its time is put high.
std::optional<Seconds> HiddenRounds::start_beside_sweeps(Seconds most) {
  constexpr Seconds usual_word_time{80e-9};  // of a cheap form in one step, on an H200
  constexpr double margin = 1.15;
  finish();  // one that a failed sweep left running
  if (!has_work()) return std::nullopt;
  const Batch& batch = job_->batch;
  const Seconds step_time =
      margin * job_->hidden_step_time.value_or(usual_word_time * batch.words() * batch.cost);
  const auto fitting_steps = static_cast<std::uint64_t>(most / step_time) + 1;
  // Every warp slot is to get as many results as the others. The pairs of seats take turns from round to
  // round, or within a round where there are few.
  const std::uint32_t parts = most_rounds_ < context_.count("rounds") ? 1 : runner_.target().seats / 2;
  const std::uint64_t part_steps = divide_up(runner_.steps_of(batch), parts);
  const auto turn = static_cast<std::uint32_t>(2 * (steps_done_ / part_steps + round_));
  return step_time * start(Circumstances::beside_sweeps(turn),
                           std::min(fitting_steps, part_steps - steps_done_ % part_steps));
}

void HiddenRounds::work_alone() {
  finish();
  if (!has_work()) return;
  start({}, UINT64_MAX);
  finish();
}

// A launch that some lane had too little of is made again.
Seconds HiddenRounds::finish() {
  constexpr int most_misplaced = 8;  // in a row
  if (!std::exchange(is_running_, false)) return Seconds(0);
  has_given_up_ = true;  // if this throws, so that it ends only one memory check
  Seconds taken{0};
  try {
    taken = runner_.launcher().finish();
  } catch (const opencl::DidNotRun& failure) {
    throw opencl::DidNotRun(
        fmt::format("in {}, which ran beside it, {}", context_.check().name, failure.what()));
  }
  runner_.compare_latest(*job_, taken);
  runner_.faults().report_without_example();
  const Window& window = runner_.launcher().window();
  const bool is_misplaced = window.circumstances.leaves_room && !runner_.launcher().reached_all_lanes();
  misplaced_launches_ = is_misplaced ? misplaced_launches_ + 1 : 0;
  has_given_up_ = misplaced_launches_ >= most_misplaced;
  if (is_misplaced) return taken;
  if (window.circumstances.leaves_room) job_->hidden_step_time = taken / window.steps;
  steps_done_ += window.steps;
  if (steps_done_ == runner_.steps_of(job_->batch)) next_job();
  return taken;
}

void HiddenRounds::next_job() {
  job_->steps_done += std::exchange(steps_done_, 0);
  ++job_->hidden_rounds;
  const TableKind table = job_->batch.table;
  if (++job_ != runner_.jobs().all().end()) {
    needs_table_ = job_->batch.table != table;
    return;
  }
  job_ = runner_.jobs().all().begin();
  needs_table_ = true;
  ++round_;
}

void HiddenRounds::run_the_rest() {
  search_.run([&] {
    finish();
    context_.metrics().listed["rounds_beside_memory"] = static_cast<double>(round_);
    search_.take_whole_device();
    search_.do_rounds_from(std::min(round_, context_.count("rounds") - 1));
  });
}

}  // namespace gpuvet::search
