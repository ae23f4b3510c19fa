#include "checks/logic/search_faults.hpp"

#include <fmt/format.h>

#include <cmath>

#include "memory/record.hpp"

namespace gpuvet::search {
namespace {

Fault fault_of(const Digests& digests, const Dissent& dissent, const Form& form) {
  Item usual = dissent.item;
  usual.team = dissent.majority_team;
  return {.expected = {digests.of(usual, dissent.word, 1).front()},
          .actual = {digests.of(dissent.item, dissent.word, 1).front()},
          .detail =
              fmt::format("a digest of {} in {}", form.name, digests.lane_of(dissent.item).name_with_unit())};
}

// The memory checks are over by then, so company that reads memory stands in for them. Only the last way
// gives each warp slot the operands that it had.
std::vector<Circumstances> ways_to_repeat(const Circumstances& seen) {
  if (!seen.leaves_room) return {seen};
  return {{}, {seen.all, 0}, {seen.all, 2}, seen};
}

}  // namespace

FormFaults::Record& FormFaults::record_of(const Built& built, std::size_t form) {
  const Form* which = built.batch.forms.at(form);
  Record& record = records_.try_emplace(which, Record{which, form == 0}).first->second;
  if (!record.lead) {
    record.lead = {&built, form};
    record.table = table_;
  }
  return record;
}

void FormFaults::add_dissent(const Built& built) {
  context_.device().pacer().hurry();
  context_.saw({.words = unreported_.words + without_cause_ + 1}, first_digest_);
  const Digests digests = launcher_.read_digests();
  std::vector<std::size_t> form_of_word;
  for (std::size_t form = 0; form < built.batch.forms.size(); ++form) {
    form_of_word.resize(built.batch.first_word(form + 1), form);
  }
  const std::vector<Dissent> dissents = digests.dissents();
  std::set<Record*> struck;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> first_form_in_block;
  std::set<std::array<std::size_t, 3>> counted;  // a result may have several wrong words
  for (const Dissent& dissent : dissents) {
    const std::size_t form = form_of_word.at(dissent.word);
    // In a sequence, a wrong result spoils those that it feeds.
    const std::pair block{dissent.item.team, dissent.item.stream / built.batch.block};
    if (built.batch.is_sequence() && first_form_in_block.try_emplace(block, form).first->second != form)
      continue;
    if (!counted.insert({form, dissent.item.team, dissent.item.stream}).second) continue;
    Record& record = record_of(built, form);
    record.has_dissent = true;
    ++record.errors[digests.lane_of(dissent.item)];
    ++unreported_.words;
    if (struck.insert(&record).second) record.add_launch(built, form, digests.window, table_);
    if (first_digest_.empty()) first_digest_ = {fault_of(digests, dissent, *record.form)};
  }
  const std::vector<CompanyError> in_company = launcher_.read_company_errors();
  company_.add(in_company);
  // A summary that no digest explains was spoiled in its own making, or in memory.
  if (dissents.empty() && in_company.empty()) context_.found({.words = 1}, {});
  announce();
}

// The longest launch has the most wrong results to narrow down.
void FormFaults::Record::add_launch(const Built& built, std::size_t place, const Window& window,
                                    const TableDraw& operands) {
  const std::set<Circumstance>& present = window.circumstances.all;
  if (!always_in) always_in = present;
  std::erase_if(*always_in, [&](Circumstance one) { return !present.contains(one); });
  if (!lead || lead->steps >= window.steps) return;
  lead = {&built, place, window.first_step, window.steps, std::nullopt, window.circumstances};
  table = operands;
}

void FormFaults::await_cause_of(std::uint64_t results) {
  if (std::exchange(without_cause_, results) != results) announce();
}

bool FormFaults::holds_operands(const Batch& batch, const OperandTable& table) {
  for (std::uint32_t row = 0; row < table.rows.size(); ++row) {
    const std::vector<std::uint32_t>& sent = table.rows.at(row);
    const std::vector<std::uint32_t> held = launcher_.read_row(row, sent.size());
    if (held == sent) continue;
    memory::Mismatches found;
    for (std::size_t word = 0; word < held.size(); ++word) {
      if (held[word] != sent[word])
        found.add({row, 4 * word, {}, {sent[word]}, {held[word]}, {}, "an operand in the device's memory"});
    }
    context_.found(found.tally, std::move(found.faults));
    return false;
  }
  return !batch.forms.back()->is_of_parts || company_.is_memory_sound();
}

void FormFaults::add_rejected(const Built& built, std::size_t form, const std::vector<Sighting>& sightings,
                              bool alike) {
  context_.device().pacer().hurry();
  Record& record = record_of(built, form);
  record.has_dissent = record.has_dissent || !alike;
  record.always_in.emplace();  // a sample runs alone
  for (const Sighting& sighting : sightings) ++record.errors[sighting.where];
  unreported_.words += sightings.size();
  without_cause_ -= std::min<std::uint64_t>(without_cause_, sightings.size());
  if (record.lead && record.lead->built == &built && record.table == table_ && !record.lead->sighting)
    record.lead->sighting = sightings.front();
  announce();
}

Lane FormFaults::Record::worst_lane() const {
  return std::ranges::max_element(errors, {}, [](const auto& lane) { return lane.second; })->first;
}

std::vector<FormFaults::Record*> FormFaults::in_order() {
  std::vector<Record*> all;
  for (auto& [form, record] : records_) all.push_back(&record);
  std::ranges::stable_sort(all, {}, [](const Record* record) {
    return std::tuple(!record->is_control, record->form->is_portable(), record->form->line);
  });
  return all;
}

bool FormFaults::spoils_digests(const Lane& lane) const {
  return std::ranges::any_of(records_, [&](const auto& entry) {
    return entry.second.is_control && entry.second.errors.contains(lane);
  });
}

// One example for a lane is enough: the later forms that fail there are likely to be built on the first.
void FormFaults::narrow_new() {
  for (Record* record : in_order()) {
    const std::optional<Suspect> lead = std::exchange(record->lead, std::nullopt);
    if (lead) ++record->rounds;
    if (!lead || record->narrowed || attempts_left_ == 0) continue;
    if (lead->steps > 0 && explained_.contains(record->worst_lane())) continue;
    context_.checkpoint();
    --attempts_left_;
    narrow_one(*record, *lead, record->table.draw());
  }
  flush();
}

void FormFaults::narrow_one(Record& record, Suspect suspect, const OperandTable& table) {
  const Target& target = launcher_.target();
  Built built = *suspect.built;
  suspect.built = &built;
  if (spoils_digests(record.worst_lane())) {
    suspect.folds = false;
    built.kernel = {context_.device().build(source_of({built.batch}, target, false)), kernel_name(0).c_str()};
    // A result that went through a bad fold is no example.
    if (suspect.steps > 0) suspect.sighting.reset();
  }
  std::optional<Narrowed> narrowed;
  for (const Circumstances& circumstances : ways_to_repeat(suspect.circumstances)) {
    suspect.circumstances = circumstances;
    narrowed = narrow(launcher_, suspect, table);
    if (narrowed) break;
  }
  if (!narrowed) return;
  const WrongResult& example = narrowed->form.example.value();
  // What such a form reads may depend on the step, so the same operands need not meet the fault again.
  if (record.form->is_of_parts && example.wrong_replays == 0) return;
  // The host has overruled the vote, so the errors belong to the lanes that failed in the replays.
  if (!narrowed->form.everywhere && !record.errors.contains(example.where) && !narrowed->form.lanes.empty()) {
    record.errors.clear();
    for (const FaultyLane& lane : narrowed->form.lanes) record.errors[lane.where] = lane.errors;
  }
  if (!narrowed->form.everywhere) explained_.insert(example.where);
  narrowed->fault.detail = "a result of " + record.form->name;
  unreported_.add_word(0, narrowed->fault.expected.bits, narrowed->fault.actual.bits);
  --unreported_.words;  // it stands for one that was counted
  unreported_faults_.push_back(narrowed->fault);
  // A reproducer has only OpenCL, which launches no clusters, and it has no textures.
  if (context_.wants_reproducer() && !built.batch.runs_in_clusters() &&
      built.batch.input() != Input::textures)
    context_.offer(reproducer_of(context_.device(), launcher_, suspect, *narrowed));
  record.narrowed = narrowed->form;
}

bool FormFaults::are_alike_on_all_units() const {
  return std::ranges::all_of(records_, [](const auto& entry) {
    const Record& record = entry.second;
    return !record.has_dissent && (!record.narrowed || record.narrowed->everywhere);
  });
}

void FormFaults::announce() { context_.saw({.words = unreported_.words + without_cause_}, first_digest_); }

void FormFaults::report_without_example() {
  if (unreported_.words == 0) return;
  context_.found(std::exchange(unreported_, {}),
                 std::exchange(has_listed_digest_, true) ? std::vector<Fault>{} : first_digest_);
}

void FormFaults::flush() {
  const bool alike = without_cause_ == 0 && are_alike_on_all_units();
  unreported_.words += std::exchange(without_cause_, 0);
  context_.found(std::exchange(unreported_, {}), std::exchange(unreported_faults_, {}),
                 alike ? Agreement::all_units : Agreement::none);
}

FaultyForm FormFaults::Record::summary(std::uint64_t tries, const Shares& shares) const {
  FaultyForm faulty = narrowed.value_or(FaultyForm{form->name});
  faulty.lanes.clear();
  if (form->is_of_parts) faulty.part = form->part;
  if (faulty.everywhere) return faulty;
  for (const auto& [where, count] : errors) faulty.lanes.push_back({where, count});
  std::ranges::stable_sort(faulty.lanes, std::greater(), &FaultyLane::errors);
  faulty.lanes.resize(std::min(faulty.lanes.size(), FormResults::most_lanes));
  // Both counts can only be too low. The digests' is the better one for a fault that comes and goes.
  const FaultyLane& worst = faulty.lanes.front();
  const bool repeats = faulty.example && faulty.example->wrong_replays == faulty.example->replays;
  if (worst.where.unit && tries > 0 && !(repeats && faulty.rate)) {
    faulty.rate = std::max(faulty.rate.value_or(0),
                           std::min(1.0, static_cast<double>(worst.errors) / static_cast<double>(tries)));
  }
  // It may have been narrowed down in one circumstance, and have come in another too.
  const auto was_always_there = [&](Circumstance one) { return always_in && always_in->contains(one); };
  if (!std::ranges::all_of(faulty.needs, was_always_there)) faulty.needs.clear();
  // A fault that is too rare for the replays shows what it needs by the rounds in which it came.
  const bool was_replayed = faulty.example && faulty.example->wrong_replays > 0;
  if (!was_replayed && always_in && !always_in->empty() &&
      std::pow(shares.at(*always_in->begin()), rounds) < 1e-5)
    faulty.needs.assign(always_in->begin(), always_in->end());
  return faulty;
}

std::vector<FaultyForm> FormFaults::conclude(const std::map<const Form*, std::uint64_t>& tries,
                                             const Shares& shares) {
  flush();
  std::vector<Record*> records = in_order();
  std::stable_partition(records.begin(), records.end(),
                        [](const Record* record) { return record->narrowed.has_value(); });
  const bool all_alike = are_alike_on_all_units();
  std::vector<FaultyForm> faulty;
  for (const Record* record : records) {
    const bool everywhere = all_alike || (record->narrowed && record->narrowed->everywhere);
    for (const auto& [where, count] : record->errors) {
      if (where.unit && !everywhere) context_.units().add(*where.unit, count);
    }
    // A lane that spoils digests makes every form look wrong.
    Record own = *record;
    std::erase_if(own.errors, [&](const auto& lane) {
      const bool has_example =
          own.narrowed && (everywhere || own.narrowed->example.value().where == lane.first);
      return !own.is_control && !has_example && spoils_digests(lane.first);
    });
    if (own.errors.empty() || faulty.size() == FormResults::most_faulty) continue;
    FaultyForm form = own.summary(tries.at(own.form), shares);
    if (all_alike) form = {.name = form.name, .everywhere = true, .example = form.example};
    faulty.push_back(std::move(form));
  }
  return faulty;
}

}  // namespace gpuvet::search
