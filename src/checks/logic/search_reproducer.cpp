// The example of a faulty form as a stand-alone program.
#include <fmt/format.h>

#include "base/text.hpp"
#include "checks/logic/search_faults.hpp"

namespace gpuvet::search {
namespace {

// The result has a row of the team's span for each word of each team.
std::vector<Reproducer::Expectation> expectations_of(const Target& target, const Form& form,
                                                     std::uint32_t block, const Narrowed& narrowed) {
  const Replay& replay = narrowed.replay;
  const NumberType& type = form.result;
  const std::vector<Expected> host =
      expect({form, replay.operands, replay.position, replay.position, &target.device});
  std::vector<Reproducer::Expectation> expectations;
  for (int index = 0; index < type.count; ++index) {
    const int place = index * type.bits;
    Reproducer::Expectation number{.word = place / 32 * target.span() + replay.position % block,
                                   .count = target.group_size / block,
                                   .stride = block,
                                   .runs = target.teams,
                                   .run_stride = std::uint64_t{target.span()} * type.words(),
                                   .high_word = target.span(),
                                   .shift = place % 32,
                                   .bits = type.is_predicate() ? 32 : type.bits,
                                   .exponent_bits = type.exponent_bits,
                                   .expected = number_in(type, replay.right, index)};
    // Where no unit was right, a mended compiler may give any result within the bound.
    if (narrowed.form.everywhere && host[index].kind == Expected::Kind::open) continue;
    if (narrowed.form.everywhere && host[index].kind == Expected::Kind::near) {
      number.tolerance = static_cast<double>(host[index].tolerance +
                                             std::abs(type.decode(number.expected) - host[index].value));
    }
    for (std::uint32_t seat = 0; seat < target.seats; ++seat, number.word += target.group_size) {
      if (replay.circumstances.role_of(seat) == Role::searches) expectations.push_back(number);
    }
  }
  return expectations;
}

}  // namespace

Reproducer reproducer_of(opencl::Device& device, Launcher& launcher, const Suspect& suspect,
                         const Narrowed& narrowed) {
  using opencl::Argument;
  const Target& target = launcher.target();
  const Form& form = suspect.form();
  const bool is_sequence = suspect.built->batch.is_sequence();
  const Batch batch = is_sequence ? suspect.built->batch : Batch::of(form, target);
  const std::uint32_t first_word = batch.first_word(is_sequence ? suspect.place : batch.forms.size() - 1);
  const auto words = static_cast<std::uint32_t>(form.result.words());
  const auto for_each_item = [&](std::uint64_t count) {
    return device.allocate(4 * count * target.teams * target.span());
  };
  const WrongResult& example = narrowed.form.example.value();
  Reproducer reproducer{.about = fmt::format("{} of {} gave {} instead of {}.", form.name,
                                             join(example.operands, ", "), example.actual, example.expected),
                        .result = for_each_item(words),
                        .expectations = expectations_of(target, form, batch.block, narrowed),
                        .tries = example.wrong_replays == example.replays ? 200 : 20'000};
  std::vector arguments = opencl::arguments_of(reproducer.result, for_each_item(scratch_words));
  // A control that was in a batch of blocks has its operands at the example's position.
  const std::size_t skipped =
      (narrowed.replay.position - narrowed.replay.position % batch.block) * (batch.table.entry_bits() / 32UL);
  for (const std::vector<std::uint32_t>& row : narrowed.replay.entries.rows) {
    reproducer.inputs.emplace_back(
        device.allocate(4 * row.size()),
        std::vector(row.begin() + static_cast<std::ptrdiff_t>(skipped), row.end()));
    arguments.push_back(Argument::of(reproducer.inputs.back().first));
  }
  for (const std::uint32_t value : {0U, 1U, 1U, 0U, first_word, words, batch.block - 1}) {
    arguments.push_back(Argument::of(value));
  }
  Inputs& inputs = launcher.inputs();
  const Window window{.circumstances = narrowed.replay.circumstances};
  std::ranges::move(inputs.arguments_for(target, batch, window, 0), std::back_inserter(arguments));
  reproducer.inputs.push_back(inputs.constants());
  reproducer.launches = {inputs.filling(),
                         {{device.build(source_of({batch}, target, false)), kernel_name(0).c_str()},
                          std::size_t{target.teams} * target.seats,
                          target.group_size,
                          arguments}};
  return reproducer;
}

}  // namespace gpuvet::search
