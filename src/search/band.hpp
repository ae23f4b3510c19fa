// Finds the range of sizes to which a form's wrong results are confined, if there is one.
#pragma once

#include "model/forms.hpp"
#include "search/forms/expected.hpp"

namespace gpuvet::search {

// A result that was seen, with the place of its operands.
struct Sighting {
  std::size_t entry = 0;
  std::uint32_t position = 0;  // in its block
  Lane where;
  Result right;  // as most teams had it
  Result actual;
};

// `ordinary` shows how the sizes are spread where nothing is wrong.
std::optional<Band> find_band(const Form& form, const OperandTable& table, const std::vector<Sighting>& wrong,
                              const std::vector<Sighting>& ordinary);

}  // namespace gpuvet::search
