#include "search/sequences.hpp"

#include "base/lists.hpp"
#include "base/seed.hpp"

namespace gpuvet::search {
namespace {

// It takes any bits, gives a whole number of registers, and needs no program of its own.
bool can_be_linked(const Form& form, const Target& target) {
  const bool divides_integers = (form.has("div") || form.has("rem")) && !form.result.is_real();
  // NVIDIA's compiler drops the saturation after some other instructions.
  const bool is_miscompiled = form.name == "add.sat.s32";
  const auto is_single = [](const NumberType& type) { return type.registers() == 1; };
  const bool needs_own_program = form.needs.last_sm > 0 || (!form.needs.extensions.empty() &&
                                                            form.needs.extensions.front() != "cl_khr_fp64");
  const Dialect dialect = target.device.has_ptx() ? Dialect::ptx : Dialect::portable;
  return form.dialect == dialect && !target.reason_to_leave_out(form) && form.block() == 1 &&
         form.cost == 1 && !divides_integers && !is_miscompiled && !needs_own_program &&
         !form.result.is_predicate() && std::ranges::all_of(form.operands, is_single);
}

// One of the last three results that are as wide, or sometimes none, so that fresh numbers keep coming in.
std::optional<std::uint32_t> choose_source(const Batch& batch, const NumberType& operand, Rng& rng) {
  std::vector<std::uint32_t> words;
  for (std::size_t form = batch.forms.size() - 1; form > 0 && words.size() < 3; --form) {
    if (batch.forms[form]->result.total_bits() == operand.total_bits())
      words.push_back(batch.first_word(form));
  }
  if (words.empty() || rng.below(4) == 0) return std::nullopt;
  return words[rng.below(words.size())];
}

Batch random_sequence(const Forms& pool, const Target& target, std::uint64_t seed) {
  Rng rng(seed);
  // Its table must have entries as wide as any form's operands.
  const auto entry_bits = [](const Form* form) { return TableKind::of(*form).entry_bits(); };
  const auto most_bits = std::ranges::max(transformed(pool, entry_bits));
  const Forms widest = filtered(pool, [&](const Form* form) { return entry_bits(form) == most_bits; });
  Batch batch = Batch::of(*widest[rng.below(widest.size())], target);
  batch.feeds.resize(batch.forms.size());
  const std::uint32_t most_words = std::min(target.most_words, 12U);  // later numbers would mostly be NaNs
  for (;;) {
    const Form* form = pool[rng.below(pool.size())];
    if (batch.words() + form->result.words() > most_words) return batch;
    Batch::Feeds feeds;
    for (std::size_t which = 0; which < form->operands.size(); ++which) {
      if (which == 0 || rng.below(2) == 0) feeds.at(which) = choose_source(batch, form->operands[which], rng);
    }
    batch.forms.push_back(form);
    batch.feeds.push_back(feeds);
  }
}

// The first of these that can run.
const Form& first_offered(const Target& target, std::initializer_list<std::string_view> names) {
  const Forms forms = all_forms();
  for (const std::string_view name : names) {
    const Form* form = *find_by(forms, &Form::name, name);
    if (!target.reason_to_leave_out(*form)) return *form;
  }
  return **find_by(forms, &Form::name, *std::rbegin(names));
}

}  // namespace

Program random_sequences(const std::function<bool(const Form&)>& is_wanted, std::size_t count,
                         const Target& target) {
  const Forms pool = filtered(
      general_forms(), [&](const Form* form) { return is_wanted(*form) && can_be_linked(*form, target); });
  Program sequences;
  while (!pool.empty() && sequences.size() < count)
    sequences.push_back(random_sequence(pool, target, derive_seed(pool.size(), sequences.size())));
  return sequences;
}

Batch attention_sequence(const Target& target) {
  const bool has_products = target.device.sm >= 75;
  const auto either = [&](std::initializer_list<std::string_view> ptx,
                          std::string_view portable) -> const Form& {
    return has_products ? first_offered(target, ptx) : first_offered(target, {portable});
  };
  Batch batch = Batch::of(either({"mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32",
                                  "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"},
                                 "cl.fma.rn.f32"),
                          target);
  batch.feeds.resize(batch.forms.size());
  // Gives the first word of its result.
  const auto then = [&](const Form& form, const Batch::Feeds& feeds) {
    batch.forms.push_back(&form);
    batch.feeds.push_back(feeds);
    batch.block = std::max(batch.block, form.block());
    return batch.first_word(batch.forms.size() - 1);
  };
  const Form& maximum = either({"max.f32"}, "cl.max.f32");
  const Form& shuffle = either({"shfl.sync.bfly.b32"}, "cl.gather.local.b32");
  const std::uint32_t score = batch.first_word(1);
  const std::uint32_t last_score = batch.words() - 1;
  const std::uint32_t own_largest = then(maximum, {score, last_score});
  const std::uint32_t others_largest = then(shuffle, {own_largest});
  const std::uint32_t largest = then(maximum, {own_largest, others_largest});
  const std::uint32_t lowered = then(either({"sub.rn.f32"}, "cl.sub.rn.f32"), {score, largest});
  const std::uint32_t weight = then(either({"ex2.approx.ftz.f32"}, "cl.ex2.f32"), {lowered});
  const std::uint32_t others_weight = then(shuffle, {weight});
  then(either({"cvt.rn.bf16x2.f32", "cvt.rn.f16.f32"}, "cl.cvt.rn.f16.f32"), {weight, others_weight});
  return batch;
}

OperandTable block_of(const OperandTable& table, std::size_t first_entry, std::uint32_t block) {
  const std::size_t words = table.kind.entry_bits() / 32;
  OperandTable part{table.kind};
  for (std::size_t row = 0; row < part.rows.size(); ++row) {
    const auto kept = std::span(table.rows.at(row))
                          .subspan(first_entry * words, (block + OperandTable::most_registers) * words);
    part.rows.at(row).assign(kept.begin(), kept.end());
  }
  return part;
}

OperandTable with_results_fed(OperandTable block, const Batch& batch, std::size_t form,
                              const std::function<std::uint32_t(std::uint32_t, std::uint32_t)>& result_at) {
  const std::vector<NumberType>& operands = batch.forms.at(form)->operands;
  const std::size_t entry_words = block.kind.entry_bits() / 32;
  for (std::size_t which = 0; batch.is_sequence() && which < operands.size(); ++which) {
    const std::optional<std::uint32_t> source = batch.feeds.at(form).at(which);
    for (std::uint32_t position = 0; source && position < batch.block; ++position) {
      for (int word = 0; word < operands[which].words(); ++word)
        block.rows.at(which).at(position * entry_words + word) = result_at(*source + word, position);
    }
  }
  return block;
}

}  // namespace gpuvet::search
