// The search of logic.instructions and logic.matrix_units, on a card that full power keeps hot.
#include "checks/burn/burner.hpp"
#include "checks/logic/search.hpp"

namespace gpuvet::burn {
namespace {

void search_while_hot(CheckContext& context) {
  search::Search search(context, search::all_forms());
  const Seconds stretch = context.time("stretch");
  Burner burner(
      context, strongest_kind,
      {.time = stretch * context.count("rounds"), .seed = context.seed(), .spread = false, .wide = true});
  search.run([&] {
    context.rounds("rounds", [&](std::uint64_t round) {
      context.within(0, 0.5, [&] { burner.burn_with_note(stretch); });
      context.within(0.5, 1, [&] { search.round(round); });
    });
  });
}

}  // namespace

Check hot_search_check() {
  return {.name = "burn.search",
          .summary = "the search through all instruction forms, between stretches of full power",
          .traits = {.heats = true},
          .levels = from_standard,
          .seconds = {2, 56, 360},
          .parameters = {Parameter::count("rounds", "stretches, each with a search after it", {1, 12, 76}),
                         Parameter::time("stretch", "how long full power lasts", {0.4, 0.4, 0.4}),
                         search::results_parameter(), instruction_parameter()},
          .run = search_while_hot,
          .cases = [] { return search::names_of(search::all_forms()); },
          .programs = [](const opencl::Device& device,
                         Level level) { return search::programs_for(search::all_forms(), device, level); }};
}

}  // namespace gpuvet::burn
