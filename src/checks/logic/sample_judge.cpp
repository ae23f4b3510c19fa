#include "checks/logic/sample_judge.hpp"

namespace gpuvet::search {

void SampleJudge::add(const Job& job, const OperandTable& table, std::uint32_t steps, std::uint64_t seed) {
  samples_.emplace_back(runner_.launcher(), job, table, steps, seed);
}

// Where gpuvet itself may be mistaken, a rejected result counts only once the teams are seen to differ.
void SampleJudge::count_rejected(bool waits) {
  std::uint64_t results = 0;
  for (HostSample& sample : samples_) {
    for (const Rejected& rejected : sample.rejected(waits)) {
      if (runner_.target().confirms(*sample.built.batch.forms.at(rejected.form),
                                    sample.built.batch.is_sequence()))
        results += rejected.sightings.size();
    }
  }
  runner_.faults().await_cause_of(results);
}

void SampleJudge::settle() {
  count_rejected(/*waits=*/true);
  while (!samples_.empty()) {
    HostSample& sample = samples_.front();
    const std::vector<Rejected>& all = sample.rejected(/*waits=*/true);
    // Operands that the memory spoiled are no fault of a form.
    if (!all.empty() && runner_.faults().holds_operands(sample.built.batch, sample.table)) {
      for (const Rejected& rejected : all) blame_or_doubt(sample, rejected);
    }
    samples_.pop_front();
    count_rejected(/*waits=*/true);
  }
}

void SampleJudge::blame_or_doubt(const HostSample& sample, const Rejected& rejected) {
  const Form& form = *sample.built.batch.forms.at(rejected.form);
  // Only the comparisons of the units can tell whose fault that is.
  if (form.needs.is_unproven) {
    doubted_.insert(&form);
    return;
  }
  const bool alike = !runner_.faults().has_dissent(form) && sample.all_teams_give(rejected);
  if (alike && !runner_.target().confirms(form, sample.built.batch.is_sequence())) {
    doubted_.insert(&form);
  } else {
    runner_.faults().add_rejected(sample.built, rejected.form, rejected.sightings, alike);
  }
}

}  // namespace gpuvet::search
