#include "checks/logic/examiner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checks/logic/family.hpp"
#include "model/seed.hpp"

namespace gpuvet::logic {
namespace {

// Not a number in either half, so that groups which all wrote nothing cannot pass by agreeing.
constexpr cl_ulong poison = 0x7fc5a5a5'7fc5a5a5;

bool is_cpu(const Rig& rig) { return rig.device().info().kind == DeviceKind::cpu; }

// Eight groups of 256 are as many work-items as a GPU's compute unit holds, so none is left without.
std::size_t groups_for(const Rig& rig) {
  return std::size_t{is_cpu(rig) ? 4U : 8U} * std::clamp(rig.device().info().compute_units, 1U, 4096U);
}

}  // namespace

Examiner::Examiner(Rig& rig, cl::Kernel kernel)
    : rig_(rig),
      kernel_(std::move(kernel)),
      group_size_(rig.device().group_size(kernel_, is_cpu(rig) ? largest_group / 4 : largest_group)),
      groups_(groups_for(rig)),
      answers_(groups_ * group_size_),
      answers_buffer_(rig.device().allocate(answers_.size() * sizeof(cl_ulong))),
      chains_buffer_(rig.device().allocate(group_size_ * sizeof(cl_ulong2))),
      roll_(rig.device().info().compute_units) {}

Examiner::Examiner(Rig& rig, const char* kernel_name)
    : Examiner(rig, cl::Kernel(rig.device().build(source(rig.device())), kernel_name)) {}

Exercise Examiner::draw(std::uint64_t seed, std::uint64_t steps) const {
  Dice dice(seed);
  Exercise exercise{.key = dice.next() | 1, .steps = low(steps), .starts = Answers(group_size_)};
  for (std::uint64_t& start : exercise.starts) start = dice.next();
  return exercise;
}

void Examiner::rounds(const std::function<void(std::uint64_t)>& round) {
  try {
    rig_.rounds("rounds", [&](std::uint64_t index) { round(rig_.seed(index)); });
  } catch (...) {
    roll_.report(rig_);
    throw;
  }
  roll_.report(rig_);
}

void Examiner::examine(const Exercise& exercise) {
  std::vector<cl_ulong> chains;
  for (std::size_t item = 0; item < group_size_; ++item) {
    const std::uint64_t start = exercise.starts.at(item);
    chains.insert(chains.end(), {start, exercise.agree ? 0 : start - exercise.ends.at(item)});
  }
  rig_.device().write(chains_buffer_, 0, chains.size() * sizeof(cl_ulong), chains.data());

  const auto fitting = [&](std::uint64_t most) {
    return low(std::clamp<std::uint64_t>(pace_.launch_work() / exercise.steps, 1, most));
  };
  const std::uint64_t turns =
      rig_.has("generators") ? divide_up(rig_.count("generators"), answers_.size()) : 1;
  for (std::uint64_t left = turns * rig_.count("repeats"); left > 0;) {
    const std::uint32_t repeats = fitting(left);
    sit(exercise, repeats);
    left -= repeats;
  }
  // Groups that stay longer leave no room on the units that they took, so the others must take some.
  for (; roll_.misses_units() && spare_launches_ > 0; --spare_launches_) {
    sit(exercise, fitting(4 * rig_.count("repeats")));
  }
}

void Examiner::rehearse() {
  rig_.device().queue().enqueueFillBuffer(chains_buffer_, cl_uint{0}, 0, group_size_ * sizeof(cl_ulong2));
  launch({.steps = 1}, 1, nullptr);
  rig_.ledger().settle();
}

// Its results are a word for each group, which names its unit, and then the totals.
opencl::Ledger::Receipt Examiner::launch(const Exercise& exercise, std::uint32_t repeats, cl::Event* event) {
  rig_.device().queue().enqueueFillBuffer(answers_buffer_, poison, 0, answers_.size() * sizeof(cl_ulong));
  opencl::set_arguments(kernel_, answers_buffer_, chains_buffer_, cl_ulong{exercise.key},
                        cl_uint{exercise.steps}, cl_uint{repeats});
  return rig_.ledger().launch(kernel_, groups_, group_size_, low(groups_ + group_size_), event);
}

void Examiner::sit(const Exercise& exercise, std::uint32_t repeats) {
  rig_.checkpoint();
  cl::Event event;
  const Seconds start = monotonic_now();
  const opencl::Ledger::Receipt receipt = launch(exercise, repeats, &event);
  rig_.ledger().settle();
  pace_.record(std::uint64_t{repeats} * exercise.steps,
               opencl::device_time(event, event).value_or(monotonic_now() - start));
  rig_.device().read(answers_buffer_, 0, answers_.size() * sizeof(cl_ulong), answers_.data());
  const std::span<const cl_uint> results = rig_.ledger().results(receipt);
  mark(exercise, results.first(groups_));
  if (exercise.totals) mark_totals(exercise, repeats, results.subspan(groups_));
}

void Examiner::mark(const Exercise& exercise, std::span<const cl_uint> units) {
  const Answers right = exercise.agree ? exercise.agree(answers_) : exercise.ends;
  Tally tally;
  std::vector<Fault> faults;
  for (std::size_t group = 0; group < groups_; ++group) {
    const Unit unit = units[group] == 0 ? Unit{} : Unit{units[group] - 1};
    const std::span<const std::uint64_t> given =
        std::span(answers_).subspan(group * group_size_, group_size_);
    const std::uint64_t before = tally.words;
    const bool all_right = std::equal(given.begin(), given.end(), right.begin());
    for (std::size_t word = 0; !all_right && word < 2 * group_size_; ++word) {
      const auto half = word % 2 == 0 ? low : high;
      const std::uint32_t expected = half(right[word / 2]);
      const std::uint32_t actual = half(given[word / 2]);
      if (actual == expected) continue;
      const std::uint64_t offset = 4 * (2 * group * group_size_ + word);
      tally.add_word(offset, expected, actual);
      // A few from each group, so that one bad unit does not crowd the others off the list.
      if (faults.size() >= rig_.room_for_faults() || tally.words - before > 4) continue;
      faults.push_back(
          {.offset = offset,
           .expected = {expected},
           .actual = {actual},
           .detail = fmt::format("{} from work-item {} of group {}{}", exercise.halves.at(word % 2), word / 2,
                                 group, unit ? fmt::format(" on compute unit {}", *unit) : "")});
    }
    roll_.enter(unit, tally.words - before);
  }
  rig_.verified(answers_.size() * sizeof(cl_ulong));
  rig_.found(tally, std::move(faults));
}

void Examiner::mark_totals(const Exercise& exercise, std::uint32_t repeats, std::span<const cl_uint> totals) {
  Tally tally;
  std::vector<Fault> faults;
  for (std::size_t item = 0; item < group_size_; ++item) {
    const std::uint32_t expected = low(exercise.starts[item] * groups_ * repeats);
    if (totals[item] == expected) continue;
    tally.add_word(4 * item, expected, totals[item]);
    faults.push_back({.buffer = 1,
                      .offset = 4 * item,
                      .expected = {expected},
                      .actual = {totals[item]},
                      .detail = fmt::format("total {}, to which all groups add,", item)});
  }
  rig_.verified(totals.size_bytes());
  rig_.found(tally, std::move(faults));
}

}  // namespace gpuvet::logic
