// Holds a rounded product to the host's own bits.
#include <fmt/format.h>

#include <map>

#include "base/lists.hpp"
#include "checks/burn/product.hpp"

namespace gpuvet::burn {
namespace {

// Takes what two products got otherwise than the host, and gives each element in which they differ once.
std::vector<WrongElement> differing(const std::vector<WrongElement>& first,
                                    const std::vector<WrongElement>& second) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, WrongElement> by_place;
  for (const WrongElement& element : first) by_place.try_emplace({element.row, element.column}, element);
  for (const WrongElement& element : second) {
    const auto [place, is_new] = by_place.try_emplace({element.row, element.column}, element);
    if (!is_new && place->second == element) by_place.erase(place);
  }
  return transformed(by_place, [](const auto& entry) { return entry.second; });
}

}  // namespace

std::vector<WrongElement> VerifiedProduct::rounded_otherwise(const Reference& reference) const {
  const blas::Type type = traits_of(load_.format).result;
  const Crossing crossing = reference.crossing();
  const auto element_words = static_cast<cl_uint>(part_bytes(type) / 4);
  const std::size_t group_size = context_.device().group_size(crossing_, 32);
  const opencl::RecordedLaunch launch{
      crossing_, crossing.count() / group_size, group_size,
      opencl::arguments_of(result_.buffer, size_.rows, size_.columns, element_words, crossing.key)};
  const std::vector<std::uint64_t> actual =
      elements_of(context_.tracker().run(launch, element_words * crossing.count()).results);
  std::vector<WrongElement> wrong;
  for (const auto& [index, expected] : reference.rounded) {
    if (value_of(type, actual.at(index)) != expected)
      wrong.push_back({crossing.row(index), crossing.column(index), bits_of(type, expected), actual[index]});
  }
  return wrong;
}

bool VerifiedProduct::hold_to_rounding(const Reference& reference) {
  if (reference.rounded.empty() || load_.rounds_otherwise) return true;
  const std::vector<WrongElement> wrong = rounded_otherwise(reference);
  if (wrong.empty()) {
    context_.metrics().listed["rounded_sums_checked"] += static_cast<double>(reference.rounded.size());
    return true;
  }
  const auto words_of = [&](const std::vector<WrongElement>& elements, const auto& unit_of_element) {
    memory::Mismatches found;
    for (std::size_t index = 0; index < elements.size(); ++index)
      add_element(found, elements[index], unit_of_element(index));
    return found;
  };
  const auto no_unit = [](std::size_t) { return std::nullopt; };
  if (reference.is_rounding_confirmed) {
    const memory::Mismatches seen = words_of(wrong, no_unit);
    context_.saw(seen.tally, seen.faults);
  }
  const std::vector units = transformed(wrong, [&](const WrongElement& element) { return unit_of(element); });
  context_.count_tiles();

  // A wrong operand spoils a whole row or column, of which the crossing has one element. That is no unit's
  // fault.
  compute(shift_ + 1);
  if (const std::vector<WrongElement> again = rounded_otherwise(reference); again != wrong) {
    // What both products share may be gpuvet's own mistake, and then nothing says which of them went wrong.
    const memory::Mismatches found = reference.is_rounding_confirmed || again.empty()
                                         ? words_of(wrong, [&](std::size_t index) { return units[index]; })
                                         : words_of(differing(wrong, again), no_unit);
    context_.found(found.tally, found.faults);
    return false;
  }
  // Units that have disagreed are not compared again. The card has failed, and this could add only a guess.
  if (!reference.is_rounding_confirmed && context_.units().has_seen(Agreement::none)) return true;
  const bool is_widespread = 4 * wrong.size() > reference.rounded.size();
  const Agreement agreement = compare_units_on(reference.inputs, is_widespread);
  if (reference.is_rounding_confirmed || agreement == Agreement::none) {
    const memory::Mismatches found = words_of(wrong, no_unit);
    context_.found(found.tally, found.faults, agreement);
    return false;
  }
  // New operands in sound memory gave other units the same result, so the mistake may be gpuvet's own.
  load_.rounds_otherwise = true;
  context_.note_detail(fmt::format(
      "The {} kernel rounds sums of {} otherwise than gpuvet expects, so they were not checked bit for bit.",
      load_.kernel, traits_of(load_.format).name));
  return true;
}

}  // namespace gpuvet::burn
