// Finds the range of sizes to which a form's wrong results are confined, if there is one.
#include <algorithm>
#include <cmath>

#include "base/lists.hpp"
#include "search/narrowing.hpp"

namespace gpuvet::search {
namespace {

// A number's exponent field, with zero below the subnormals.
int size_class(const NumberType& type, std::uint64_t bits) {
  const std::uint64_t size = bits & ~type.sign_bit();
  return size == 0 ? -1 : static_cast<int>(size >> type.exponent_shift());
}

// Of a packed result, the number that was wrong.
int wrong_number(const NumberType& type, const Sighting& seen) {
  for (int index = 0; index < type.count; ++index) {
    if (number_in(type, seen.right, index) != number_in(type, seen.actual, index)) return index;
  }
  return 0;
}

}  // namespace

std::optional<Band> find_band(const Form& form, const OperandTable& table, const std::vector<Sighting>& wrong,
                              const std::vector<Sighting>& ordinary) {
  constexpr std::array subjects{"results", "first operands", "second operands", "third operands"};
  if (wrong.size() < 3 || ordinary.empty()) return std::nullopt;
  std::optional<Band> band;
  double narrowest = 0.5;  // as a share of ordinary results
  for (std::size_t subject = 0; subject <= (form.block() == 1 ? form.operands.size() : 0); ++subject) {
    const NumberType& type = subject == 0 ? form.result : form.operands[subject - 1];
    if (!type.is_real()) continue;
    const auto class_of = [&](const Sighting& seen) {
      const int index = wrong_number(form.result, seen);
      return size_class(type, subject == 0 ? number_in(type, seen.right, index)
                                           : table.number(subject - 1, seen.entry, type, index % type.count));
    };
    const std::ranges::minmax_result<int> classes = std::ranges::minmax(transformed(wrong, class_of));
    const auto inside = std::ranges::count_if(ordinary, [&](const Sighting& seen) {
      return class_of(seen) >= classes.min && class_of(seen) <= classes.max;
    });
    const double share = static_cast<double>(inside + 1) / static_cast<double>(ordinary.size() + 1);
    // The chance that as many results, drawn at random, would span so little.
    const auto count = static_cast<double>(wrong.size());
    const bool is_finite = classes.max < (1 << type.exponent_bits) - 1;
    if (share >= narrowest || count * std::pow(share, count - 1) > 1e-4 || classes.max < 0 || !is_finite)
      continue;
    narrowest = share * 0.9;  // a later subject must be clearly narrower
    const int from = classes.min > 0 ? classes.min - type.bias() : 1 - type.bias() - type.mantissa_bits;
    band = Band{subjects.at(subject), classes.max == 0, static_cast<double>(from),
                static_cast<double>(classes.max + 1 - type.bias())};
  }
  return band;
}

}  // namespace gpuvet::search
