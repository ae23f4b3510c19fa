// The search through the catalogue of instruction forms.
#include "checks/logic/hidden_rounds.hpp"

namespace gpuvet::logic {
namespace {

Check search_check(Check check, ByLevel<std::uint64_t> rounds, search::Forms (*catalogue)()) {
  check.parameters = {Parameter::count("rounds", "sets of operands", rounds), search::results_parameter()};
  check.run = [=](CheckContext& context) {
    search::Search search(context, catalogue());
    search.run_rounds();
  };
  check.cases = [=] { return search::names_of(catalogue()); };
  check.programs = [=](const opencl::Device& device, Level level) {
    return search::programs_for(catalogue(), device, level);
  };
  return check;
}

Check beside_memory_checks(Check check, search::Forms (*catalogue)()) {
  check.parameters.push_back(search::overlap_parameter());
  check.side_work = [=](CheckContext& context) { return search::HiddenRounds::open(context, catalogue()); };
  check.run = [alone = check.run](CheckContext& context) {
    auto* hidden = dynamic_cast<search::HiddenRounds*>(context.side_work().get());
    hidden != nullptr ? hidden->run_the_rest() : alone(context);
  };
  return check;
}

}  // namespace

std::vector<Check> search_checks() {
  return {beside_memory_checks(
              search_check({.name = "logic.instructions",
                            .summary = "every kind of instruction, over all operands, on every lane",
                            .seconds = {0.7, 66, 400}},
                           {1, 44, 256}, search::general_forms),
              search::general_forms),
          search_check({.name = "logic.matrix_units",
                        .summary = "the same for the matrix instructions and the paths that feed them",
                        .seconds = {0.2, 42, 180}},
                       {1, 44, 192}, search::matrix_forms),
          search_check(
              {.name = "logic.parts",
               .summary = "the registers, caches, spills, uniform datapath, barriers, branches and textures",
               .seconds = {0.04, 1, 10}},
              {1, 8, 80}, search::part_forms)};
}

}  // namespace gpuvet::logic
