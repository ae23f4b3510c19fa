// Wrong arithmetic that a search has traced to an instruction, and wrong arithmetic that all units share.
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/causes.hpp"
#include "analysis/diagnosis.hpp"
#include "analysis/diagnosis_rules.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"

namespace gpuvet {
namespace {

std::string name_place(const Lane& where) {
  if (!where.unit) return fmt::format("Lane {}", where.lane);
  return fmt::format("Compute unit {}, {},", *where.unit, where.name());
}

std::string name_needs(const FaultyForm& form) {
  std::vector<std::string> conditions;
  if (form.warp_slot) conditions.push_back(fmt::format("in warp slot {}", *form.warp_slot));
  if (contains(form.needs, Circumstance::divergence))
    conditions.emplace_back("when the lanes of its warp take different paths");
  std::vector<std::string> company;
  if (contains(form.needs, Circumstance::products)) company.emplace_back("multiply matrices");
  if (contains(form.needs, Circumstance::memory_traffic)) company.emplace_back("read memory");
  if (!company.empty()) conditions.push_back("while other warps " + join(company, " and "));
  return conditions.empty() ? "" : fmt::format(" It was wrong only {}.", join(conditions, ", "));
}

std::string name_band(const Band& band) {
  return band.subnormal ? fmt::format(" for subnormal {}", band.of)
                        : fmt::format(" for {} between 2^{} and 2^{}", band.of, band.from, band.to);
}

std::string name_example(const WrongResult& example) {
  return fmt::format(": {}{} instead of {}, from {}", example.is_nan ? "the NaN " : "", example.actual,
                     example.expected, join(example.operands, ", "));
}

std::string name_rate(const FaultyForm& form) {
  if (!form.rate || *form.rate <= 0) return "";
  if (*form.rate > 0.75)
    return *form.rate < 0.999 ? " Most of that lane's results were wrong."
                              : " All of that lane's results were wrong.";
  const double step = std::pow(10, std::max(0.0, std::floor(std::log10(1 / *form.rate)) - 1));
  return fmt::format(
      " About 1 in {} of that lane was wrong.",
      format_count(static_cast<std::uint64_t>(std::round(1 / *form.rate / step) * step), "result"));
}

std::string name_other_lanes(const FaultyForm& form, const Lane& named) {
  std::set<std::uint32_t> other_units;
  std::uint64_t other_lanes = 0;
  for (const FaultyLane& lane : form.lanes) {
    if (lane.where.unit != named.unit) other_units.insert(lane.where.unit.value_or(0));
    if (lane.where.unit == named.unit && lane.where != named) ++other_lanes;
  }
  std::string text;
  if (other_lanes > 0) {
    text = fmt::format(" It also failed in {}{}.", format_count(other_lanes, "other lane"),
                       named.unit ? " of that unit" : "");
  }
  if (!other_units.empty())
    return text + fmt::format(" It also failed on {}.", format_count(other_units.size(), "other unit"));
  if (!named.unit) return text + " This device does not say which compute unit ran it.";
  const std::uint64_t right = form.example ? form.example->right_units : 0;
  if (right == 0) return text;
  return text +
         (right == 1 ? " The other unit is right." : fmt::format(" The other {} units are right.", right));
}

}  // namespace

std::string describe_form(const FaultyForm& form) {
  const std::string band = form.band ? name_band(*form.band) : "";
  const std::string example = form.example ? name_example(*form.example) : "";
  if (form.everywhere || form.lanes.empty()) {
    return fmt::format("Every compute unit computes {} wrongly in the same way{}.", form.name, example);
  }
  const Lane where = form.example ? form.example->where : form.lanes.front().where;
  const bool repeats = form.example && form.example->wrong_replays > 0;
  std::string text = fmt::format("{} {} {} wrongly{}{}", name_place(where), repeats ? "computes" : "computed",
                                 form.name, band, example);
  if (repeats) {
    text += fmt::format(", in {} of {} replays.", form.example->wrong_replays, form.example->replays);
  } else if (form.example) {
    text += fmt::format(". The same operands were right in {} replays, so the fault comes and goes.",
                        form.example->replays);
  } else {
    text += fmt::format(", {}. It was not narrowed down to its operands.",
                        format_count(form.lanes.front().errors, "time"));
  }
  if (form.part) text += fmt::format(" That is the test of {}.", *form.part);
  return text + name_needs(form) + name_rate(form) + name_other_lanes(form, where);
}

namespace diagnosis {

std::optional<Explanation> explain_instruction(const Evidence& evidence) {
  // A matrix form is built on ordinary instructions, whose check comes first; but a form with an example is
  // surer.
  const CheckResult* lead = nullptr;
  const FaultyForm* cause = nullptr;
  for (const CheckResult* check : evidence.wrong) {
    if (!check->forms) continue;
    for (const FaultyForm& form : check->forms->faulty) {
      if (form.everywhere || form.lanes.empty() || (cause != nullptr && (cause->example || !form.example)))
        continue;
      lead = check;
      cause = &form;
    }
  }
  if (cause == nullptr || !lead->forms) return std::nullopt;
  std::string message = describe_form(*cause);
  if (const std::size_t others = lead->forms->faulty.size() - 1; others > 0) {
    message += fmt::format(" The report lists {} that failed.", format_count(others, "other form"));
  }
  // One sighting comes from some lane whatever its cause is.
  if (cause->lanes.front().errors < 2 && !(cause->example && cause->example->wrong_replays > 0)) {
    return Explanation{
        make_finding(cause::wrong_data, message + " One sighting is too little to blame that lane."), {lead}};
  }
  const Lane where = cause->example ? cause->example->where : cause->lanes.front().where;
  return Explanation{
      make_finding(cause::compute_unit, message), {lead}, {}, "errors came from " + where.name_with_unit()};
}

// A bad unit or bad memory anywhere else rules it out.
std::optional<Explanation> explain_compiler(const Evidence& evidence) {
  Checks checks;
  for (const CheckResult* check : evidence.wrong) {
    if (check->traits.subject != Subject::arithmetic) return std::nullopt;
    if (check->metrics.errors.alike_on_all_units) {
      checks.push_back(check);
    } else if (check->metrics.errors.by_unit.size() == 1 || (check->forms && !check->forms->faulty.empty())) {
      return std::nullopt;
    }
  }
  if (checks.empty()) return std::nullopt;
  const CheckResult& lead = *checks.front();
  const std::string what = lead.forms && !lead.forms->faulty.empty()
                               ? describe_form(lead.forms->faulty.front())
                               : describe_faults(lead) + ". Every compute unit gave the same wrong answers.";
  return Explanation{make_finding(cause::compiler, what + " Hardware does not fail like that."), checks};
}

}  // namespace diagnosis
}  // namespace gpuvet
